"""The shipped alert rules and dashboard are valid, and use metrics that the service gives."""

import json
import re
import shutil
import subprocess

import pytest

from calls import make_key, verify
from photos import ONE, ROOT

FOLDER = ROOT / "deploy/monitoring"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def promtool(*arguments):
    done = subprocess.run(["promtool", *arguments], cwd=FOLDER, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_promtool
def test_each_alert_fires_when_it_should():
    promtool("test", "rules", "alerts-test.yaml")
    alerts = re.findall(r"alert: (\w+)", (FOLDER / "alerts.yaml").read_text())
    assert {*alerts} == {
        *re.findall(r"alertname: (\w+)", (FOLDER / "alerts-test.yaml").read_text())
    }


@needs_promtool
def test_the_dashboards_queries_parse(tmp_path):
    panels = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
    rules = [{"record": f"panel{p['id']}", "expr": p["targets"][0]["expr"]} for p in panels]
    (file := tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "a", "rules": rules}]}))
    promtool("check", "rules", file)


def test_every_metric_that_they_name_exists(server):
    make_key(server).raise_for_status()
    verify(server, "nobody", ONE)
    server.post("/v1/detect", files={"image": ONE.read_bytes()}).raise_for_status()
    text = "".join((FOLDER / name).read_text() for name in ("alerts.yaml", "dashboard.json"))
    given = re.findall(r"(?m)^gaussianface_\w+", server.get("/metrics").text)
    assert {*re.findall(r"gaussianface_\w+", text)} <= {*given}
