"""Other faces, crops and poor light before the camera."""

from functools import cache
from itertools import count

import numpy as np
import pytest
from PIL import Image

from calls import enrol, trail
from challenging import Challenge
from gaussianface.challenges.flow.jobs import read_frame
from gaussianface.challenges.following import Anchor
from gaussianface.imaging.decode import decode
from heads import Follower, head_frame
from photos import ONE, STRANGER, TWO, encoded

pytestmark = pytest.mark.parametrize("running", ["sqlite"], indirect=True)
BLACK = encoded(Image.new("RGB", (320, 240), (6, 6, 6)), "JPEG")


@cache
def scene(*heads):
    """Each head is its photo, its degrees, its place across the frame, and its scale."""
    room = Image.new("RGB", (640, 400), "grey")
    for photo, degrees, x, scale in heads:
        head = Image.fromarray(decode(head_frame(degrees, photo))[20:220, 95:225])
        head = head.resize((round(scale * head.width), round(scale * head.height)))
        room.paste(head, (round(640 * x - head.width / 2), 200 - head.height // 2))
    return encoded(room, "JPEG", quality=90)


def beside(onlooker, scale):
    return lambda degrees, photo: scene((onlooker, 0, 0.8, scale), (photo, degrees, 0.38, 1))


@pytest.fixture
def challenge(server):
    enrol(server, "ada", TWO)
    return Challenge(server, subject_id="ada")


@pytest.mark.parametrize("scale", [1, 1.9])
def test_an_owner_passes_beside_an_onlooker_of_whom_the_verdict_warns(challenge, scale):
    outcome = challenge.answer(Follower(ONE, beside(STRANGER, scale)))
    assert outcome["passed"]
    assert "multiple_faces" in outcome["verdict"]["warnings"]
    assert outcome["verdict"]["face"]["box"]["x"] < 320


def test_a_stranger_gains_nothing_from_the_owner_looking_on(challenge):
    outcome = challenge.answer(Follower(STRANGER, beside(ONE, 1.5)))
    assert (outcome["live"], outcome["reason"]) == (True, "no_match")


def test_an_onlooker_who_is_left_alone_in_view_is_not_taken_for_the_owner(challenge):
    owner = Follower(ONE, beside(STRANGER, 1.5))
    while challenge.send(owner(None)).json()["prompt"] == "face_camera":
        pass
    replies = [challenge.send(scene((STRANGER, 0, 0.8, 1.5))).json() for _ in range(7)]
    assert {each["hint"] for each in replies} == {"no_face"}
    assert challenge.answer(owner)["passed"]


def test_two_faces_that_are_as_prominent_begin_no_try(server, challenge):
    abreast = scene((ONE, 0, 0.3, 1), (STRANGER, 0, 0.7, 1))
    assert {challenge.send(abreast).json()["hint"] for _ in range(6)} == {"several_faces"}
    server.delete(challenge.path)
    assert trail(server, action="verify") == []


def test_frames_may_be_crops_of_any_size_and_offset_and_every_second_may_be_black(challenge):
    rng, owner, numbers = np.random.default_rng(0), Follower(), count()

    def camera(prompt):
        if next(numbers) % 2:
            return BLACK
        top, left = rng.integers(0, (40, 90))
        crop = decode(owner(prompt))[top:, left:][:200, : rng.choice([210, 230])]
        return encoded(Image.fromarray(crop), "JPEG", quality=90)

    assert challenge.answer(camera)["passed"]


def test_at_night_it_asks_for_light_and_counts_no_try_until_there_is_some(server, challenge):
    grey = 0.3 * decode(head_frame(0)).mean(2) + np.random.default_rng(0).normal(0, 4, (240, 320))
    night = encoded(Image.fromarray(grey.clip(0, 255).astype(np.uint8)), "JPEG")
    replies = [challenge.send(night).json() for _ in range(20)]
    assert {(each["prompt"], each["hint"]) for each in replies} == {("face_camera", "more_light")}
    assert challenge.answer(Follower())["passed"]
    assert trail(server, action="verify") == [("verify", "ada", "match")]


def test_a_followed_face_needs_no_scan_and_a_swap_in_its_place_is_noticed(
    running, verifier, monkeypatch
):
    method = verifier.bundle.manifest.default_method
    first = read_frame(verifier, head_frame(0), method, None, None)
    anchor, track, scans = Anchor(first.reading.projected, 1, True), first.track, []
    find = verifier.observer.finder.find
    monkeypatch.setattr(verifier.observer.finder, "find", lambda x: scans.append(1) or find(x))
    for degrees in (14, 28, 42, 28, 14, 0):
        track, reading, *_ = read_frame(verifier, head_frame(degrees), method, track, anchor)
        assert reading.seen.likeness > 1
    assert scans == []
    for _ in range(4):
        track, reading, *_ = read_frame(verifier, head_frame(0, STRANGER), method, track, anchor)
    assert reading.seen.likeness < 0
