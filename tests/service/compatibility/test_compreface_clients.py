"""CompreFace's own SDKs, unchanged, and the requests that Double Take and Viseron send."""

import json
import shutil
import subprocess
import uuid
from pathlib import Path

import cv2
import pytest

from calls import listed, update
from other_clients import ADMIN, DOOR, call, compreface_sdk
from photos import ONE, ROOT, STRANGER, TWO, blank, one_behind_another

JS = Path(__file__).parent / "js"
NOBODY = [{"subject": "unknown", "similarity": 0}]


def test_the_python_sdk_manages_subjects_and_faces(server):
    service = compreface_sdk(server).init_face_recognition(ADMIN)
    subjects, faces = service.get_subjects(), service.get_face_collection()
    assert subjects.add("Zoë 7") == {"subject": "Zoë 7"}
    assert subjects.add("Zoë 7")["code"] == 43
    added = faces.add(str(ONE), "Zoë 7", {"det_prob_threshold": 0.8})
    assert added == {"image_id": str(uuid.UUID(added["image_id"], version=4)), "subject": "Zoë 7"}
    assert subjects.update("Zoë 7", "1042") == {"updated": True}
    assert subjects.list() == {"subjects": ["1042"]}
    renamed = added | {"subject": "1042"}
    assert faces.list()["faces"] == [renamed]

    (own,) = faces.verify(str(TWO), added["image_id"])["result"]
    assert (own["subject"], own["similarity"] >= 0.8) == ("1042", True)
    (other,) = faces.verify(str(STRANGER), added["image_id"])["result"]
    assert (other["subject"], other["similarity"] < 0.4) == ("unknown", True)

    assert faces.delete(added["image_id"]) == renamed
    assert faces.delete(added["image_id"])["code"] == 11
    assert subjects.delete("1042") == {"subject": "1042"}
    assert subjects.delete("1042")["code"] == 42
    faces.add(ONE.read_bytes(), "1043")
    assert subjects.delete_all() == {"deleted": 1}
    assert listed(server) == []


def test_the_python_sdk_verifies_and_detects(server):
    sdk = compreface_sdk(server, face_plugins="landmarks,age,gender,calculator,mask", status=True)
    own = server.post("/v1/detect", files={"image": TWO.read_bytes()}).json()["faces"][0]
    (face,) = sdk.init_face_detection(DOOR).detect(str(TWO))["result"]
    assert face.keys() == {"box", "landmarks", "execution_time"}
    assert 0.8 <= face["box"].pop("probability") <= 1
    x, y, width, height = own["box"].values()
    assert face["box"] == {"x_min": x, "y_min": y, "x_max": x + width, "y_max": y + height}
    assert face["landmarks"] == [[round(x), round(y)] for x, y in own["landmarks"].values()]

    verification = sdk.init_face_verification(DOOR)
    (result,) = verification.verify(str(ONE), str(TWO))["result"]
    assert result.keys() == {"source_image_face", "face_matches", "plugins_versions"}
    (match,) = result["face_matches"]
    assert match["similarity"] >= 0.8
    assert match["landmarks"] == face["landmarks"]
    assert min(match["execution_time"].values()) > 0
    assert verification.verify(str(ONE), blank())["code"] == 28


@pytest.mark.skipif(
    not (shutil.which("node") and (JS / "node_modules/@exadel").exists()),
    reason="needs Node, and `npm ci` in tests/service/compatibility/js",
)
def test_the_javascript_sdk(server):
    command = ["node", JS / "calls.js", str(server.base_url.port), ADMIN]
    output = subprocess.check_output(command, cwd=ROOT, text=True, timeout=180)
    replies = json.loads(output.splitlines()[-1])
    first, second = replies.pop("added"), replies.pop("addedAsBase64")
    assert (first["subject"], second["subject"]) == ("1042", "1043")
    assert replies.pop("faces")["faces"] == [first | {"subject": "2042"}, second]
    (face,) = replies.pop("recognised")["result"]
    assert (face.keys(), face["subjects"][0]["subject"]) == (
        {"box", "landmarks", "subjects"},
        "2042",
    )
    (face,) = replies.pop("verifiedFace")["result"]
    assert (face["subject"], "execution_time" in face) == ("2042", True)
    (face,) = replies.pop("verified")["result"][0]["face_matches"]
    assert (face["similarity"] >= 0.8, len(face["landmarks"])) == (True, 5)
    assert replies.pop("verifiedStranger")["result"][0]["face_matches"][0]["similarity"] < 0.4
    assert len(replies.pop("detected")["result"]) == 1
    assert replies == {
        "created": {"subject": "1042"},
        "createdAgain": [400, 43],
        "renamed": {"updated": True},
        "subjects": {"subjects": ["2042", "1043"]},
        "deletedSeveral": [second],
        "deletedAgain": [404, 11],
        "deletedOfSubject": {"deleted": 0},
        "deletedFaces": {"deleted": 1},
        "deletedNoName": [404, 0],
        "deletedSubject": {"subject": "1043"},
        "deletedSubjects": {"deleted": 1},
    }


def test_double_takes_requests(server):
    def post(path, photo):  # It streams its files, so the body has no stated length.
        form = server.build_request("POST", "/", files={"file": ("snapshot.jpg", photo)})
        headers = {"x-api-key": ADMIN, "content-type": form.headers["content-type"]}
        return server.post(
            f"/api/v1/recognition/{path}", content=iter([form.read()]), headers=headers
        )

    def recognise(photo):
        return post("recognize?face_plugins=undefined&det_prob_threshold=0.8", photo)

    def remove():
        return call(server, "DELETE", "/recognition/faces?subject=front+desk").json()

    # Its status page wants a 200 before anybody is trained.
    assert recognise(TWO.read_bytes()).json()["result"][0]["subjects"] == NOBODY
    assert remove() == {"deleted": 0}
    assert post("faces?subject=front+desk", ONE.read_bytes()).status_code == 201
    near, far = recognise(one_behind_another(STRANGER, TWO)).json()["result"]
    assert near["subjects"] == NOBODY
    assert far["subjects"][0]["subject"] == "front desk"
    assert far["subjects"][0]["similarity"] >= 0.8
    assert near["box"]["x_max"] < far["box"]["x_min"] < far["box"]["x_max"]
    assert recognise(blank()).json()["code"] == 28
    assert remove() == {"deleted": 1}
    assert recognise(TWO.read_bytes()).json()["result"][0]["subjects"] == NOBODY


def test_viserons_requests(server):
    options = {"limit": 0, "det_prob_threshold": 0.8, "prediction_count": 1, "status": False}
    service = compreface_sdk(server, **options).init_face_recognition(ADMIN)

    def jpeg(path):
        return cv2.imencode(".jpg", cv2.imread(str(path)))[1].tobytes()

    def train():  # As it does at every start.
        service.get_face_collection().delete_all("1042")
        assert "message" not in service.get_face_collection().add(jpeg(ONE), "1042")

    def subjects_in(path):
        (face,) = service.recognize(jpeg(path))["result"]
        assert face.keys() == {"box", "subjects"}
        return face["subjects"]

    train()
    assert service.get_subjects().list() == {"subjects": ["1042"]}
    assert subjects_in(TWO)[0]["subject"] == "1042"
    assert subjects_in(STRANGER) == NOBODY
    assert "result" not in service.recognize(blank())

    update(server, "1042", suspended=True)
    train()
    assert subjects_in(TWO) == NOBODY
