"""The manual's commands run as printed, and its tables keep up with the service."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from gaussianface.commands.cli import app
from gaussianface.service.problems import STATUS_OF_CODE
from gaussianface.settings import Settings
from photos import ROOT
from servers import Server, environment, eventually, free_port, serving

README, API = ROOT / "README.md", ROOT / "docs/api.md"
PAGES = sorted(ROOT.glob("docs/*.md"))


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def aimed_at(server, code):
    return code.replace("localhost:8000", f"localhost:{server.base_url.port}")


def curl(server, block, **variables):
    script = 'set -e; curl() { command curl --fail --silent --noproxy "*" "$@"; }\n' + block
    command = ["bash", "-c", aimed_at(server, script)]
    return subprocess.check_output(command, cwd=ROOT, env=environment() | variables)


def requests_in(page):
    return [block for block in blocks(page, "sh") if block.startswith("curl")]


def test_the_readme_runs_as_printed(tmp_path):
    start, port = blocks(README, "sh")[0].partition("#")[0].split(), free_port()
    # In this environment, which make is told is installed already.
    start += [f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.installed", "ARGS="]
    variables = environment(port=port, data_dir=tmp_path, workers=1)
    with (
        (log := tmp_path / "log").open("w") as output,
        subprocess.Popen(start, cwd=ROOT, env=variables, stderr=output, process_group=0) as make,
        Server(port, make, log) as server,
    ):
        try:
            eventually(server.ready)
            reply = json.loads(curl(server, requests_in(README)[0]))
        finally:
            os.killpg(make.pid, signal.SIGTERM)
    printed = json.loads(blocks(README, "jsonc")[0].partition("//")[0])
    for name, value in printed.items():
        rounded = isinstance(value, float) and name != "fmr"
        assert reply[name] == (pytest.approx(value, rel=0.03, abs=0.01) if rounded else value)


def test_the_readmes_requests_with_a_key(tmp_path):
    with serving(tmp_path, api_keys="mine") as server:
        pair, enrolment, badge = (
            json.loads(curl(server, request, KEY="mine"))
            for request in requests_in(README)[1].splitlines()
        )
    assert (pair["match"], enrolment["subject_id"], badge["match"]) == (True, "1042", True)


def test_the_manuals_examples_run(tmp_path):
    with serving(tmp_path) as server:
        (detections,), (door,) = map(requests_in, (API, ROOT / "docs/access-control.md"))
        assert curl(server, detections).count(b"left_eye") == 2
        assert curl(server, door).count(b'"match":true') == 2
        for program in blocks(ROOT / "docs/python.md", "python"):
            subprocess.run([sys.executable, "-c", aimed_at(server, program)], cwd=ROOT, check=True)


def test_every_route_is_listed_with_its_options(client):
    rows = re.findall(r"(?m)^\| `([A-Z]+ /.*?)` \|.*?\|(.*?)\|", "\n".join(map(text_of, PAGES)))
    assert {route: set(re.findall(r"`(\w+)`", options)) for route, options in rows} == {
        f"{method.upper()} {path}": {
            each["name"] for each in operation.get("parameters", []) if each["in"] == "query"
        }
        for path, operations in client.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
    }


def test_every_error_code_is_listed_under_its_status():
    rows = re.findall(r"(?m)^\| (\d{3}) \|(.*)", text_of(API))
    listed = {c: int(status) for status, row in rows for c in re.findall(r"`([a-z_]+)`", row)}
    assert listed == STATUS_OF_CODE


def test_every_setting_and_command_is_listed():
    settings = re.findall(r"(?m)^\| `([A-Z_]+)` \|", text_of(ROOT / "docs/settings.md"))
    assert {name.lower() for name in settings} == set(Settings.model_fields)
    commands = text_of(ROOT / "docs/settings.md")
    for command in app.registered_commands:
        assert re.search(rf"`(gaussianface )?{command.name}[ `]", commands)


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", text_of(target).lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
