"""One visit, against the real service. The camera hands over frames as they are asked for."""

import itertools
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from cameras import with_noise
from clocks import clock
from doors import pixels_of, staged
from gaussianface.client import Client
from gaussianface.door import visit as module
from gaussianface.door.frames import Frame
from gaussianface.door.settings import DoorSettings
from gaussianface.door.visit import Visit
from heads import Follower, sweep
from photos import STRANGER, TWO
from servers import PATIENCE, mock_server

OWNER = staged(TWO)


@pytest.fixture
def visit(service, monkeypatch):
    """The visit and the service share a clock that moves with the frames."""
    clock.slow_down()
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=clock, sleep=lambda _: None))

    def visit(picture, badge="1042", *, repeats=(False,), connections=(1,), **options):
        pictures = itertools.cycle(picture if isinstance(picture, list) else [picture])
        tell = options.get("tell", lambda *_: None)
        script = zip(itertools.count(), itertools.cycle(connections), itertools.cycle(repeats))

        def next_frame():
            number, connection, repeated = next(script)
            clock.next_frame()
            pixels = (picture() if callable(picture) else next(pictures))[..., ::-1]
            return Frame(with_noise(pixels, number), clock(), connection, repeated)

        settings = DoorSettings.model_validate(
            {"camera": 0, "liveness": options.get("liveness", "off")}
        )
        camera, interrupted = SimpleNamespace(next_frame=next_frame), options.get("interrupted")
        url, key = options.get("url", service.url), options.get("key", "front-key")
        with Client(url, key, timeout=PATIENCE, retries=0) as client:
            for name, method in options.get("methods", {}).items():
                setattr(client, name, method)
            event = Visit(settings, client, camera, badge, tell, lambda: interrupted).run("a")
        assert event.open == (event.reason == "match")
        return event

    return visit


@pytest.mark.parametrize("badge", ["1042", None])
def test_only_the_nearest_person_is_judged(visit, badge):
    alone, followed, behind = (
        visit(staged(*people), badge) for people in [(TWO,), (TWO, STRANGER), (STRANGER, TWO)]
    )
    assert (alone.open, alone.subject_id, alone.others, alone.warnings) == (True, "1042", 0, [])
    assert (followed.open, followed.others, followed.warnings) == (True, 1, ["multiple_faces"])
    assert (behind.reason, behind.subject_id, behind.others) == ("no_match", badge, 1)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"badge": "unknown"}, "not_found"),
        ({"key": "wrong"}, "key_refused"),
        ({"liveness": "frame"}, "liveness_unavailable"),
        ({"interrupted": True}, "interrupted"),
        ({"connections": (1, 1, 2)}, "camera_down"),
        ({"repeats": (True,)}, "camera_frozen"),
        # A frozen picture that is encoded afresh changes around each key frame.
        ({"repeats": (False, False, True, True)}, "camera_frozen"),
    ],
)
def test_the_owner_is_refused_when_anything_is_amiss(visit, options, reason):
    assert visit(OWNER, **options).reason == reason


def test_a_badge_with_nobody_there_ends_within_seconds(visit):
    assert visit(staged()).reason == "no_face"


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (200, b'{"match": true, "passed": true}', "bad_reply"),
        (200, b"<h1>Welcome</h1>", "bad_reply"),
        (502, b"", "service_down"),
    ],
)
def test_a_reply_that_is_not_the_services_opens_nothing(visit, status, body, reason):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with mock_server(Handler) as url:
        assert visit(OWNER, url=url).reason == reason


@pytest.mark.parametrize(
    ("change", "liveness"),
    [({"subject_id": "1043"}, "off"), ({"decision": "not_live"}, "off"), ({}, "frame")],
)
def test_a_match_that_does_not_answer_the_question_opens_nothing(visit, service, change, liveness):
    with Client(service.url, "chief", timeout=PATIENCE) as client:
        verdict = client.verify_subject("1042", TWO).model_copy(update=change)
    methods = {"verify_subject": lambda *_, **__: verdict}
    assert visit(OWNER, liveness=liveness, methods=methods).reason == "bad_reply"


def test_a_challenge_opens_only_if_its_own_outcome_passed(visit, service):
    turning, outcomes = [*map(pixels_of, sweep(TWO))], []
    with Client(service.url, "front-key", timeout=PATIENCE) as client:

        def read(challenge_id, **changes):
            outcomes.append(client.challenge(challenge_id))
            return outcomes[-1].model_copy(update=changes)

        assert visit(turning, liveness="turn", methods={"challenge": read}).open
        for reader in (
            lambda _: outcomes[0],
            lambda challenge_id: read(challenge_id, verdict=None),
            lambda challenge_id: read(challenge_id, live=False),
        ):
            event = visit(turning, liveness="turn", methods={"challenge": reader})
            assert event.reason == "bad_reply"


def test_somebody_who_leaves_during_a_challenge_ends_it(visit):
    assert visit([OWNER] * 3 + [staged()] * 30, liveness="turn").reason == "no_face"


def test_somebody_who_follows_the_published_prompts_passes(visit):
    told, follower = {}, Follower(TWO)

    def picture():
        return pixels_of(follower(told.get("prompt")))

    assert visit(picture, liveness="prompts", tell=told.__setitem__).open
