"""Run `gaussianface door`, and stage the pictures that its camera sees. They are in BGR."""

import json
import subprocess
import time
from contextlib import contextmanager
from functools import cache

import cv2
import numpy as np

from gaussianface import Verifier
from photos import TWO
from research.benchmarks import door_scenes
from research.benchmarks.door_figures import with_drawn_body
from research.benchmarks.door_scenes import Device, Place, drawn_room, pasted
from servers import COMMAND, PATIENCE, environment

ROOM = drawn_room(480, 320)
MIDDLE, LEFT, RIGHT = (Place(x, 140, 36) for x in (240, 150, 340))
BEHIND = Place(370, 120, 18)
TABLET = Device(width=6, height=7, above=3, border=0.3, colour=20)
FULL_TURN, DEGREES_A_SECOND = 42, 50
# A slow machine can end any visit in one of these ways. The person then tries again.
SLOW_MACHINE = {"camera_down", "camera_frozen", "service_down", "too_late", "no_face", "timed_out"}


@cache
def _verifier():
    return Verifier.load(liveness_model=None)


@cache
def figure(photo=TWO):
    return with_drawn_body(cv2.imread(photo), _verifier().detect(photo)[0])


def sweeping(seconds):
    """The turn of a head that faces the camera for half a second, and then looks both ways."""
    return FULL_TURN * np.sin(2 * max(seconds - 0.5, 0))


def person(photo=TWO, degrees=0, place=MIDDLE, behind=ROOM):
    return pasted(behind, figure(photo)(degrees), place)


def video(turning=sweeping, device=TABLET, backdrop=None, by_hand=False, behind=ROOM):
    """A scene in which a device plays a video of the person in TWO."""
    backdrop = np.full_like(ROOM, 140) if backdrop is None else backdrop
    rng = np.random.default_rng(0)
    return door_scenes.showing(
        lambda _: behind, device, figure(), backdrop, MIDDLE, turning, rng, by_hand
    )


def nobody():
    return ROOM


class Visitor:
    """A live scene in which a head turns to and fro while `wish` returns `sweep`."""

    def __init__(self, wish, photo=TWO, on_a_tablet=False):
        self.wish, self._degrees, self._side, self._moved = wish, 0.0, 1, time.monotonic()
        shown = video(lambda degrees: degrees) if on_a_tablet else lambda d: person(photo, d)
        self._pictures = {pose: shown(pose) for pose in range(-FULL_TURN, FULL_TURN + 1, 6)}

    def __call__(self):
        if abs(self._degrees) == FULL_TURN:
            self._side = -1 if self._degrees > 0 else 1
        wish, now = self.wish(), time.monotonic()
        goal = self._side * FULL_TURN if wish == "sweep" else 0
        step, self._moved = DEGREES_A_SECOND * min(now - self._moved, 0.25), now
        self._degrees = max(self._degrees - step, min(goal, self._degrees + step))
        return self._pictures[6 * round(self._degrees / 6)]


def _dotted(table):
    for name, value in table.items():
        if isinstance(value, dict):
            yield from (f"{name}.{line}" for line in _dotted(value))
        else:
            yield f"{name} = {json.dumps(value)}"


def write_settings(folder, doors, **site):
    folder.mkdir(exist_ok=True)
    (folder / "door.toml").write_text("\n".join(_dotted(site | {"doors": doors})))
    return folder / "door.toml"


class RunningDoors:
    def __init__(self, process, folder):
        self.process, self.output, self.log = process, folder / "output", folder / "log"

    def events(self):
        """Those on standard output."""
        return [json.loads(line) for line in self.output.read_text().split("\n")[:-1]]

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def have_seen_the_room(self, doors=1):
        return self.log.read_text().count("seen the room empty") >= doors

    def type(self, line):
        self.process.stdin.write(f"{line}\n".encode())


@contextmanager
def running_doors(file):
    with (
        (file.parent / "output").open("w") as output,
        (file.parent / "log").open("w") as log,
        subprocess.Popen(
            [*COMMAND, "door", file],
            **{"stdin": subprocess.PIPE, "stdout": output, "stderr": log, "bufsize": 0},
            env=environment(),
            cwd=file.parent,
        ) as process,
    ):
        try:
            yield RunningDoors(process, file.parent)
        finally:
            process.terminate()
            assert process.wait(PATIENCE) == 0, (file.parent / "log").read_text()
