"""`door --check` says what to fix."""

import pytest
from PIL import Image

from brokers import PASSWORDS, listening, mosquitto
from calls import make_key, trail
from cameras import mjpeg
from doors import staged, write_settings
from gaussianface.door.checks import check_site, judge_faces
from gaussianface.door.settings import DoorSettings, read_site
from photos import TWO, encoded
from servers import free_port, run

OWNER = staged(TWO)


@pytest.fixture(scope="module")
def camera():
    with mjpeg(lambda: OWNER, fps=15) as studio:
        yield studio.url


def to_fix(file):
    found = check_site(read_site(file))
    return [(setting, text) for setting, (level, text) in found if level == "FIX"]


def test_a_sound_door_passes_and_no_try_is_made(service, camera, tmp_path):
    door = {"camera": camera, "key": "front-key", "liveness": "off"}
    before = trail(service)
    result = run("door", write_settings(tmp_path, {"a": door}, service=service.url), "--check")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "480 x 320" in result.stdout
    assert "a photo of the owner opens the door" in result.stdout
    assert trail(service) == before


def test_keys_that_do_not_fit_are_named(service, tmp_path):
    narrow = make_key(service, badge_only=True, challenge_only=True).json()["key"]
    (tmp_path / "empty.mp4").touch()
    doors = {
        "wide": {"key": "chief"},
        "wrong": {"key": "hunter2"},
        "narrow": {"key": narrow, "badge": False, "liveness": "frame"},
    }
    doors = {name: door | {"camera": "empty.mp4"} for name, door in doors.items()}
    found = to_fix(write_settings(tmp_path, doors, service=service.url))
    for setting, words in [
        ("doors.wide.key", "too wide"),
        ("doors.wide.camera", "No frame came"),
        ("doors.wrong.key", "valid key"),
        *(("doors.narrow.key", words) for words in ("badge_only", "challenge_only", "calibrate")),
    ]:
        assert any(name == setting and words in text for name, text in found), (setting, words)
    assert "hunter2" not in str(found)


def test_the_broker_and_a_missing_service_are_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    doors, service = {"a": {"camera": "empty.mp4"}}, f"http://127.0.0.1:{free_port()}"
    with mosquitto(tmp_path) as broker, listening(broker, "reader") as reader:
        reader.badge("a", "1042", retain=True)
        for user, words in [("door", "retained badge"), ("reader", "access rules")]:
            login = {"mqtt_username": user, "mqtt_password": PASSWORDS[user]}
            mqtt = f"mqtt://127.0.0.1:{broker.port}"
            found = dict(
                to_fix(write_settings(tmp_path, doors, service=service, mqtt=mqtt, **login))
            )
            assert words in found["mqtt"]
            assert "No reply" in found["service"]


def test_a_face_that_is_small_dark_steep_or_missing(verifier):
    def advice(faces, **settings):
        found = judge_faces(faces, DoorSettings.model_validate({"camera": 0, **settings}))
        return " ".join(text for level, text in found if level == "FIX")

    picture = Image.fromarray(OWNER)
    (face,) = verifier.detect(encoded(picture))
    steep = face.model_copy(update={"warnings": ["steep"]})
    assert advice([face, face, steep]) == ""
    assert "too steep" in advice([steep])
    assert "too small" in advice(verifier.detect(encoded(picture.reduce(4))))
    assert "too dark" in advice(verifier.detect(encoded(picture.point(lambda v: v // 6))))
    assert "`near`" in advice([face], badge=False, near=0.8)
    assert "No face" in advice([])
