import subprocess
import sys

import pytest

from gaussianface.door.settings import read_site
from gaussianface.errors import SettingsError
from photos import ROOT
from servers import run

DOOR = '[doors.lobby]\ncamera = "rtsp://127.0.0.1/stream"\n'
INSTALLING = "303132333435363738393a3b3c3d3e3f"
READER = DOOR + 'osdp.reader = "/dev/ttyUSB0"\n'
PLAIN = READER + "osdp.secure_channel = false\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "door.toml").write_bytes(text.encode(encoding))
        return read_site(tmp_path / "door.toml")

    return read


def test_a_door_takes_badges_and_runs_a_challenge_by_default(read):
    door = read(DOOR).doors["lobby"]
    assert (door.badge, door.liveness, door.checks_scene) == (True, "turn", True)
    assert (door.rate(None), door.rate(1e-3), door.rate(1e-5)) == (1e-4, 1e-4, 1e-5)


@pytest.mark.parametrize(
    "weaker", ["scene_check = false", 'liveness = "off"', 'liveness = "frame"']
)
def test_a_door_without_badges_is_weakened_only_in_as_many_words(read, weaker):
    with pytest.raises(SettingsError, match="allow_photos_and_videos"):
        read(f"{DOOR}badge = false\n{weaker}")
    assert read(f"{DOOR}badge = false\n{weaker}\nallow_photos_and_videos = true")


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read(DOOR.replace("\n", "\r\n"), "utf-8-sig") == read(DOOR)
    with pytest.raises(SettingsError, match="UTF-8"):
        read(DOOR, "utf-16")


def test_secrets_come_from_files_and_the_environment(read, tmp_path, monkeypatch):
    (tmp_path / "key").write_text("\ufeffgfk_hunter2\r\n")
    monkeypatch.setenv("WORD", "hunter2/#@")
    site = read(
        'mqtt = "mqtt://door@127.0.0.1"\nmqtt_password_env = "WORD"\n[doors.a]\nkey_file = "key"\n'
        'camera = "rtsp://me@127.0.0.1:554/a?b=1"\ncamera_password_env = "WORD"'
    )
    assert site.login == ("door", "hunter2/#@")
    assert site.doors["a"].key.get_secret_value() == "gfk_hunter2"
    assert site.doors["a"].source == "rtsp://me:hunter2%2F%23%40@127.0.0.1:554/a?b=1"
    assert "hunter2" not in repr(site)
    assert read(f'mqtt = "mqtt://a%40b:c%2Fd@127.0.0.1"\n{DOOR}').login == ("a@b", "c/d")


@pytest.mark.parametrize("text", ["A1" * 16 + "\r\n", "\ufeff0x" + "a1" * 16, "a1 " * 16])
def test_an_osdp_key_may_be_written_as_vendors_tools_show_it(read, tmp_path, text):
    (tmp_path / "key").write_text(text)
    door = read(READER + 'osdp.reader_key_file = "key"').doors["lobby"]
    assert (door.osdp.reader_line.key, door.when_down) == (b"\xa1" * 16, "deny")


def test_a_camera_may_be_a_device_or_a_file_beside_the_settings(read, tmp_path):
    (tmp_path / "clip.mp4").touch()
    site = read('doors.a.camera = 0\ndoors.b.camera = "1"\ndoors.c.camera = "clip.mp4"')
    assert [door.source for door in site.doors.values()] == [0, 1, tmp_path / "clip.mp4"]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("", "doors"),
        ("[doors.lobby]", "doors.lobby.camera"),
        ('[doors.lobby]\ncamra = "hunter2"', "doors.lobby.camra"),
        ('[doors."a/#"]\ncamera = 0', "doors"),
        ('doors.a.camera = "admin:hunter2@127.0.0.1/stream"', "doors.a.camera"),
        ('doors.a.camera = "rtsp://admin:hunter2#1@127.0.0.1/"', "doors.a.camera"),
        ('doors.a.camera = "rtsp://admin:12/hunter2@127.0.0.1/"', "doors.a.camera"),
        ('doors.a.camera = "ftp://admin:hunter2@127.0.0.1/"', "doors.a.camera"),
        ("doors.a.camera = true", "doors.a.camera"),
        (DOOR + 'badge = "no"', "doors.lobby.badge"),
        (DOOR + "liveness = false", "doors.lobby.liveness"),
        (DOOR + "fmr = nan", "doors.lobby.fmr"),
        (DOOR + "aspect = 1.78", "doors.lobby.aspect"),
        (DOOR + 'aspect = "16:0"', "doors.lobby.aspect"),
        (DOOR + 'event_secret = "hunter2"', "doors.lobby.event_secret"),
        (DOOR + 'camera_ca = "door.toml"', "doors.lobby.camera_ca"),
        (DOOR.replace("rtsp", "rtsps") + 'camera_ca = "door.toml"', "doors.lobby.camera_ca"),
        (DOOR + "near = 12", "doors.lobby.near"),
        (DOOR + 'key = "hunter2 é"', "doors.lobby.key"),
        (DOOR + 'key = "hunter2"\nkey_env = "PATH"', "doors.lobby.key_env"),
        (DOOR + 'key_env = "hunter2"', "doors.lobby.key_env"),
        (DOOR + 'key_file = "hunter2"', "doors.lobby.key_file"),
        (DOOR + 'camera_password = "hunter2"', "doors.lobby.camera_password"),
        (DOOR + 'mqtt = "mqtt://127.0.0.1"', "doors.lobby.mqtt"),
        (READER, "doors.lobby.osdp.reader_key"),
        (READER + 'osdp.reader_key = "hunter2"', "doors.lobby.osdp.reader_key"),
        (
            READER + f'osdp.reader_key = "{INSTALLING}"',
            "doors.lobby.osdp.reader_key",
        ),
        (
            READER + f'osdp.reader_key = "{"a1" * 16}"\nosdp.panel = "b"',
            "doors.lobby.osdp.panel_key",
        ),
        (PLAIN + 'osdp.panel = "/dev/ttyUSB0"', "doors.lobby.osdp.panel"),
        (PLAIN + "osdp.panel_address = 2", "doors.lobby.osdp.panel_address"),
        (PLAIN + "osdp.reader_address = 127", "doors.lobby.osdp.reader_address"),
        (PLAIN + "badge = false", "doors.lobby.badge"),
        (PLAIN + 'when_down = "badge"', "doors.lobby.when_down"),
        (DOOR + 'when_down = "badge"', "doors.lobby.when_down"),
        ('service = "localhost:8000"\n' + DOOR, "service"),
        ('mqtt = "tcp://door:hunter2@127.0.0.1"\n' + DOOR, "mqtt"),
        ('mqtt = "mqtt://127.0.0.1"\nmqtt_password = "hunter2"\n' + DOOR, "mqtt_password"),
        ('mqtt = "mqtt://127.0.0.1"\nmqtt_ca = "door.toml"\n' + DOOR, "mqtt_ca"),
        ('mqtt = "mqtts://127.0.0.1"\nmqtt_ca = "door.toml"\n' + DOOR, "mqtt_ca"),
        ('mqtt = "mqtts://127.0.0.1"\nmqtt_certificate = "none"\n' + DOOR, "mqtt_certificate"),
        ('discovery_prefix = "#"\n' + DOOR, "discovery_prefix"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(read, text, name):
    with pytest.raises(SettingsError) as refusal:
        read(text)
    assert refusal.value.field == name
    assert "hunter2" not in str(refusal.value)


def test_the_command_names_the_line_of_broken_toml(tmp_path):
    (tmp_path / "door.toml").write_text(DOOR + "key = hunter2")
    result = run("door", tmp_path / "door.toml")
    assert (result.returncode, "line 3" in result.stderr) == (2, True)
    assert "hunter2" not in result.stderr


def test_the_compose_files_settings_are_valid(monkeypatch):
    for name in ("CAMERA", "DOOR_KEY", "MQTT_PASSWORD"):
        monkeypatch.setenv(name, "0")
    monkeypatch.setenv("EVENT_SECRET", "0" * 64)
    assert read_site(ROOT / "deploy/door/door.toml").login == ("door", "0")


def test_the_door_loads_no_model_and_no_storage():
    program = (
        "import sys, gaussianface.door.running, gaussianface.door.checks.site; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"dlib", "fastapi", "onnxruntime", "scipy", "sqlalchemy", "osdp"} & set(loaded)
