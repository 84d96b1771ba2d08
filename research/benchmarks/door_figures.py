"""People who can be placed before a door's camera, and hair and headwear to draw on them.

A figure is a picture in BGRA. Its eyes are at `EYES`, and `UNIT` pixels above its mouth.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from gaussianface.results import Face
from research.networks.pose.relief import Relief

Picture: TypeAlias = NDArray[Any]
Figure: TypeAlias = Callable[[float], Picture]
"""Gives the picture for a turn in degrees, which is positive to the person's own left."""

UNIT, SIZE, EYES = 48, (528, 528), np.array([264, 192])
POSE_DEGREES = 6
RELIEF = Relief(nose_depth=0.85, nose_half_width=0.3, nose_half_height=0.35)
"""With so large a nose, the pose network reads about the same turn as on a real head."""
HEADWEAR = ("large hair", "long hair", "hood", "hat", "turban", "headscarf")


def to_figure(face: Face) -> tuple[Picture, Picture]:
    """The 2 x 3 transform from a photo to a figure, and the face's landmarks there."""
    points = np.array([*face.landmarks.model_dump().values()])
    eyes = points[:2].mean(0)
    scale = UNIT / np.linalg.norm(points[3:].mean(0) - eyes)
    shift = EYES - scale * eyes
    return np.column_stack([scale * np.eye(2), shift]), scale * points + shift


def cut_out(photo: Picture, matrix: Picture) -> Picture:
    """The colours at the foot of a photo in BGRA are repeated, so that the body goes on down."""
    photo = photo[:-4]  # Pointing'04's last rows are black.
    foot = np.repeat(cv2.GaussianBlur(photo[-1:], (0, 0), 8), 2 * len(photo), 0)
    return cv2.warpAffine(np.vstack([photo, foot]), matrix, SIZE)


def on_a_relief(picture: Picture, landmarks: Picture) -> Figure:
    """One frontal picture, turned as a perfect mask would be. The shoulders stay as they are."""
    head = np.clip((EYES[1] + 2.4 * UNIT - np.arange(SIZE[1])) / (0.8 * UNIT), 0, 1)
    weights = np.repeat(head[:, None], SIZE[0], 1).astype(np.float32)

    @cache
    def turned(step: int) -> Picture:
        view = RELIEF.rotated(picture, landmarks, step * POSE_DEGREES, sideways=True)[0]
        return cv2.blendLinear(view, picture, weights, 1 - weights)

    return lambda degrees: turned(round(degrees / POSE_DEGREES))


def oval(x: float, y: float, half_width: float, half_height: float) -> Picture:
    """A mask from 0 to 1. Lengths are in units, from the eyes."""
    mask = np.zeros(SIZE[::-1], np.uint8)
    centre, axes = EYES + UNIT * np.array([x, y]), UNIT * np.array([half_width, half_height])
    cv2.ellipse(mask, (centre.tolist(), (2 * axes).tolist(), 0), [255], -1, cv2.LINE_AA)
    return mask.astype(np.float32) / 255


def painted(picture: Picture, mask: Picture, colour: Picture) -> Picture:
    paint = np.empty_like(picture)
    paint[..., :3], paint[..., 3] = np.clip(colour, 0, 255), 255
    return cv2.blendLinear(paint, picture, mask, 1 - mask)


def wearing(figure: Figure, kind: str, rng: np.random.Generator) -> Figure:
    """The figure with one of `HEADWEAR`, in a size and a colour of its own."""
    size, face = rng.uniform(0.9, 1.15), oval(0, 0.5, 1.15, 1.35)
    shapes = {
        "large hair": [(0, -0.7, 2.2, 2.1)],
        "long hair": [(0, -0.3, 1.55, 1.7), (0, 1.5, 1.75, 3.2)],
        "hood": [(0, -0.1, 1.85, 2.3), (0, 1.9, 2.1, 1.0)],
        "hat": [(0, -1.5, 1.35, 1.15), (0, -1.05, 2.6, 0.42)],
        "turban": [(0, -1.3, 1.65, 1.4), (0, -0.5, 1.5, 1.0)],
        "headscarf": [(0, 0, 1.55, 2.0), (0, 2.6, 2.1, 1.8)],
    }[kind]
    mask = np.max([oval(x, y, size * width, size * height) for x, y, width, height in shapes], 0)

    def bumps(across: int, down: int) -> Picture:
        coarse = rng.normal(0, 1, (down, across)).astype(np.float32)
        return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC)

    hair = kind.endswith("hair")
    grain = bumps(120, 8) if kind == "long hair" else bumps(70, 70) if hair else bumps(10, 22)
    rough = cv2.GaussianBlur(mask, (0, 0), 6) + 0.1 * grain
    mask = np.clip(8 * (rough - 0.5) + 0.5, 0, 1)
    colour = rng.uniform(15, 110) * np.array([0.7, 0.85, 1.1]) if hair else rng.uniform(15, 230, 3)
    cloth = colour * (1 + 0.12 * grain[..., None])

    @cache
    def dressed(step: int) -> Picture:
        bare = figure(step * POSE_DEGREES)
        return painted(bare, mask * (1 - face * bare[..., 3] / 255), cloth)

    return lambda degrees: dressed(round(degrees / POSE_DEGREES))


def with_drawn_body(photo: Picture, face: Face) -> Figure:
    """A figure from a photo in BGR that shows only a head."""
    matrix, landmarks = to_figure(face)
    head = cv2.warpAffine(photo, matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)
    body = painted(np.zeros((*SIZE[::-1], 4), np.uint8), oval(0, 1.7, 0.75, 1.3), np.full(3, 120))
    shoulders = np.maximum(oval(0, 4.2, 3.2, 1.8), oval(0, 7, 3.4, 4)) * (1 - oval(0, 2, 0.75, 0.9))
    body = painted(body, shoulders, np.array([110, 70, 40]))
    return on_a_relief(painted(body, oval(0, 0, 1.2, 1.75), head), landmarks)
