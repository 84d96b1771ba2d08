"""One visit, against the real service. The clock moves with the frames."""

import itertools
from collections import Counter
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import cv2
import pytest

from calls import trail, update
from doors import BEHIND, LEFT, MIDDLE, RIGHT, ROOM, person, sweeping, video
from gaussianface.client import Client
from gaussianface.door.doorway import Doorway
from photos import STRANGER, TWO
from research.benchmarks.door_scenes import drawn_room
from servers import PATIENCE, mock_server

OWNER = person()


def entries(service):
    """Counted, since the trail is in order of time and each test sets the clock back."""
    return Counter(trail(service, limit=1000))


def turning(now):
    return person(degrees=sweeping(now))


def test_the_owner_gets_in_at_one_in_ten_thousand(stage):
    door, outcomes = stage(turning), []
    read = door.client.challenge
    door.client.challenge = lambda name: outcomes.append(read(name)) or outcomes[-1]
    event = door.visit("1042")
    assert (event.open, event.subject_id, event.badge, event.warnings) == (True, "1042", "1042", [])
    assert outcomes[-1].verdict.fmr == 1e-4


@pytest.mark.parametrize("liveness", ["turn", "off"])
def test_a_badge_opens_for_its_holder_whose_id_is_then_no_badge(stage, service, liveness):
    update(service, "1042", badges=["77"]).raise_for_status()
    try:
        before, event = entries(service), stage(turning, liveness=liveness).visit("77")
        assert (event.open, event.subject_id, event.badge) == (True, "1042", "77")
        assert entries(service) - before == {("verify", "1042", "match"): 1}
        event = stage(lambda _: ROOM, liveness="turn").visit("77")
        assert (event.reason, event.subject_id, event.badge) == ("no_face", "1042", "77")
        assert stage(lambda _: OWNER, liveness=liveness).visit("1042").reason == "not_found"
    finally:
        update(service, "1042", badges=["1042"]).raise_for_status()


def test_a_video_on_a_tablet_does_not_and_none_of_its_frames_is_judged(stage):
    door = stage(video())
    door.client.send_frame = None
    event = door.visit("1042")
    assert (event.open, event.reason, event.warnings) == (False, "scene_hidden", ["room_hidden"])


def test_nor_does_a_head_of_ones_own_and_then_that_video(stage):
    tablet = video()
    event = stage(lambda now: person(STRANGER) if now < 1.5 else tablet(now)).visit("1042")
    assert (event.open, event.reason) == (False, "scene_hidden")


def test_a_door_that_cannot_tell_says_why_or_asks_for_random_prompts(stage):
    door = stage(turning)
    door.doorway = Doorway(door.client.detect, door.settings)
    event = door.visit("1042")
    assert (event.reason, event.warnings) == ("scene_hidden", ["room_unknown"])

    door = stage(lambda _: ROOM, can_prompt=True)
    door.doorway, door.scene = (
        Doorway(door.client.detect, door.settings),
        lambda now: person(degrees=door.obeying(now)),
    )
    event = door.visit("1042")
    assert (event.open, event.warnings) == (True, ["room_unknown", "prompted"])


def test_a_video_does_not_follow_those_prompts(stage):
    event = stage(video(), can_prompt=True).visit("1042")
    assert (event.open, "prompted" in event.warnings) == (False, True)


@pytest.mark.parametrize("new", [False, True])
def test_a_larger_face_on_a_poster_shuts_nobody_out(stage, new):
    poster = person(STRANGER, 0, RIGHT._replace(unit=48))
    door = stage(lambda now: person(TWO, sweeping(now), LEFT, poster), ROOM if new else poster)
    event = door.visit("1042")
    assert (event.open, event.others) == (True, int(new))


def test_a_small_face_in_a_4k_frame_keeps_its_pixels(stage):
    room, place = drawn_room(3840, 2160), MIDDLE._replace(x=1900, y=1900, unit=40)
    door, picture = stage(lambda _: ROOM), person(place=place, behind=room)
    door.scene = lambda now: picture if now > 2 else room
    door.settings = door.settings.model_copy(update={"liveness": "off"})
    door.watch(until=2)
    event = door.visit("1042")
    assert (event.open, event.warnings) == (True, [])


def test_a_camera_may_be_declared_mirrored_and_squeezed(stage):
    door = stage(lambda _: ROOM, liveness="prompts", mirrored=True, aspect="3:2")
    door.scene = lambda now: cv2.resize(person(degrees=door.obeying(now))[:, ::-1], (240, 320))
    assert door.visit("1042").open


def test_only_the_nearest_person_is_judged(stage):
    followed, behind = (
        stage(lambda _, a=a, b=b: person(a, behind=person(b, 0, BEHIND)), liveness="off").visit(
            "1042"
        )
        for a, b in [(TWO, STRANGER), (STRANGER, TWO)]
    )
    assert (followed.open, followed.others, followed.warnings) == (True, 1, ["multiple_faces"])
    assert (behind.reason, behind.subject_id, behind.others) == ("no_match", "1042", 1)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ([{}, {}, {"breaks": 1}], "camera_down"),
        ([{"repeated": True}], "camera_frozen"),
        # A frozen picture that is encoded afresh changes around each key frame.
        ([{}, {}, {"repeated": True}, {"repeated": True}], "camera_frozen"),
    ],
)
def test_the_owner_is_refused_when_the_camera_fails(stage, changes, reason):
    door, changes = stage(lambda _: OWNER, liveness="off"), itertools.cycle(changes)
    next_frame = door.next_frame
    door.next_frame = lambda **options: replace(next_frame(**options), **next(changes))
    assert door.visit("1042").reason == reason


def test_or_when_the_service_cannot_judge_them(stage):
    assert stage(lambda _: OWNER).visit("unknown").reason == "not_found"
    assert stage(lambda _: OWNER, liveness="frame").visit("1042").reason == "liveness_unavailable"


def test_a_visit_that_ends_at_the_door_keeps_what_was_wrong_with_the_face(stage):
    door, dim = stage(lambda _: ROOM), ROOM // 8
    door.scene = lambda _: dim
    assert door.visit("1042").reason == "no_face"
    assert (door.last_visit.is_in_the_trail, door.last_visit.face_warnings) == (False, ["dark"])
    door = stage(lambda now: person(place=BEHIND) if now < 1 else ROOM)
    assert door.visit("1042").reason == "no_face"
    assert "small_face" in door.last_visit.face_warnings


def test_a_visit_ends_within_seconds_if_nobody_comes_or_they_leave(stage, service):
    before = entries(service)
    assert stage(lambda _: ROOM).visit("1042").reason == "no_face"
    door = stage(
        lambda now: OWNER if now < 1 else ROOM if now < 2 else person(STRANGER, sweeping(now))
    )
    assert door.visit("1042").reason == "no_face"
    # The next face was not held against the badge.
    assert ("verify", "1042", "no_match") not in entries(service) - before


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (200, b'{"match": true, "passed": true}', "bad_reply"),
        (200, b"<h1>Welcome</h1>", "bad_reply"),
        (401, b'{"code": "unauthorized", "detail": ""}', "key_refused"),
        (502, b"", "service_down"),
    ],
)
def test_a_reply_that_is_not_a_verdict_opens_nothing(stage, status, body, reason):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    door = stage(lambda _: OWNER)
    with mock_server(Handler) as url, Client(url, retries=0) as door.client:
        event = door.visit("1042")
    assert (event.open, event.reason) == (False, reason)


@pytest.mark.parametrize(
    ("change", "liveness"),
    [({"subject_id": "1043"}, "off"), ({"decision": "not_live"}, "off"), ({}, "frame")],
)
def test_a_match_that_does_not_answer_the_question_opens_nothing(stage, service, change, liveness):
    with Client(service.url, "chief", timeout=PATIENCE) as client:
        verdict = client.verify_subject("1042", TWO).model_copy(update=change)
    door = stage(lambda _: OWNER, liveness=liveness)
    door.client.verify_subject = lambda *_, **__: verdict
    assert door.visit("1042").reason == "bad_reply"


@pytest.mark.parametrize("changes", [{"challenge_id": "other"}, {"verdict": None}, {"live": False}])
def test_a_challenge_opens_only_if_its_own_outcome_passed(stage, changes):
    door = stage(turning)
    read = door.client.challenge
    door.client.challenge = lambda name: read(name).model_copy(update=changes)
    assert door.visit("1042").reason == "bad_reply"
