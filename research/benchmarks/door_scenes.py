"""What a fixed camera sees at a door: visitors, screens and prints, and changes of light.

A scene is a function of the time in seconds, and gives a picture in BGR.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from research.benchmarks.door_figures import EYES, UNIT, Figure, Picture

Scene: TypeAlias = Callable[[float], Picture]
Turning: TypeAlias = Callable[[float], float]
"""Gives a head's turn in degrees at a time."""
SKIN = (110, 135, 185)
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class Place(NamedTuple):
    """Where a face is in the frame, in pixels."""

    x: float
    y: float
    unit: float
    """From the eyes to the mouth."""
    roll: float = 0

    def swaying(self, seconds: float, by: float = 1) -> "Place":
        return Place(
            self.x + by * 0.12 * self.unit * math.sin(1.9 * seconds),
            self.y + by * 0.05 * self.unit * math.sin(2.7 * seconds),
            self.unit,
            self.roll + by * 1.5 * math.sin(1.3 * seconds),
        )


def drawn_room(width: int, height: int) -> Picture:
    """A wall with a door, a window and a sign, for where no photo of a room may be shipped."""
    shade = np.linspace(0.85, 1.05, width)[None, :, None] * np.ones((height, 1, 1))
    room = np.asarray(shade * (185, 200, 205), np.uint8)
    for corners, colour in (
        ((0, 0.82, 1, 1), (70, 95, 120)),
        ((0.05, 0.15, 0.24, 0.82), (60, 90, 135)),
        ((0.09, 0.22, 0.2, 0.45), (215, 200, 170)),
        ((0.74, 0.14, 0.96, 0.55), (90, 90, 90)),
        ((0.755, 0.16, 0.845, 0.53), (235, 215, 180)),
        ((0.855, 0.16, 0.945, 0.53), (235, 215, 180)),
        ((0.42, 0.04, 0.58, 0.12), (70, 140, 40)),
    ):
        left, top, right, bottom = (np.array(corners) * (width, height, width, height)).astype(int)
        room[top:bottom, left:right] = colour
    return cv2.GaussianBlur(room, (3, 3), 0)


def looking_both_ways(rng: np.random.Generator) -> Turning:
    """Faces the camera for a moment, looks to each side, and after a pause does so again."""
    delay, speed, reach = rng.uniform(0.4, 1), rng.uniform(60, 140), rng.uniform(30, 45)
    side, hold = rng.choice([-1, 1]), rng.uniform(0.1, 0.4)
    times = np.cumsum([0, delay, reach / speed, hold, 2 * reach / speed, hold, reach / speed, 0.5])
    turns = side * reach * np.array([0, 0, 1, 1, -1, -1, 0, 0])
    return lambda seconds: float(np.interp(max(seconds, 0) % times[-1], times, turns))


def pasted(frame: Picture, picture: Picture, place: Place, eyes: Picture = EYES) -> Picture:
    """The frame with a picture in BGRA on it, whose last row is repeated down to the floor."""
    matrix = cv2.getRotationMatrix2D(eyes.tolist(), place.roll, place.unit / UNIT)
    matrix[:, 2] += np.array([place.x, place.y]) - eyes
    corners = cv2.transform((CORNERS[None] * picture.shape[1::-1]).astype(np.int32), matrix)
    left, top = np.maximum(corners[0].min(0), 0)
    part = (frame := frame.copy())[top:, left : max(left, corners[0, :, 0].max())]
    if part.size:
        matrix[:, 2] -= left, top
        moved = cv2.warpAffine(picture, matrix, part.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        alpha, colours = moved[..., 3] / np.float32(255), cv2.cvtColor(moved, cv2.COLOR_BGRA2BGR)
        part[:] = cv2.blendLinear(colours, part, alpha, 1 - alpha)
    return frame


def standing(behind: Scene, figure: Figure, place: Place, turning: Turning) -> Scene:
    return lambda now: pasted(behind(now), figure(turning(now)), place.swaying(now))


def shaded(room: Picture, figure: Figure, place: Place, rng: np.random.Generator) -> Picture:
    """The room with the soft shadow of somebody who stands there."""
    shadow = figure(0) * np.array([0, 0, 0, 1], np.uint8)
    aside = place._replace(x=place.x + rng.uniform(-1.5, 1.5) * place.unit)
    light = cv2.resize(pasted(np.full_like(room, 255), shadow, aside), None, fx=0.125, fy=0.125)
    light = cv2.GaussianBlur(light.astype(np.float32) / 255, (0, 0), place.unit / 20)
    depth = rng.uniform(0, 0.3)
    return np.asarray(room * (1 - depth + depth * cv2.resize(light, room.shape[1::-1])), np.uint8)


class Device(NamedTuple):
    """A screen or a print. Lengths are in eye-to-mouth distances of the face that it shows."""

    width: float
    height: float
    above: float
    """From the eyes to its top."""
    border: float
    colour: int

    @classmethod
    def draw(cls, kind: str, rng: np.random.Generator) -> "Device":
        widths, shapes, borders = {
            "phone": ((3.2, 5), (2.1,), (0.06, 0.2)),
            "filled phone": ((2.3, 3), (2.1,), (0.04, 0.12)),
            "phone on its side": ((8, 11), (0.48,), (0.06, 0.2)),
            "tablet": ((5, 9), (0.75, 1.33), (0.15, 0.45)),
            "laptop": ((8, 13), (0.62,), (0.15, 0.5)),
            "print": ((3.2, 6), (1.4,), (0, 0.2)),
        }[kind]
        width = rng.uniform(*widths)
        height = width * rng.choice(shapes)
        colour = 235 if kind == "print" else rng.choice([15, 25, 40, 170, 230])
        return cls(width, height, height * rng.uniform(0.35, 0.48), rng.uniform(*borders), colour)


def video_of(figure: Figure, backdrop: Picture, place: Place, turning: Turning) -> Scene:
    return standing(lambda _: backdrop, figure, place, turning)


def as_displayed(rng: np.random.Generator) -> Picture:
    """A table of levels for a screen's colours. One screen in four shows them exactly."""
    wrong = float(rng.random() > 0.25)
    gain = np.exp(wrong * (rng.uniform(-0.25, 0.2) + rng.normal(0, 0.04, 3)))
    levels = (np.arange(256)[:, None] / 255) ** math.exp(wrong * rng.uniform(-0.2, 0.2))
    return np.asarray(np.clip(255 * gain * levels, 0, 255), np.uint8)[None]


def showing(
    behind: Scene,
    device: Device,
    figure: Figure,
    backdrop: Picture,
    place: Place,
    turning: Turning,
    rng: np.random.Generator,
    by_hand: bool,
) -> Scene:
    """A device that shows the figure before `backdrop`. It is held by hand, or is on a stand."""
    width, height, above, border = (round(UNIT * each) for each in device[:4])
    middle = Place(width / 2 + rng.uniform(-0.06, 0.06) * width, above, UNIT)
    video = video_of(figure, cv2.resize(backdrop, (width, height)), middle, turning)
    edge, levels = border + 2 * UNIT, as_displayed(rng)
    right, bottom = edge + width, edge + height
    case = np.zeros((bottom + edge, right + edge, 4), np.uint8)
    fingers, solid = case.copy(), (*[int(device.colour)] * 3, 255)
    if by_hand:
        for x in rng.permutation([edge - border, right + border])[: rng.integers(1, 3)]:
            y = edge + height * rng.uniform(0.45, 0.75)
            for number in range(4):
                tip = (float(x), y + 0.45 * UNIT * number), (0.9 * UNIT, 0.42 * UNIT), 10
                cv2.ellipse(fingers, tip, (*SKIN, 255), -1)
            wrist = int(x + np.sign(x - edge - 1) * 0.4 * UNIT), int(y + UNIT)
            cv2.line(case, wrist, (wrist[0], len(case)), (*SKIN, 255), UNIT)
    else:
        foot = edge + width // 2
        cv2.line(case, (foot, bottom), (foot, len(case)), (30, 30, 30, 255), UNIT // 3)
    cv2.rectangle(case, (edge, edge), (right - 1, bottom - 1), solid, max(1, 2 * border))
    corners = CORNERS * case.shape[1::-1]
    leaning = corners + rng.normal(0, 0.015, (4, 2)) * case.shape[1::-1]
    slant = cv2.getPerspectiveTransform(corners.astype(np.float32), leaning.astype(np.float32))
    place = place._replace(roll=rng.normal(0, 6 if by_hand else 1.5))

    def scene(now: float) -> Picture:
        picture: Picture = case.copy()
        shown = cv2.cvtColor(cv2.LUT(video(now), levels), cv2.COLOR_BGR2BGRA)
        picture[edge:bottom, edge:right] = shown
        cv2.copyTo(fingers, fingers[..., 3], picture)
        picture = cv2.warpPerspective(
            picture, slant, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )
        eyes = np.array([edge + middle.x, edge + above])
        return pasted(behind(now), picture, place.swaying(now, by_hand), eyes)

    return scene


def from_nearby(room: Picture, rng: np.random.Generator) -> Picture:
    """The room as another camera sees it from near the door's: a little closer, and askew."""
    height, width = room.shape[:2]
    centre = width * rng.uniform(0.3, 0.7), height * rng.uniform(0.3, 0.7)
    matrix = cv2.getRotationMatrix2D(centre, rng.normal(0, 2), rng.uniform(1.05, 1.4))
    return cv2.warpAffine(room, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def relit(scene: Scene, at: float, rng: np.random.Generator) -> Scene:
    """From the time `at`, a lamp or a cloud changes the light's level, colour and direction."""
    height, width = scene(at).shape[:2]
    uneven = cv2.resize(rng.normal(0, 0.2, (2, 3)), (width, height))[..., None]
    level = rng.uniform(-0.6, 0.3) + rng.uniform(-0.15, 0.15) * np.array([1, 0, -1])
    gain = np.exp(level + uneven).astype(np.float32)
    return lambda now: scene(now) if now < at else cv2.multiply(scene(now), gain, dtype=cv2.CV_8U)


def filmed(scene: Scene, rng: np.random.Generator) -> Scene:
    """Through a camera that trembles a little, and has noise and JPEG's blocks."""
    shape = scene(0).shape
    noise = rng.standard_normal((shape[0] + 64, *shape[1:]), np.float32) * rng.uniform(1.5, 4)
    noise, quality = noise.round().astype(np.int8), int(rng.integers(60, 90))

    def frame(now: float) -> Picture:
        tremble = np.column_stack([np.eye(2), rng.normal(0, 0.2, 2)])
        seen = cv2.warpAffine(scene(now), tremble, shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        seen = cv2.add(seen, noise[rng.integers(64) :][: shape[0]], dtype=cv2.CV_8U)
        jpeg = cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    return frame
