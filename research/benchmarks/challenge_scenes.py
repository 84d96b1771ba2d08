"""Frames of 640 x 480 from Pointing'04, and a head that moves by the clock."""

import re
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging.decode import decode
from gaussianface.training.data.drawing import clipped

LEVEL_HEAD = re.compile(r"person(\d\d)([12])\d\d\+0([+-]\d+)")
SIZE, STEP, MOST_DEGREES = (640, 480), 15, 60
SIDES = {"turn_left": 1, "turn_right": -1}
HEAD_COLUMNS = np.s_[:, 74:254]  # Of a picture of 384 x 288. The average nose is in their middle.

Pictures: TypeAlias = dict[int, Pixels]
"""By degrees to the person's own left."""
Scene: TypeAlias = Callable[[Pictures, Pictures], Pictures]
"""From the pictures of a person, and of somebody else."""


def heads_in(folder: Path) -> dict[tuple[str, str], Pictures]:
    """By person and series."""
    heads: dict[tuple[str, str], Pictures] = {}
    for path in sorted(folder.rglob("person*.jpg")):
        if (found := LEVEL_HEAD.match(path.name)) and abs(int(found[3])) <= MOST_DEGREES:
            heads.setdefault((found[1], found[2]), {})[-int(found[3])] = decode(path)
    return heads


def jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def alone(own: Pictures, other: Pictures) -> Pictures:
    return {degrees: clipped(cv2.resize(each, SIZE)) for degrees, each in own.items()}


def beside_an_onlooker(times_larger: float) -> Scene:
    """The person is a little left of the middle, and the onlooker is behind them to the right."""

    def place(frame: Pixels, picture: Pixels, x: float, scale: float) -> Pixels:
        head = picture[HEAD_COLUMNS]
        corner = np.array(SIZE) * (x, 0.5) - scale * np.array(head.shape[1::-1]) / 2
        matrix = np.column_stack([scale * np.eye(2), corner])
        return clipped(
            cv2.warpAffine(head, matrix, SIZE, frame.copy(), borderMode=cv2.BORDER_TRANSPARENT)
        )

    def scene(own: Pictures, other: Pictures) -> Pictures:
        room = place(np.full((*SIZE[::-1], 3), 170, np.uint8), other[0], 0.8, 1.1 * times_larger)
        return {degrees: place(room, each, 0.38, 1.1) for degrees, each in own.items()}

    return scene


def at_night(own: Pictures, other: Pictures) -> Pictures:
    """Grey, dim and grainy. A turned head is smeared, and trails the pose before it."""
    rng, lit = np.random.default_rng(0), {d: each.mean(2) for d, each in alone(own, other).items()}

    def picture(degrees: int) -> Pixels:
        trailed = 0.7 * lit[degrees] + 0.3 * lit[degrees - STEP * np.sign(degrees)]
        dim = 0.35 * cv2.blur(trailed, (11 if degrees else 3, 1)) + rng.normal(0, 5, SIZE[::-1])
        return clipped(np.dstack([dim] * 3))

    return {degrees: picture(degrees) for degrees in lit}


class Mover(NamedTuple):
    reaction: float
    """Seconds."""
    speed: float
    """Degrees a second."""
    reach: float

    @classmethod
    def drawn(cls, slow: bool, rng: Random) -> "Mover":
        reaction, speed = ((0.9, 1.3), (35, 60)) if slow else ((0.25, 0.5), (110, 170))
        return cls(rng.uniform(*reaction), rng.uniform(*speed), rng.uniform(30, 48))


class MovingHead:
    """Turns as the last prompt asked, whether or not a frame is taken meanwhile."""

    def __init__(self, mover: Mover) -> None:
        self._mover, self._degrees, self._time = mover, 0.0, 0.0
        self._goals: list[tuple[float, float]] = [(0, 0)]  # From when on, and where to.

    def hear(self, now: float, prompt: str | None) -> None:
        if (goal := SIDES.get(prompt or "", 0) * self._mover.reach) != self._goals[-1][1]:
            self._goals.append((now + self._mover.reaction, goal))

    def degrees(self, now: float) -> int:
        """Those of the nearest picture."""
        ends = [start for start, _ in self._goals[1:]] + [now]
        for (start, goal), end in zip(self._goals, ends, strict=True):
            step = self._mover.speed * max(0, min(end, now) - max(start, self._time))
            self._degrees += max(-step, min(goal - self._degrees, step))
        self._time = now
        return STEP * round(self._degrees / STEP)
