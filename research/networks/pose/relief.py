"""Lay a frontal face on a relief of a head, and turn or bow that. Steep photos are scarce.

No paper can take this shape, since the relief curves both ways and its nose stands out alone.
"""

import math
from typing import NamedTuple, Self, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels

GRID = 48  # The movement is worked out on this many points each way, and then interpolated.


class Relief(NamedTuple):
    """Half an ellipsoid with a nose on it. Lengths are in eye distances."""

    half_width: float = 1.25
    half_height: float = 1.9
    depth: float = 1.1
    nose_depth: float = 0.45
    nose_half_width: float = 0.2
    nose_half_height: float = 0.28

    @classmethod
    def draw(cls, least_nose: float, rng: np.random.Generator) -> Self:
        varied = cls(*(np.array(cls()) * np.exp(rng.normal(0, 0.1, len(cls._fields)))))
        return varied._replace(nose_depth=rng.uniform(least_nose, 0.55))

    def heights(self, x: Floats, y: Floats, landmarks: Floats) -> Floats:
        """How far these points of a photo of an upright face stand out of it, in pixels."""
        unit = math.dist(landmarks[0], landmarks[1])
        (eyes_x, eyes_y), (nose_x, nose_y) = landmarks[:2].mean(0), landmarks[2]
        across, down = (x - eyes_x) / unit, (y - eyes_y) / unit - 0.25
        head = np.maximum(1 - (across / self.half_width) ** 2 - (down / self.half_height) ** 2, 0)
        across, down = (x - nose_x) / unit, (y - nose_y) / unit
        nose = (across / self.nose_half_width) ** 2 + (down / self.nose_half_height) ** 2
        heights: Floats = self.depth * (np.sqrt(head) - 0.85) + self.nose_depth * np.exp(-nose)
        return heights * unit

    def rotated(
        self, pixels: Pixels, landmarks: Floats, degrees: float, sideways: bool
    ) -> tuple[Pixels, Floats]:
        """The photo and its landmarks once the nose has moved right (`sideways`) or down."""
        moving, (height, width) = 0 if sideways else 1, pixels.shape[:2]
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        pivot, steps = landmarks[:, moving].mean(), (np.arange(GRID) + 0.5) / GRID

        def moved(x: Floats, y: Floats) -> Floats:
            place: Floats = pivot + ((x, y)[moving] - pivot) * cos
            return place + self.heights(x, y, landmarks) * sin

        x, y = steps * width, steps * height
        lines, along = moved(x[None], y[:, None]), (x, y)[moving]
        lines = lines if sideways else lines.T
        if degrees > 0:  # What has moved behind a nearer part is hidden.
            lines = np.maximum.accumulate(lines, 1)
        else:
            lines = np.minimum.accumulate(lines[:, ::-1], 1)[:, ::-1]
        shifts = np.array([np.interp(along, line, along) - along for line in lines], np.float32)
        sources = list(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in (width, height))))
        sources[moving] += cv2.resize(shifts if sideways else shifts.T, (width, height))
        view = cv2.remap(
            pixels, sources[0], sources[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        points = landmarks.astype(float)
        points[:, moving] = moved(landmarks[:, 0], landmarks[:, 1])
        return cast(Pixels, view), points
