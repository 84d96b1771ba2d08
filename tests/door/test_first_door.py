"""The command with no broker: events on standard output, and badges from standard input."""

import json
import subprocess
import sys
import time

from cameras import mjpeg
from doors import SLOW_MACHINE, nobody, person, running_doors, write_settings
from photos import ROOT
from servers import environment, eventually, run, serving


def test_the_readmes_first_door_opens_for_the_clip(tmp_path):
    section = (ROOT / "README.md").read_text("utf-8").partition("## A first door")[2]
    enrol, door = (line for line in section.split("```")[1].splitlines()[1:] if line[0] != "#")
    with serving(tmp_path) as server:
        enrol = enrol.replace("localhost:8000", server.url) + " --fail --silent --noproxy '*'"
        subprocess.run(enrol, shell=True, cwd=ROOT, check=True)
        (tmp_path / "samples").mkdir()
        (tmp_path / "samples/visit.mp4").symlink_to(ROOT / "samples/visit.mp4")
        settings = (ROOT / "samples/door.toml").read_text()
        (tmp_path / "samples/door.toml").write_text(f'service = "{server.url}"\n{settings}')
        door = door.replace(".venv/bin/gaussianface", f"{sys.executable} -m gaussianface")
        for _ in range(5):
            printed = subprocess.check_output(door, shell=True, cwd=tmp_path, env=environment())
            events = [*map(json.loads, printed.splitlines())]
            if events := [event for event in events if event["reason"] not in SLOW_MACHINE]:
                break
    assert [(event["open"], event["subject_id"]) for event in events] == [(True, "1042")]


def test_a_typed_badge_opens_a_door_with_an_mjpeg_camera(service, tmp_path):
    picture = person()
    with mjpeg(nobody) as camera:
        door = {"camera": camera.url, "key": "front-key", "liveness": "off"}
        with running_doors(write_settings(tmp_path, {"a": door}, service=service.url)) as doors:
            eventually(doors.have_seen_the_room)
            camera.scene = lambda: picture

            def opened():
                doors.type("1042")
                time.sleep(2)  # Longer than a refused badge rests.
                return any(event["open"] for event in doors.events())

            eventually(opened)
            assert doors.events()[-1]["subject_id"] == "1042"


def test_a_file_that_is_no_video_is_named(service, tmp_path):
    door = {"camera": "door.toml", "key": "front-key", "badge": False}
    result = run("door", write_settings(tmp_path, {"a": door}, service=service.url))
    assert (result.returncode, "doors.a.camera" in result.stderr) == (2, True)
