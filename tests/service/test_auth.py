import asyncio
import shutil
import stat

import httpx
import pytest

from calls import make_key
from clocks import clock
from gaussianface.errors import SettingsError
from gaussianface.service.application import create_app
from gaussianface.service.auth import Authenticator
from gaussianface.service.state import Service
from gaussianface.settings import Settings
from photos import ONE, TWO
from servers import bearer, run, serving

PAIR = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}


def get_in_process(settings, caller, headers=None):
    """Call the application as if from another address, without opening a socket."""
    app = create_app()
    app.state.service = Service(settings)
    transport = httpx.ASGITransport(app, False, client=(caller, 1))

    async def get():
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.post("/v1/detect", headers=headers)

    return asyncio.run(get())


def test_configured_keys_guard_all_but_the_probes_and_stay_out_of_the_log(tmp_path):
    with serving(tmp_path, api_keys="first-key, second-key:door") as client:
        for headers in ({}, bearer("wrong"), bearer("second-key:door"), {"Authorization": "x"}):
            reply = client.post("/v1/verify", files=PAIR, headers=headers)
            assert (reply.status_code, reply.json()["code"]) == (401, "unauthorized")
            assert reply.headers["www-authenticate"] == "Bearer"
        for path in ("/v1/model", "/v1/subjects", "/v1/audit", "/metrics"):
            assert client.get(path).status_code == 401
        assert client.get("/healthz").status_code == 200
        for key in ("first-key", "second-key"):
            assert client.post("/v1/verify", files=PAIR, headers=bearer(key)).json()["match"]
    assert "-key" not in (tmp_path / "log").read_text()


def test_keys_in_a_file_rotate_while_the_service_runs(tmp_path):
    def statuses():
        keys = ("old", "new", "#remark", "")
        return [client.get("/v1/model", headers=bearer(k) if k else {}).status_code for k in keys]

    (file := tmp_path / "keys").write_text("old\n")
    with serving(tmp_path, api_keys_file=file) as client:
        assert statuses() == [200, 401, 401, 401]
        file.write_bytes("#remark\r\nold\r\nnew:door\r\n".encode("utf-8-sig"))
        assert statuses() == [200, 200, 401, 401]
        file.write_text("new")
        assert statuses() == [401, 200, 401, 401]
        file.write_text("")
        assert statuses() == [503] * 4


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://site.example"}, {"Origin": "null"}, {"Host": "rebound.example:8000"}],
)
def test_without_keys_other_sites_pages_are_refused(client, headers):
    reply = client.post("/v1/verify", files=PAIR, headers=headers)
    assert (reply.status_code, reply.json()["code"]) == (403, "forbidden")


def test_without_keys_its_own_page_is_served(client):
    origin = str(client.base_url).rstrip("/")
    assert client.get("/v1/model", headers={"Origin": origin}).status_code == 200


def test_without_keys_other_machines_are_refused():
    assert get_in_process(Settings(api_keys=""), "192.0.2.7").status_code == 401


def test_a_named_key_neither_closes_nor_opens_a_service_without_keys(tmp_path):
    with serving(tmp_path) as server:
        made = make_key(server).json()
        assert made["warnings"] == ["keys_not_required"]
        assert server.get("/v1/whoami").json()["role"] == "admin"
        assert server.get("/v1/subjects", headers=bearer(made["key"])).status_code == 403
    settings = Settings(api_keys="", data_dir=tmp_path / "data")
    assert get_in_process(settings, "192.0.2.7", bearer(made["key"])).status_code == 401


def test_on_another_address_a_key_is_made_kept_and_shown_once(tmp_path, capsys):
    settings = Settings(host="0.0.0.0", data_dir=tmp_path / "data", api_keys="")
    assert get_in_process(settings, "127.0.0.1").status_code == 401
    key = (file := tmp_path / "data/api-key").read_text().strip()
    assert key in capsys.readouterr().err
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    admitted = get_in_process(settings, "192.0.2.7", bearer(key))
    assert admitted.json()["code"] == "unsupported_media_type"
    assert key not in capsys.readouterr().err


@pytest.mark.parametrize("keys", ["secret:boss", ":admin", "two secrets", ",", " "])
def test_malformed_keys_stop_the_start_without_being_shown(keys):
    with pytest.raises(SettingsError, match="KEY") as caught:
        Authenticator(Settings(api_keys=keys), find_named=None, find_session=None, clock=clock)
    assert "secret" not in str(caught.value)


def test_a_bad_setting_is_named():
    result = run("serve", workers="many")
    assert result.returncode == 2
    assert "GAUSSIANFACE_WORKERS" in result.stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_starting_and_serving_open_no_outward_connection(tmp_path, monkeypatch):
    for name in ("CI", "ORT_DISABLE_TELEMETRY"):  # Either would switch off a library's reports.
        monkeypatch.delenv(name, raising=False)
    calls = "trace=connect,sendto,sendmsg,sendmmsg,listen"
    wrapper = ["strace", "-D", "-f", "--seccomp-bpf", "-e", calls, "-o", str(tmp_path / "calls")]
    with serving(tmp_path, wrapper=wrapper) as client:
        assert client.post("/v1/verify", files=PAIR).json()["match"]
    traced = (tmp_path / "calls").read_text()
    assert "listen(" in traced
    assert "AF_INET" not in traced
