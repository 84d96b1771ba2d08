"""A print that is tilted, curved or folded about any axis, as a camera sees it.

Lengths are in eye distances, and the origin is the middle of the face. Paper bends without
stretching, so here it is straight along one axis, and has any slope across that axis.

Cones, ripples, twists and crumpled paper must never be added here. They are kept for measuring
how the network meets bends that it has not seen.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from gaussianface.arrays import Floats

ACROSS = np.linspace(-2.6, 2.6, 131)
"""Where the slope is given, measured along the paper."""
LEAST_FACING = 0.2  # The cosine below which part of the face counts as turned out of sight.
FACE = np.abs(ACROSS) < 0.75


def flat(nose: float, rng: np.random.Generator) -> Floats:
    return np.zeros_like(ACROSS)


def curved(nose: float, rng: np.random.Generator) -> Floats:
    """An arc, mostly bulging towards the camera, that may straighten towards the edges."""
    curvature = rng.uniform(0.15, 1.0) * (1 if rng.random() < 0.75 else -1)
    most = rng.uniform(0.4, 1.5)
    return np.clip(curvature * (ACROSS - rng.normal(0, 0.3)), -most, most)


def folded(nose: float, rng: np.random.Generator) -> Floats:
    """One sharp or soft fold, most often through the nose."""
    place = nose + rng.normal(0, 0.05) if rng.random() < 0.65 else rng.uniform(-0.8, 0.8)
    slope = rng.uniform(0.15, 0.9) * (1 if rng.random() < 0.75 else -1)
    return slope * np.tanh((ACROSS - place) / rng.uniform(0.01, 0.2))


def ridged(nose: float, rng: np.random.Generator) -> Floats:
    """Three folds that raise the nose from the cheeks, on paper that may also be curved."""
    beside = ACROSS - nose - rng.normal(0, 0.04)
    ridge = rng.uniform(0.3, 1.0) * np.sign(beside) * (np.abs(beside) < rng.uniform(0.15, 0.5))
    slopes: Floats = ridge + rng.uniform(0, 0.5) * ACROSS
    return slopes


def creased(nose: float, rng: np.random.Generator) -> Floats:
    """Two to four parallel folds, anywhere and either way."""
    places = np.sort(rng.uniform(-1.1, 1.1, rng.integers(2, 5)))
    slopes: Floats = rng.normal(0, 0.4, 5)[np.searchsorted(places, ACROSS)]
    return slopes


BENDS: tuple[Callable[[float, np.random.Generator], Floats], ...] = (
    *(flat, flat, curved, curved, curved, folded, folded, folded, ridged, creased),
)


@dataclass(frozen=True)
class Paper:
    """In the paper's own frame x runs across the bend, y along its axis, and z into the paper."""

    axis: Floats
    """The 2 x 2 rotation from the photo to that frame."""
    x: Floats
    z: Floats
    """These two place each point of `ACROSS`."""
    rotation: Floats
    """The 3 x 3 rotation from that frame to the camera's."""
    camera: Floats
    """Where the camera is in that frame."""

    @classmethod
    def bent(cls, slopes: Floats, angle: float, tilt: Floats, distance: float) -> Self:
        """In radians: the slopes at `ACROSS`, the axis's lean, and a rotation vector."""
        cos, sin = math.cos(angle), math.sin(angle)
        axis = np.array([[cos, sin], [-sin, cos]])
        rotation = np.asarray(cv2.Rodrigues(tilt)[0], float)
        rotation[:, :2] = rotation[:, :2] @ axis.T
        x, z = (np.cumsum(f(slopes)) * (ACROSS[1] - ACROSS[0]) for f in (np.cos, np.sin))
        middle = len(ACROSS) // 2
        return cls(axis, x - x[middle], z - z[middle], rotation, -distance * rotation[2])

    @classmethod
    def draw(cls, nose: Floats, rng: np.random.Generator) -> Self:
        """A random bend and tilt that leave the face in sight."""
        while True:
            angle = rng.normal(0, 0.07) if rng.random() < 0.65 else rng.uniform(-1.6, 1.6)
            across = math.cos(angle) * nose[0] + math.sin(angle) * nose[1]
            slopes = BENDS[rng.integers(len(BENDS))](across, rng)
            tilt = np.array([rng.normal(0, 0.3), rng.uniform(-1.0, 1.0), 0])
            paper = cls.bent(slopes, angle, tilt, 1 / rng.uniform(0.03, 0.22))
            facing = paper.rotation[2, 2] * np.cos(slopes) - paper.rotation[2, 0] * np.sin(slopes)
            if facing[FACE].min() > LEAST_FACING:
                return paper

    def seen(self, points: Floats) -> Floats:
        """Where points of the photo, of shape (n, 2), lie on the camera's plane at distance 1."""
        across, along = self.axis @ points.T
        x, z = np.interp(across, ACROSS, self.x), np.interp(across, ACROSS, self.z)
        rays = (np.column_stack([x, along, z]) - self.camera) @ self.rotation.T
        return rays[:, :2] / rays[:, 2:]

    def shown(self, points: Floats) -> Floats:
        """The inverse of `seen`. A ray's bearing in the x-z plane tells where it meets the bend."""
        x, y, z = (points @ self.rotation[:2] + self.rotation[2]).T
        bearings = np.arctan2(self.x - self.camera[0], self.z - self.camera[2])
        middle = len(ACROSS) // 2  # Paper that curls away hides behind the part nearer the middle.
        bearings[middle:] = np.maximum.accumulate(bearings[middle:])
        bearings[middle::-1] = np.minimum.accumulate(bearings[middle::-1])
        ranges = np.hypot(self.x - self.camera[0], self.z - self.camera[2])
        bearing = np.arctan2(x, z)
        along = self.camera[1] + y / np.hypot(x, z) * np.interp(bearing, bearings, ranges)
        photo: Floats = np.column_stack([np.interp(bearing, bearings, ACROSS), along]) @ self.axis
        return photo
