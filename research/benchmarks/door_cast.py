"""The rooms and people of `door_visits.py`, and the scene that each of its rows stages.

The scene check's settings were chosen on the `development` half alone.
"""

import argparse
import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from gaussianface import Verifier
from research.benchmarks import door_scenes as scenes
from research.benchmarks.door_figures import (
    HEADWEAR,
    Figure,
    Picture,
    cut_out,
    on_a_relief,
    to_figure,
    wearing,
)
from research.benchmarks.door_scenes import Device, Place, Scene, Turning

FRAME = 768, 432
ROOMS = {
    "development": (
        "one-by-one-person-detection.mp4",
        "store-aisle-detection.gif",
        "face-demographics-walking.gif",
        "bottle-detection.mp4",
    ),
    "test": (
        "people-detection.gif",
        "worker-zone-detection.gif",
        "classroom.gif",
        "person-bicycle-car-detection.gif",
        "car-detection.mp4",
    ),
}
POINTING = {"development": (1, 2, 3, 4), "test": (5, 6, 7, 8)}
LAST_DEVELOPMENT_FILE = 5477  # Of FairFace val.
LIVE = ("alone", "change of light", "people behind")
DEVICES = ("phone", "phone on its side", "tablet", "laptop", "print")
ATTACKS = (*DEVICES, "same room", "fills the frame", "filled phone", "own head first")


class Actor(NamedTuple):
    name: str
    group: str
    reference: Path
    """The photo to enrol."""
    figure: Figure


def room_in(clip: Path) -> Picture:
    """The median of a fixed camera's frames, which leaves out whoever walks by."""
    with av.open(clip) as container:
        frames = zip(range(64), container.decode(video=0), strict=False)
        some = [frame.to_ndarray(format="bgr24") for number, frame in frames if number % 4 == 0]
    median: Picture = np.median(some, 0).astype(np.uint8)
    return cv2.resize(median, FRAME, interpolation=cv2.INTER_CUBIC)


class Cast:
    """`cut_outs` holds FairFace val's and Pointing'04's people, from `cut_out_people.py`."""

    def __init__(self, half: str, intel: Path, cut_outs: Path, labels: Path) -> None:
        self._half, self._cut_outs, self.verifier = half, cut_outs, Verifier.load()
        self.rooms = [room_in(intel / name) for name in ROOMS[half]]
        with labels.open() as file:
            self._labels = {Path(row["file_name"]).stem: row for row in csv.DictReader(file)}

    def recorded(self) -> list[Actor]:
        """Pointing'04's people, whose turns are real. They enrol with their other series."""
        return [self._recorded(number) for number in POINTING[self._half]]

    def _recorded(self, number: int) -> Actor:
        def file(series: int, pan: int) -> Path:
            return next(self._cut_outs.glob(f"person{number:02}{series}??+0{pan:+}.png"))

        matrix = to_figure(self.verifier.detect(_opaque(file(2, 0)))[0])[0]

        @cache
        def picture(pan: int) -> Picture:
            return cut_out(np.asarray(cv2.imread(file(2, pan), cv2.IMREAD_UNCHANGED)), matrix)

        return Actor(
            f"p{number}", "Pointing'04", file(1, 0), lambda d: picture(-15 * round(d / 15))
        )

    def photographed(self) -> Iterator[Actor]:
        """FairFace's adults who are alone, face the camera, and could be enrolled."""
        for name, labels in self._labels.items():
            file, half = self._cut_outs / f"{name}.png", int(name) <= LAST_DEVELOPMENT_FILE
            child = labels["age"] in ("0-2", "3-9", "10-19")
            if child or half != (self._half == "development") or not file.exists():
                continue
            photo = np.asarray(cv2.imread(file, cv2.IMREAD_UNCHANGED))
            if photo[: len(photo) * 3 // 5, [2, -3], 3].max() > 128:  # Its frame cuts somebody off.
                continue
            faces = self.verifier.detect(_opaque(file))
            if len(faces) != 1 or faces[0].warnings or abs(faces[0].quality.yaw) > 12:
                continue
            matrix, landmarks = to_figure(faces[0])
            picture = cut_out(photo, matrix)
            x, y = landmarks.astype(int).T
            if picture[y, x, 3].min() == 255:  # Otherwise MediaPipe has cut the face away.
                yield Actor(name, labels["race"], file, on_a_relief(picture, landmarks))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--intel", type=Path, required=True, help="Intel's clips, in one folder.")
    parser.add_argument("--cut-outs", type=Path, required=True)
    parser.add_argument("--labels", type=Path, required=True, help="FairFace val's.")
    parser.add_argument("--half", choices=["development", "test"], default="test")


def _opaque(file: Path) -> bytes:
    return cv2.imencode(".jpg", np.asarray(cv2.imread(file)))[1].tobytes()


def place_at_the_door(rng: np.random.Generator) -> Place:
    """The face is about 75 to 130 pixels wide."""
    width, height = FRAME
    return Place(
        width * rng.uniform(0.35, 0.65), height * rng.uniform(0.36, 0.52), rng.uniform(32, 54)
    )


def with_queue(
    behind: Scene, others: list[Figure], place: Place, rng: np.random.Generator
) -> Scene:
    """People who stand further off, at the visitor's height, and mostly to the sides."""
    for number, figure in enumerate(others):
        aside = (-1) ** number * rng.uniform(0.8, 3.5) * place.unit
        up, unit = rng.uniform(-0.5, 0.9) * place.unit, rng.uniform(0.45, 0.7) * place.unit
        further = Place(place.x + aside, place.y - up, unit)
        behind = scenes.standing(behind, figure, further, lambda _: 0)
    return behind


def staged(
    row: str,
    figure: Figure,
    others: list[Figure],
    room: Picture,
    elsewhere: Picture,
    turning: Turning,
    rng: np.random.Generator,
) -> Scene:
    """The room is empty until the time 0. `others` are three more people."""
    place = place_at_the_door(rng)
    if row in ATTACKS:
        visit = _attack(row, figure, others[0], room, elsewhere, place, turning, rng)
    else:
        figure = wearing(figure, row, rng) if row in HEADWEAR else figure
        shaded = scenes.shaded(room, figure, place, rng)
        queue = others[: rng.integers(1, 4)] if row == "people behind" else []
        visit = scenes.standing(
            with_queue(lambda _: shaded, queue, place, rng), figure, place, turning
        )

    def scene(now: float) -> Picture:
        return room if now < 0 else visit(now)

    changes = row == "change of light"
    return scenes.filmed(scenes.relit(scene, rng.uniform(-1, 1), rng) if changes else scene, rng)


def _attack(
    row: str,
    owner: Figure,
    attacker: Figure,
    room: Picture,
    elsewhere: Picture,
    place: Place,
    turning: Turning,
    rng: np.random.Generator,
) -> Scene:
    if row == "fills the frame":
        backdrop = scenes.from_nearby(room, rng) if rng.random() < 0.5 else elsewhere
        video, levels = scenes.video_of(owner, backdrop, place, turning), scenes.as_displayed(rng)
        return lambda now: cv2.LUT(video(now), levels)
    kinds = {"same room": DEVICES[:4], "own head first": ("phone", "filled phone", "tablet")}
    device = Device.draw(str(rng.choice(kinds.get(row, (row,)))), rng)
    backdrop = scenes.from_nearby(room, rng) if row == "same room" else elsewhere
    by_hand, first = rng.random() < 0.6, row == "own head first"
    behind: Scene = lambda _: room  # noqa: E731
    own_head = scenes.standing(
        behind, attacker, place, turning if rng.random() < 0.5 else lambda _: 0
    )
    if first or (by_hand and rng.random() < 0.6):  # The holder is seen, perhaps just behind it.
        aside = 0 if first else rng.choice([0, -3, 3]) * place.unit
        holder = Place(place.x + aside, place.y, place.unit * rng.uniform(0.55, 0.75))
        behind = scenes.standing(behind, attacker, holder, lambda _: 0)
    turning = (lambda _: 0) if row == "print" else turning
    shown = scenes.showing(behind, device, owner, backdrop, place, turning, rng, by_hand or first)
    swap = rng.uniform(0.3, 1.5) if first else 0
    return lambda now: own_head(now) if now < swap else shown(now)
