"""Liveness and frames at the door, against a real server."""

import base64

import pytest
from PIL import Image

from calls import enrol, identify, listed, make_key, path_of, trail, verify
from databases import execute
from other_clients import (
    add_face,
    compare_faces,
    recognised,
    rekognition,
    send_file,
    similarities,
    verification,
)
from photos import ONE, STRANGER, TWO, blank
from servers import bearer, problem, run, serving
from tinted_prints import model_folder, printed, side_by_side, tinted

OWNER, OTHER, PRINT = TWO.read_bytes(), STRANGER.read_bytes(), printed(TWO)
DOORS = [f"{path_of('1042')}/verify", "/v1/identify"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liveness")
    settings = {"liveness_model": model_folder(folder / "model"), "api_keys": "chief"}
    with serving(folder, identify_failures_per_minute=6, **settings) as server:
        server.database = f"sqlite:///{folder}/data/subjects.sqlite"
        yield server


@pytest.fixture
def server(running):
    """The person in ONE and TWO is enrolled as 1042, and the trail is empty."""
    running.headers.update(bearer("chief"))
    for subject in listed(running):
        running.delete(path_of(subject))
    enrol(running, "1042", ONE)
    execute(running.database, "DELETE FROM audit")
    return running


def send(server, path, *frames, **options):
    return server.post(path, files=[("image", frame) for frame in frames], params=options)


def pair(server, a, b, **options):
    return server.post("/v1/verify", files={"image_a": a, "image_b": b}, params=options)


def test_the_check_alone(server):
    live, fake = (send(server, "/v1/liveness", each).json() for each in (OWNER, PRINT))
    assert live.keys() == {"live", "score", "threshold", "face", "warnings"}
    assert (live["live"], fake["live"]) == (True, False)
    assert fake["score"] < live["threshold"] < live["score"]
    assert server.get("/v1/model").json()["liveness_threshold"] == live["threshold"]
    assert problem(send(server, "/v1/liveness", blank())) == (422, "no_face", "image")


@pytest.mark.parametrize("door", DOORS)
def test_a_print_of_the_owner_passes_only_unchecked(server, door):
    unchecked = send(server, door, PRINT).json()
    assert unchecked["match"]
    assert not {"liveness", "frames"} & unchecked.keys()
    denied, admitted = (send(server, door, each, liveness=True).json() for each in (PRINT, OWNER))
    assert (denied["match"], denied["decision"]) == (False, "not_live")
    assert (admitted["match"], admitted["liveness"]["live"]) == (True, True)
    assert admitted["liveness"]["face"] == admitted["face"]
    assert [decision for *_, decision in trail(server)] == ["match", "not_live", "match"]


def test_of_a_pair_the_second_photo_is_checked(server):
    assert pair(server, PRINT, OWNER, liveness=True).json()["match"]
    assert pair(server, OWNER, PRINT, liveness=True).json()["decision"] == "not_live"


def test_prints_count_towards_both_lock_outs_and_a_search_names_nobody(server):
    for _ in range(6):
        found = identify(server, PRINT, liveness=True).json()
        assert (found["subject_id"], found["score"]) == (None, None)
    assert problem(identify(server, OWNER))[1] == "locked"
    for _ in range(5):
        verify(server, "1042", PRINT, liveness=True)
    assert problem(verify(server, "1042", OWNER))[1] == "locked"


@pytest.mark.parametrize("door", DOORS)
def test_a_live_stranger_beside_a_print_of_the_owner_is_denied(server, door):
    stranger, owner = Image.open(STRANGER), tinted(TWO)
    for frame in (side_by_side(stranger, owner), side_by_side(owner, stranger)):
        for faces in ("largest", "central"):
            reply = send(server, door, frame, liveness=True, faces=faces).json()
            assert "multiple_faces" in reply["warnings"]
            assert not reply["match"]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("frames", ["sp", "ssp", "psspp", "ppsss", "ssssp"])
def test_a_live_stranger_and_a_print_in_turn_are_denied(server, door, frames):
    sent = [{"s": OTHER, "p": PRINT}[each] for each in frames]
    reply = send(server, door, *sent, liveness=True).json()
    assert (reply["match"], reply["decision"]) == (False, "not_live")
    assert "different_people" in reply["warnings"]
    assert not send(server, "/v1/liveness", *sent).json()["live"]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("strangers", [1, 2, 4])
def test_frames_of_different_people_never_match(server, door, strangers):
    reply = send(server, door, *[OWNER] * (5 - strangers), *[OTHER] * strangers).json()
    assert (reply["match"], reply["decision"]) == (False, "no_match")
    assert "different_people" in reply["warnings"]


@pytest.mark.parametrize(
    ("passing", "failing", "live"), [(1, 4, False), (2, 3, False), (1, 1, False), (3, 2, True)]
)
def test_most_frames_must_pass_and_only_those_are_matched(server, passing, failing, live):
    frames = [printed(ONE)] * failing + [OWNER] * passing
    reply = send(server, DOORS[0], *frames, liveness=True).json()
    assert (reply["match"], reply["liveness"]["live"]) == (live, live)
    assert reply["frames"] == {"sent": len(frames), "used": passing, "best": failing}
    assert reply["score"] == pytest.approx(verify(server, "1042", OWNER).json()["score"], abs=1e-3)


def test_frames_are_one_try_and_those_without_a_face_are_skipped(server):
    reply = send(server, DOORS[0], blank(), OTHER, OTHER, blank(), OTHER).json()
    assert reply["frames"] == {"sent": 5, "used": 3, "best": 1}
    assert server.get(path_of("1042")).json()["failures"] == 1
    assert problem(send(server, DOORS[0], blank(), blank())) == (422, "no_face", "image")
    assert trail(server) == [("verify", "1042", "no_match"), ("verify", "1042", "no_face")]


def test_frames_in_json_and_their_limits(server):
    def in_json(frames, path=DOORS[0], **more):
        return server.post(path, json={"image": frames, **more})

    text, refused = base64.b64encode(OWNER).decode(), (422, "invalid_request", "image")
    assert in_json([text] * 5).json()["frames"]["used"] == 5
    for frames in ([], [text] * 6, [text, None], [[text]]):
        assert problem(in_json(frames)) == refused
    assert problem(in_json([text], "/v1/detect")) == refused
    assert problem(in_json(text, liveness=True)) == (422, "invalid_request", "liveness")
    assert problem(send(server, DOORS[0], *[OWNER] * 6)) == refused
    assert problem(send(server, f"{path_of('1042')}/faces", OWNER, OWNER)) == refused
    assert problem(send(server, DOORS[0], OWNER, b"text"))[1] == "unreadable_image"


def test_a_key_can_make_the_check_compulsory_on_every_api(server):
    key = make_key(server, require_liveness=True).json()["key"]
    server.headers.update(bearer(key))
    for door in DOORS:
        assert send(server, door, PRINT, liveness=False).json()["decision"] == "not_live"
    assert pair(server, OWNER, PRINT).json()["decision"] == "not_live"
    assert recognised(server, PRINT, key) == [("unknown", 0)]
    assert recognised(server, OWNER, key)[0][0] == "1042"
    crowd = side_by_side(tinted(TWO), Image.open(STRANGER))
    assert max(similarities(verification(server, ONE, crowd, key))) < 0.4
    amazon = rekognition(server, key, key)
    assert [bool(compare_faces(amazon, ONE, b)["FaceMatches"]) for b in (TWO, PRINT)] == [1, 0]
    assert compare_faces(amazon, PRINT, ONE)["FaceMatches"] == []
    assert similarities(verification(server, PRINT, ONE, key)) == [0]


def test_a_pair_says_which_photo_was_checked_and_when_both_are_one_file(server):
    card_and_selfie = pair(server, PRINT, ONE.read_bytes(), liveness=True).json()
    assert (card_and_selfie["match"], card_and_selfie["liveness"]["image"]) == (True, "image_b")
    assert "same_photo" not in card_and_selfie["warnings"]
    assert "same_photo" in pair(server, OWNER, OWNER).json()["warnings"]


def test_a_setting_makes_the_check_compulsory_but_not_for_enrolment(tmp_path):
    settings = {"liveness_model": model_folder(tmp_path / "model"), "require_liveness": True}
    with serving(tmp_path, compatibility_live_photo="source", **settings) as server:
        pairs = (verification(server, *photos) for photos in ((ONE, PRINT), (PRINT, ONE)))
        assert [similarities(each)[0] > 0 for each in pairs] == [True, False]
        assert enrol(server, "1042", printed(ONE)).status_code == 201
        assert server.get("/v1/whoami").json()["require_liveness"]
        assert [verify(server, "1042", each).json()["match"] for each in (OWNER, PRINT)] == [1, 0]


def test_without_a_model_a_check_is_refused(tmp_path):
    with serving(tmp_path, liveness_model="none", api_keys="chief") as server:
        server.headers.update(bearer("chief"))
        enrol(server, "1042", ONE)
        strict = bearer(make_key(server, require_liveness=True).json()["key"])
        replies = [server.post(door, files={"image": OWNER}, headers=strict) for door in DOORS]
        replies += [send(server, door, OWNER, liveness=True) for door in DOORS]
        replies += [send(server, "/v1/liveness", OWNER), pair(server, OWNER, OWNER, liveness=True)]
        assert {problem(each) for each in replies} == {(409, "liveness_unavailable", "liveness")}
        assert trail(server)[-1] == ("identify", None, "liveness_unavailable")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"liveness_model": "none", "require_liveness": True}, "GAUSSIANFACE_LIVENESS_MODEL"),
        ({"liveness_model": "missing"}, "missing/liveness.json"),
        ({"liveness_model": "shipped"}, "copy the folder model_store/liveness"),
    ],
)
def test_a_service_that_cannot_check_as_told_does_not_start(tmp_path, settings, cause):
    result = run("serve", data_dir=tmp_path, workers=1, port=0, **settings)
    assert result.returncode == 2
    assert cause in result.stderr


def test_copies_of_one_print_in_a_frame_share_one_chance(server):
    key = make_key(server, require_liveness=True).json()["key"]
    image_id = add_face(server, "1042", ONE)

    def best_similarities(frame):
        reply = send_file(server, f"/recognition/faces/{image_id}/verify", frame, key).json()
        return [
            max(face["similarity"] for face in reply["result"]),
            max(similarity for _, similarity in recognised(server, frame, key)),
            max(similarities(verification(server, ONE, frame, key))),
        ]

    # The untinted copy stands for the size at which a print happens to pass.
    assert best_similarities(side_by_side(tinted(TWO, 0), tinted(TWO))) == [0, 0, 0]
    assert min(best_similarities(side_by_side(tinted(TWO, 0), tinted(STRANGER)))) >= 0.8
