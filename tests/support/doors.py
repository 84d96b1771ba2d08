"""Run `gaussianface door`, and stage the pictures that its camera sees."""

import io
import json
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from PIL import Image

from heads import FULL_TURN, HEIGHT, WIDTH, head_frame
from photos import ONE
from servers import COMMAND, PATIENCE, environment

SIZE = 480, 320
POSE_DEGREES, DEGREES_A_SECOND = 7, 45
# A slow machine can end any visit in one of these ways. The person then tries again.
SLOW_MACHINE = {"camera_down", "camera_frozen", "service_down", "too_late", "no_face", "timed_out"}


def staged(near=None, far=None):
    """The doorway, in RGB, with the portraits in these files."""
    canvas = Image.new("RGB", SIZE, "grey")
    for path, scale, (x, y) in ((far, 0.7, (390, 100)), (near, 1.4, (130, 170))):
        if path:
            portrait = Image.open(path)  # In each sample the face is about 95 pixels wide.
            width, height = round(scale * portrait.width), round(scale * portrait.height)
            canvas.paste(portrait.resize((width, height)), (x - width // 2, y - height // 2))
    return np.asarray(canvas)


class Visitor:
    """A scene in which a head, or a print, turns to and fro while `wish` returns `sweep`."""

    def __init__(self, wish, photo=ONE, frame=head_frame):
        self.wish, self._degrees, self._side, self._moved = wish, 0.0, 1, time.monotonic()
        poses = range(-FULL_TURN, FULL_TURN + 1, POSE_DEGREES)
        self._pictures = {pose: pixels_of(frame(pose, photo)) for pose in poses}

    def __call__(self):
        if abs(self._degrees) == FULL_TURN:
            self._side = -1 if self._degrees > 0 else 1
        wish, now = self.wish(), time.monotonic()
        goal = self._side * FULL_TURN if wish == "sweep" else 0
        step, self._moved = DEGREES_A_SECOND * min(now - self._moved, 0.25), now
        self._degrees = max(self._degrees - step, min(goal, self._degrees + step))
        return self._pictures[POSE_DEGREES * round(self._degrees / POSE_DEGREES)]


def nobody():
    return np.full((HEIGHT, WIDTH, 3), 128, np.uint8)


def pixels_of(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"))


def write_settings(folder, doors, **site):
    folder.mkdir(exist_ok=True)
    lines = [f"{name} = {json.dumps(value)}" for name, value in site.items()]
    for door, settings in doors.items():
        lines += [f"doors.{door}.{name} = {json.dumps(value)}" for name, value in settings.items()]
    (folder / "door.toml").write_text("\n".join(lines))
    return folder / "door.toml"


class RunningDoors:
    def __init__(self, process, folder):
        self.process, self.output, self.log = process, folder / "output", folder / "log"

    def events(self):
        """Those on standard output."""
        return [json.loads(line) for line in self.output.read_text().split("\n")[:-1]]

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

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
