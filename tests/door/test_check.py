"""`door --check` says what to fix."""

import time

import cv2
import pytest

from brokers import PASSWORDS, RULES, listening, mosquitto
from calls import make_key, trail
from cameras import mjpeg
from doors import MIDDLE, ROOM, TABLET, person, video, write_settings
from gaussianface.door.checks import broker as broker_checks
from gaussianface.door.checks import camera as camera_checks
from gaussianface.door.checks.site import check_site
from gaussianface.door.heads import Head
from gaussianface.door.settings import DoorSettings, SiteSettings, read_site
from servers import eventually, free_port, run

OWNER = person()


def to_fix(file):
    found = check_site(read_site(file))
    return [(setting, text) for setting, (level, text) in found if level == "FIX"]


def test_a_sound_door_passes_and_no_try_is_made(service, tmp_path):
    before = trail(service)
    with mjpeg(lambda: person(place=MIDDLE.swaying(time.monotonic(), 3)), fps=15) as camera:
        door = {"camera": camera.url, "key": "front-key", "liveness": "off"}
        result = run("door", write_settings(tmp_path, {"a": door}, service=service.url), "--check")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "480 x 320" in result.stdout
    assert "a photo of the owner opens the door" in result.stdout
    assert trail(service) == before


@pytest.mark.parametrize(
    ("picture", "finding"),
    [
        (lambda: OWNER, ("ok", "sees the room round the head")),
        (lambda: video(device=TABLET._replace(width=4))(0), ("FIX", "outline of a screen")),
        (lambda: cv2.resize(OWNER, (240, 320)), ("FIX", "`aspect`")),
    ],
)
def test_it_tries_the_scene_check_and_asks_for_the_aspect(
    service, tmp_path, monkeypatch, picture, finding
):
    picture = picture()
    with mjpeg(lambda: cv2.resize(ROOM, picture.shape[1::-1]), fps=15) as camera:

        def look(doorway, frame, look=camera_checks.Doorway.look):
            if doorway.room.known:
                camera.scene = lambda: picture
            look(doorway, frame)

        monkeypatch.setattr(camera_checks.Doorway, "look", look)
        file = write_settings(
            tmp_path, {"a": {"camera": camera.url, "key": "front-key"}}, service=service.url
        )
        found = [each for _, each in check_site(read_site(file))]
    assert any(level == finding[0] and finding[1] in text for level, text in found), found


def test_keys_that_do_not_fit_are_named(service, tmp_path):
    narrow = make_key(service, badge_only=True, challenge_only=True).json()["key"]
    (tmp_path / "empty.mp4").touch()
    doors = {
        "wide": {"key": "chief"},
        "wrong": {"key": "hunter2"},
        "narrow": {
            "key": narrow,
            "badge": False,
            "liveness": "frame",
            "allow_photos_and_videos": True,
        },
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


def test_a_missing_service_is_named(tmp_path):
    (tmp_path / "empty.mp4").touch()
    file = write_settings(
        tmp_path, {"a": {"camera": "empty.mp4"}}, service=f"http://127.0.0.1:{free_port()}"
    )
    assert "No reply" in dict(to_fix(file))["service"]


def broker_findings(broker, **door):
    settings = {"mqtt": f"mqtt://door@127.0.0.1:{broker.port}", "mqtt_password": PASSWORDS["door"]}
    site = SiteSettings.model_validate(settings | {"doors": {"a": {"camera": 0, **door}}})
    return broker_checks.check_broker(site)


def faults_in(findings):
    return " ".join(text for level, text in findings if level == "FIX")


def test_the_shipped_rules_pass_with_nothing_opened_unless_a_badge_is_retained(tmp_path):
    with (
        mosquitto(tmp_path) as broker,
        listening(broker) as lock,
        listening(broker, "reader") as reader,
    ):
        assert {level for level, _ in broker_findings(broker)} == {"ok"}
        (event,) = eventually(lambda: lock.events("a"))
        assert (event["open"], event["reason"]) == (False, "check")
        reader.badge("a", "1042", retain=True)
        assert "retained badge" in faults_in(broker_findings(broker))


@pytest.mark.parametrize(
    ("rule", "instead", "words"),
    [
        ("topic write gaussianface/+/event\n", "", "gaussianface/a/event"),
        ("topic write gaussianface/+/status\n", "", "gaussianface/a/status"),
        ("topic readwrite gaussianface/+/badge\n", "", "gaussianface/a/badge"),
        ("readwrite gaussianface/+/badge", "write gaussianface/+/badge", "gaussianface/a/badge"),
    ],
)
def test_a_rule_that_the_door_lacks_is_named(tmp_path, monkeypatch, rule, instead, words):
    monkeypatch.setattr(broker_checks, "BADGE_SECONDS", 0.1)
    monkeypatch.setattr(broker_checks, "ECHO_SECONDS", 0.5)
    with mosquitto(tmp_path, rules=RULES.replace(rule, instead)) as broker:
        assert words in faults_in(broker_findings(broker))


def test_a_door_that_may_only_read_badges_asks_for_a_real_one(tmp_path):
    rules = RULES.replace("readwrite gaussianface/+/badge", "read gaussianface/+/badge")
    with mosquitto(tmp_path, rules=rules) as broker, listening(broker, "reader") as reader:
        findings = broker_findings(broker)
        assert "Show a badge" in next(findings).text
        reader.badge("a", "1042")
        assert faults_in(findings) == ""


def test_a_broker_that_ignores_its_rules_needs_mending_or_signed_events(tmp_path):
    with mosquitto(tmp_path, rules=None) as broker:
        assert "access rules are off" in faults_in(broker_findings(broker))
        assert faults_in(broker_findings(broker, event_secret="0" * 32)) == ""


def test_a_face_that_is_small_dark_steep_or_missing(verifier):
    def advice(faces, **settings):
        settings = DoorSettings.model_validate({"camera": 0, **settings})
        return faults_in(camera_checks.judge_faces([*map(Head.of, faces)], len(ROOM), settings))

    def faces_in(picture):
        return verifier.detect(cv2.imencode(".png", picture)[1].tobytes())

    (face,) = faces_in(OWNER)
    steep = face.model_copy(update={"warnings": ["steep"]})
    assert advice([face, face, steep]) == ""
    assert "too steep" in advice([steep])
    assert "too small" in advice(faces_in(cv2.resize(OWNER, None, fx=0.4, fy=0.4)))
    assert "too dark" in advice(faces_in(OWNER // 6))
    assert "`near`" in advice([face], badge=False, near=0.8)
    assert "No face" in advice([])
