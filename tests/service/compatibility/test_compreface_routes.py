"""Keys, limits, lock-out and the trail hold on CompreFace's routes, and errors have its shape."""

import io
import uuid

import pytest
from PIL import Image, ImageFilter

from calls import enrol, listed, make_key, path_of, trail, update, verify
from other_clients import (
    ADMIN,
    DOOR,
    add_face,
    call,
    recognised,
    refusal,
    send_file,
    similarities,
    verification,
)
from photos import ONE, STRANGER, TWO, blank, encoded, one_behind_another
from servers import problem

UNKNOWN_ID = str(uuid.UUID(int=7, version=4))
FOR_ADMINS = [
    ("GET", "/recognition/subjects"),
    ("POST", "/recognition/subjects"),
    ("PUT", "/recognition/subjects/a"),
    ("DELETE", "/recognition/subjects/a"),
    ("DELETE", "/recognition/subjects"),
    ("GET", "/recognition/faces"),
    ("POST", "/recognition/faces?subject=a"),
    ("DELETE", "/recognition/faces"),
    ("DELETE", f"/recognition/faces/{UNKNOWN_ID}"),
    ("POST", "/recognition/faces/delete"),
]
FOR_DOORS = [
    ("POST", "/detection/detect"),
    ("POST", "/verification/verify"),
    ("POST", "/recognition/recognize"),
    ("POST", f"/recognition/faces/{UNKNOWN_ID}/verify"),
]
PAIR = one_behind_another(STRANGER, TWO)


def rename(server, old, new):
    return call(server, "PUT", f"/recognition/subjects/{old}", json={"subject": new})


@pytest.mark.parametrize(("method", "path"), FOR_ADMINS + FOR_DOORS)
def test_a_key_of_the_right_role_is_needed(server, method, path):
    assert refusal(server.request(method, f"/api/v1{path}")) == (400, 20)
    assert refusal(call(server, method, path, "wrong")) == (404, 10)
    assert (call(server, method, path, DOOR).status_code == 403) == ((method, path) in FOR_ADMINS)


def test_a_named_keys_limits_hold(server):
    image_id = add_face(server, "1042", ONE)
    live = make_key(server, require_liveness=True).json()
    assert refusal(verification(server, ONE, TWO, live["key"])) == (409, 0)
    for path in ("/recognition/recognize", f"/recognition/faces/{image_id}/verify"):
        assert refusal(send_file(server, path, TWO, live["key"])) == (409, 0)
    assert trail(server, key=live["key_id"]) == [
        ("identify", None, "liveness_unavailable"),
        ("verify", "1042", "liveness_unavailable"),
    ]
    server.delete(f"/v1/keys/{live['key_id']}")
    assert refusal(send_file(server, "/detection/detect", TWO, live["key"])) == (404, 10)


def test_a_photo_of_several_is_one_try_in_the_lock_out(server):
    path = f"/recognition/faces/{add_face(server, '1042', ONE)}/verify"
    faces = send_file(server, path, PAIR, DOOR).json()["result"]
    assert [face["subject"] for face in faces] == ["unknown", "1042"]
    strangers = one_behind_another(STRANGER, STRANGER)
    for _ in range(5):
        assert len(send_file(server, path, strangers, DOOR).json()["result"]) == 2
    locked = send_file(server, path, TWO, DOOR)
    assert (refusal(locked), "retry-after" in locked.headers) == ((429, 0), True)
    decisions = [decision for *_, decision in trail(server, action="verify")]
    assert decisions == ["match", *["no_match"] * 5, "locked"]
    assert recognised(server, TWO) == [("unknown", 0)]


def test_neither_a_crowd_nor_a_lingering_visitor_locks_staff_out(server):
    add_face(server, "1042", ONE)
    for _ in range(6):  # The limit. A photo counts once, however many faces it shows.
        assert recognised(server, one_behind_another(STRANGER, STRANGER)) == [("unknown", 0)] * 2
    assert refusal(send_file(server, "/recognition/recognize", STRANGER, DOOR)) == (429, 0)
    assert [name for name, _ in recognised(server, PAIR)] == ["unknown", "1042"]
    assert [entry[1:] for entry in trail(server, action="identify")] == [
        *[(None, "no_match")] * 6,
        (None, "locked"),
        ("1042", "match"),
    ]


def test_an_expired_subject_is_not_admitted(server):
    image_id = add_face(server, "1042", ONE)
    update(server, "1042", valid_until="2001-01-01")
    assert recognised(server, TWO) == [("unknown", 0)]
    assert refusal(send_file(server, f"/recognition/faces/{image_id}/verify", TWO)) == (403, 0)


def test_a_subject_without_a_face_on_our_own_routes(server):
    call(server, "POST", "/recognition/subjects", json={"subject": "1042"})
    assert server.get(path_of("1042")).json()["faces"] == []
    assert listed(server, q="04") == ["1042"]
    assert problem(verify(server, "1042", TWO)) == (404, "not_found", "subject_id")
    assert enrol(server, "1042", ONE).status_code == 201
    assert verify(server, "1042", TWO).json()["match"]


def test_faces_are_listed_in_pages(server):
    ids = [add_face(server, *each) for each in [("a", ONE), ("a", TWO), ("b", STRANGER)]]
    assert call(server, "GET", "/recognition/faces?page=1&size=2").json() == {
        "faces": [{"image_id": ids[2], "subject": "b"}],
        "page_number": 1,
        "page_size": 2,
        "total_pages": 2,
        "total_elements": 3,
    }
    own = call(server, "GET", "/recognition/faces?subject=a").json()
    assert [face["image_id"] for face in own["faces"]] == ids[:2]
    far = call(server, "GET", f"/recognition/faces?page={2**31 - 1}&size={2**31 - 1}")
    assert far.json()["faces"] == []
    some = call(server, "POST", "/recognition/faces/delete", json=[ids[0].upper(), UNKNOWN_ID])
    assert some.json() == [{"image_id": ids[0], "subject": "a"}]


def test_only_one_persons_subjects_are_merged(server):
    ids = [add_face(server, *each) for each in [("a", ONE), ("b", TWO), ("c", STRANGER)]]
    assert refusal(rename(server, "c", "a")) == (400, 26)
    assert refusal(rename(server, "d", "a")) == (404, 42)
    assert rename(server, "a", "a").json() == {"updated": False}
    assert rename(server, "b", "a").json() == {"updated": True}
    faces = call(server, "GET", "/recognition/faces").json()["faces"]
    assert [(f["image_id"], f["subject"]) for f in faces] == list(zip(ids, "aac", strict=True))
    assert [name for name, _ in recognised(server, PAIR)] == ["c", "a"]


def test_a_renamed_subjects_photo_gets_a_new_id_under_the_old_name(server):
    first = add_face(server, "a", ONE)
    rename(server, "a", "b")
    second = add_face(server, "a", ONE)
    assert first != second == add_face(server, "a", ONE)
    assert call(server, "DELETE", f"/recognition/faces/{first}").json()["subject"] == "b"


@pytest.mark.parametrize(
    "path",
    [
        "/recognition/subjects/",
        "/recognition/subjects/%0A",
        "/recognition/subjects/R%0A",
        "/recognition/subjects/R%2F",
        "/recognition/subjects?subject=other",
        "/recognition/faces?subject=",
        "/recognition/faces?subjet=other",
        "/recognition/faces?subject=R&D",
        "/recognition/faces?subject=other&subject=R",
        "/recognition/faces/",
    ],
)
def test_a_mistaken_deletion_deletes_nothing(server, path):
    add_face(server, "R", ONE)
    assert refusal(call(server, "DELETE", path))[0] in (400, 404)
    assert len(server.get(path_of("R")).json()["faces"]) == 1


def test_options_choose_the_faces(server):
    blurred = Image.open(TWO).filter(ImageFilter.GaussianBlur(2))  # So that the two differ.
    unequal = one_behind_another(STRANGER, io.BytesIO(encoded(blurred)))

    def probabilities(**options):
        faces = send_file(server, "/detection/detect", unequal, **options).json()["result"]
        return [face["box"]["probability"] for face in faces]

    both = probabilities(limit="", face_plugins="", unheard_of=1)
    assert len(set(both)) == 2
    assert probabilities(limit=1) == both[:1]
    assert probabilities(det_prob_threshold=max(both), limit=1) == [max(both)]
    assert refusal(verification(server, PAIR, STRANGER)) == (400, 31)
    assert similarities(verification(server, PAIR, STRANGER, limit=1))[0] >= 0.8


def test_bad_photos_get_comprefaces_codes(server):
    add = "/recognition/faces?subject=a"
    for path in (add, "/recognition/recognize", "/detection/detect"):
        assert refusal(send_file(server, path, blank())) == (400, 28)
        assert refusal(send_file(server, path, b"no photo")) == (400, 21)
        assert refusal(call(server, "POST", path, json={"file": "no base64!"})) == (400, 21)
        assert refusal(call(server, "POST", path, files={"image": b""})) == (400, 34)
    assert refusal(send_file(server, add, PAIR)) == (400, 31)
    assert refusal(send_file(server, "/recognition/faces", ONE)) == (400, 33)
    assert verification(server, ONE, blank()).json()["message"].startswith("target_image: No face")
    assert listed(server) == []
    assert server.metric("upload_bytes") == 0


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "", (404, 0)),
        ("GET", "/nothing", (404, 0)),
        ("GET", "/recognition/recognize", (404, 0)),
        ("POST", "/recognition/recognize?limit=-1", (400, 26)),
        ("POST", "/recognition/recognize?det_prob_threshold=nan", (400, 26)),
        ("POST", "/recognition/recognize?limit=1&limit=2", (400, 26)),
        ("POST", "/recognition/subjects", (400, 26)),
        ("POST", "/recognition/faces/delete", (400, 26)),
        ("DELETE", "/recognition/faces/%00", (400, 26)),
        ("GET", "/recognition/faces?subject=%00", (400, 26)),
        ("POST", f"/recognition/faces/{UNKNOWN_ID}/verify", (404, 11)),
        ("GET", f"/recognition/faces/{UNKNOWN_ID}/img", (404, 11)),
        ("GET", f"/static/{ADMIN}/images/{UNKNOWN_ID}", (404, 11)),
        ("POST", "/recognition/embeddings/recognize", (400, 26)),
    ],
)
def test_errors_have_comprefaces_shape(server, method, path, expected):
    assert refusal(call(server, method, path)) == expected
    assert ADMIN not in server.log.read_text()


def test_a_rate_in_the_request_is_not_silently_ignored(server):
    assert refusal(verification(server, ONE, TWO, fmr=1e-4)) == (400, 26)
