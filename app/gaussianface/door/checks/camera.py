"""Watch a camera as the door would, while the installer steps in front of it."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from gaussianface.client import Client
from gaussianface.door.camera.camera import NO_VIDEO, Camera
from gaussianface.door.camera.frames import Frame
from gaussianface.door.camera.stream import OPEN_SECONDS, READ_SECONDS
from gaussianface.door.checks.findings import Finding
from gaussianface.door.doorway import Doorway
from gaussianface.door.heads import Head
from gaussianface.door.scene.check import Cause, why_hidden
from gaussianface.door.scene.views import View
from gaussianface.door.settings import DoorSettings
from gaussianface.results.faces import SMALL_SIZE

WATCH_SECONDS, LOOK_SECONDS, LEAST_SECONDS, ENOUGH_FACES = 20, 0.2, 1.5, 10
LEAST_FPS = 5  # A brisk turn needs this many frames a second to show its path.
HALF_WIDTH_SHAPES = (0.85, 0.92)  # A recorder's "1080N" or "Lite" modes halve a view of 16:9.
NARROWEST_FACE = 0.7  # The distance between the eyes, over that from the eyes to the mouth.
ADVICE = {
    "small_face": f"The face is too small: it needs {SMALL_SIZE} pixels. Move the camera nearer, "
    "zoom in, or use its main stream.",
    "dark": "The face is too dark. Light it from the front, and keep windows out of the picture.",
    "overexposed": "The face is too bright. Lower the camera's exposure.",
    "blurred": "The face is blurred. Clean and focus the lens, or add light.",
    "turned_away": "The face is seen from the side. Put the camera where people look.",
    "steep": "The view is too steep. Put the camera at eye level.",
    "rotated": "The face is on its side. Rotate the picture in the camera's settings.",
    "cut_off": "The face is cut off by the picture's edge. Aim the camera at it.",
}
SCENE_ADVICE: dict[Cause, str] = {
    "room_unknown": "The scene check was not tried, since the room was never empty. Run this again "
    "from out of view, and step in after two seconds.",
    "room_hidden": "The room does not show round your head. Fix the camera firmly, and aim it so "
    "that the room shows above a head and beside it.",
    "screen_outline": "The scene check sees the outline of a screen round the face.",
    "poster": "A face on the wall is just where yours is. Move that picture.",
}


@dataclass
class _Seen:
    first: Frame
    last: Frame
    fps: float = 0
    changed: bool = False
    heads: list[Head] = field(default_factory=list)
    """Of the nearest person."""
    causes: list[Cause | None] = field(default_factory=list)


def check_camera(client: Client | None, settings: DoorSettings) -> Iterator[Finding]:
    """Without `client`, it checks the stream but no face."""
    with closing(Camera(settings)) as camera:
        camera.start()
        give_up, first = time.monotonic() + OPEN_SECONDS + READ_SECONDS, None
        while not (first or camera.problem or camera.ended) and time.monotonic() < give_up:
            first = camera.next_frame(LOOK_SECONDS)
        if not first:
            yield Finding("FIX", camera.problem or NO_VIDEO)
            return
        doorway = Doorway(client.detect, settings) if client else None
        seen = _watch(camera, first, doorway)
    yield from _judge_stream(seen, settings)
    if doorway:
        yield from judge_faces(seen.heads, min(first.pixels.shape[:2]), settings)
        if seen.heads and settings.checks_scene:
            yield from _judge_scene(seen, settings)


def _watch(camera: Camera, first: Frame, doorway: Doorway | None) -> _Seen:
    seen, frames_before = _Seen(first, first), camera.frames_read
    frame: Frame | None = first
    while frame and frame.breaks == first.breaks:
        seconds, seen.last = frame.time - first.time, frame
        if seconds:
            seen.fps = (camera.frames_read - frames_before) / seconds
            seen.changed |= not frame.repeated
        if doorway:
            doorway.room.learn(frame)
            doorway.look(frame)
            for person in doorway.people.in_view[:1]:
                seen.heads.append(person.head)
                seen.causes.append(why_hidden(doorway.room, frame, person.head))
        enough = not doorway or len(seen.heads) >= ENOUGH_FACES
        if seconds > (LEAST_SECONDS if enough else WATCH_SECONDS):
            break
        frame = camera.next_frame(after=frame.time + LOOK_SECONDS)
    return seen


def _judge_stream(seen: _Seen, settings: DoorSettings) -> Iterator[Finding]:
    if seen.last is seen.first:
        yield Finding("FIX", "Only one frame came. A door needs a stream, and not a snapshot.")
        return
    height, width = seen.first.pixels.shape[:2]
    yield Finding("ok", f"It sends {width} x {height} pixels, about {seen.fps:.0f} times a second.")
    if not seen.changed:
        yield Finding("FIX", "The picture is frozen: every frame is the same.")
    if round(seen.fps) < LEAST_FPS and settings.runs_challenges:
        yield Finding("FIX", f"To follow a turn, it must send {LEAST_FPS} frames a second or more.")
    proportions = [
        np.linalg.norm(each.landmarks[1] - each.landmarks[0]) / each.unit for each in seen.heads
    ]
    narrow = bool(proportions) and np.quantile(proportions, 0.75) < NARROWEST_FACE
    if narrow or (
        HALF_WIDTH_SHAPES[0] < width / height < HALF_WIDTH_SHAPES[1] and not settings.aspect
    ):
        advice = 'Set `aspect` to the true shape of the view, such as "16:9".'
        yield Finding("FIX", f"The picture looks squeezed from the sides. {advice}")


def judge_faces(heads: list[Head], shorter_side: int, settings: DoorSettings) -> list[Finding]:
    """What is wrong with most of these views of the nearest person."""
    if not heads:
        advice = "No face was seen. Run this again, and step in front of the camera."
        return [Finding("FIX", advice)]
    faults = [
        advice
        for code, advice in ADVICE.items()
        if sum(code in head.warnings for head in heads) > len(heads) / 2
    ]
    size = max(head.width for head in heads) / shorter_side
    if not settings.badge and size < settings.near:
        faults.append(f"The face is too small to start a visit. Set `near` below {size:.2f}.")
    width = statistics.median(head.width for head in heads)
    fine = Finding("ok", f"The face is clear, and {width:.0f} pixels wide.")
    return [Finding("FIX", text) for text in faults] or [fine]


def _judge_scene(seen: _Seen, settings: DoorSettings) -> Iterator[Finding]:
    if not (cause := statistics.mode(seen.causes)):
        yield Finding("ok", "The scene check sees the room round the head.")
    else:
        harmless = settings.can_prompt or cause == "room_unknown"
        yield Finding("note" if harmless else "FIX", SCENE_ADVICE[cause])
    if not cause and View.of(seen.first.pixels).is_bare:
        yield Finding(
            "note",
            "The wall is bare, so a screen that fills the picture could pass for it. Put something "
            "with edges in view, such as a sign or a doorway.",
        )
