"""The Python client, and the door that is built on it."""

import asyncio
import inspect
import json
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler

import pytest

from gaussianface import GaussianFaceError
from gaussianface.client import AsyncClient, Client, ServiceError
from photos import ONE, STRANGER, TWO, blank, one_behind_another
from servers import mock_server, serving
from tinted_prints import model_folder, printed


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    model = model_folder((folder := tmp_path_factory.mktemp("keyed")) / "model")
    with serving(folder, api_keys="chief,front:door", liveness_model=model) as server:
        yield server


@pytest.fixture(params=[Client, AsyncClient])
def connect(request):
    """Gives a function that calls a method by name on either kind of client."""
    with asyncio.Runner() as runner:
        calls = []

        def connect(*arguments, **options):
            client = request.param(*arguments, **options)

            def call(name, /, *arguments, **options):
                result = getattr(client, name)(*arguments, **options)
                return runner.run(result) if inspect.iscoroutine(result) else result

            calls.append(call)
            return call

        yield connect
        for call in calls:
            call("close")


@pytest.fixture
def pauses(monkeypatch):
    async def sleep(seconds):
        pauses.append(seconds)

    pauses = []
    monkeypatch.setattr("gaussianface.client.clients.sleep", pauses.append)
    monkeypatch.setattr("gaussianface.client.clients.sleep_async", sleep)
    return pauses


@contextmanager
def always(status, code, retry_after="1"):
    """A server with one answer, or with none for a status of None."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["content-length"])))
            if status:
                self.send_response(status)
                self.send_header("Retry-After", retry_after)
                self.end_headers()
                self.wfile.write(
                    json.dumps({"code": code, "detail": "No.", "match": True}).encode()
                )

    with mock_server(Handler) as url:
        yield url, requests


def test_every_call_reaches_its_route(server, connect):
    call = connect(server.url, "chief", timeout=120)
    assert call("verify", ONE, TWO.read_bytes(), method="jb", fmr=0.01, explain=True).heat_map
    first, _ = (call("enrol", "Zoë #1?", photo) for photo in (ONE, TWO))
    assert call("verify_subject", "Zoë #1?", str(TWO), fmr=1e-4)
    assert not call("identify", STRANGER)
    call("delete_face", "Zoë #1?", first.face_id)
    call("unlock", "Zoë #1?")
    assert call("subjects", limit=1, cursor=None).subjects == [call("subject", "Zoë #1?")]
    assert call("model").id == first.model
    call("delete", "Zoë #1?", erase_trail=True)
    with pytest.raises(ServiceError) as caught:
        call("verify", ONE, blank())
    assert (caught.value.status, caught.value.code, caught.value.field) == (
        422,
        "no_face",
        "image_b",
    )
    with pytest.raises(GaussianFaceError, match="printable"):
        call("verify_subject", "..", ONE)


def test_the_admins_calls_reach_their_routes(server, connect):
    call, started = connect(server.url, "chief", timeout=120), datetime.now(UTC)
    call("enrol", "visitor", ONE, name="Lift engineer", valid_until=date(2999, 1, 31))
    (found,) = call("subjects", q="LIFT").subjects
    assert found.valid_until.date() == date(2999, 1, 31)
    changed = call("update", "visitor", valid_until=None, suspended=True)
    assert (changed.name, changed.valid_until, changed.status) == (found.name, None, "suspended")

    made = call("create_key", "Side door", "door", max_fmr=1e-4)
    door = connect(server.url, made.key, timeout=120)
    assert (door("whoami").name, door("whoami").max_fmr) == ("Side door", 1e-4)
    with pytest.raises(ServiceError):
        door("verify_subject", "visitor", TWO)
    (entry,) = call("audit", since=started, key=made.key_id).entries
    assert (entry.key_name, entry.decision) == ("Side door", "inactive")
    assert b"Side door" in call("audit_csv", since=started, decision="inactive").splitlines()[1]
    assert [key.key_id for key in call("keys").keys] == [made.key_id]
    call("revoke_key", made.key_id)
    assert call("keys").keys == []
    call("delete", "visitor")


def test_collections_groups_and_consent(server, connect):
    chief = connect(server.url, "chief", timeout=120)
    assert chief("create_collection", "acme", require_consent=True).subjects == 0
    assert chief("update_collection", "acme", consent_notice="v3") == chief("collection", "acme")
    call = connect(server.url, "chief", collection="acme", timeout=120)
    consent = {"method": "form", "given_at": date(2024, 5, 1)}
    face = call("enrol", "old", ONE, groups=["staff", "a b"], consent=consent).face_id
    seen = chief("subject", "old", collection="acme")
    assert (seen.groups, seen.consent.given_at.date()) == (["a b", "staff"], date(2024, 5, 1))
    changed = call("update", "old", new_id="new", consent=consent, if_created_at=seen.created_at)
    assert changed == call("record", "new").subject == call("subjects", group="staff").subjects[0]
    assert call("verify", ONE, TWO).match

    made = call("create_key", "Lobby", "door", groups=["staff"], expires_at=date(2999, 1, 1))
    assert [key.collection for key in call("keys").keys] == ["acme"]
    assert connect(server.url, made.key, timeout=120)("identify", TWO).subject_id == "new"
    assert call("challenge", call("create_challenge", subject_id="new").challenge_id).state
    with pytest.raises(ServiceError, match="last face"):
        call("delete_face", "new", face, keep_subject=True)
    assert call("update", "new", consent=None).faces == []
    call("delete", "new")
    call("erase_trail", "new")
    assert call("erasures", "old").erasures[-1].kind == "trail_erased"
    assert call("audit", decision=["match", "renamed"], subject_id="new").entries == []
    chief("delete_collection", "acme")
    assert [each.collection_id for each in chief("collections").collections] == ["default"]
    assert b"collection_deleted" in call("ledger")


@pytest.mark.parametrize(
    ("reply", "pair_pauses", "enrolment_pauses"),
    [
        ((503, "busy", "3"), [3, 3], [3, 3]),
        ((503, "busy", "60"), [], []),
        ((503, "unavailable"), [1, 1], []),
        ((None, None), [0.2, 0.4], []),
        ((429, "locked"), [], []),
        ((200, "no verdict"), [], []),
    ],
)
def test_only_what_is_safe_is_sent_again(connect, pauses, reply, pair_pauses, enrolment_pauses):
    for arguments, expected in [
        (("verify", ONE, TWO), pair_pauses),
        (("enrol", "a", ONE), enrolment_pauses),
    ]:
        pauses.clear()
        with always(*reply) as (url, requests), pytest.raises(ServiceError):
            connect(url)(*arguments)
        assert (pauses, len(requests)) == (expected, len(expected) + 1)


def test_a_service_that_hangs_times_out(server, connect):
    (worker,) = server.workers()
    worker.suspend()
    try:
        with pytest.raises(ServiceError, match="Timeout"):
            connect(server.url, "chief", timeout=0.2, retries=0)("verify", ONE, TWO)
    finally:
        worker.resume()


def test_frames_and_liveness_through_the_client(server):
    fake = printed(TWO)
    with Client(server.url, "chief", timeout=120) as admin:
        admin.enrol("1044", ONE)
        assert admin.liveness([TWO, ONE.read_bytes()]).frames.used == 2
        assert not admin.liveness(fake)
        assert admin.identify((fake, fake), liveness=True).decision == "not_live"
        assert admin.verify_subject("1044", [TWO, ONE, fake], liveness=True)
        assert not admin.verify_subject("1044", [TWO, STRANGER], liveness=True)
        with pytest.raises(ServiceError, match="one frame or more"):
            admin.identify([])
        admin.delete("1044")


def test_the_client_loads_no_model_runtime_and_no_storage():
    program = "import sys, gaussianface.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "httpx" in loaded
    assert not {"cv2", "dlib", "numpy", "onnxruntime", "sqlalchemy"} & set(loaded)


def test_detect_gives_every_face_largest_first(server, connect):
    call = connect(server.url, "front", timeout=120)
    near, far = call("detect", one_behind_another(TWO, STRANGER))
    assert near.box.width > far.box.width
