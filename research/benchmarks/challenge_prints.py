"""Draw prints that are bent and turned before a camera, for `challenges.py`.

This shares no code with the pose network's training, which never saw the last four bends.
Lengths are in eye distances, from the nose.
"""

from collections.abc import Callable
from typing import cast

import cv2
import numpy as np
from scipy.interpolate import griddata

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.training.data.drawing import clipped, compressed, smooth_noise

SIDE, EYE_DISTANCE, POINTS = 240, 50, 49
DEGREES = (-50, -35, -18, 0, 18, 35, 50)
U, V = np.meshgrid(*[np.linspace(-2.4, 2.4, POINTS)] * 2)

# Each gives the paper's slope from left to right, at every point of the grid.
BENDS: dict[str, Callable[[np.random.Generator], Floats]] = {
    "flat": lambda rng: 0 * U,
    "curved": lambda rng: np.clip(rng.uniform(0.4, 0.8) * U, -1.5, 1.5),
    "folded": lambda rng: rng.uniform(0.4, 0.8) * np.sign(U),
    "ridged at the nose": lambda rng: (
        0.2 * U + 0.7 * np.sign(U) * (np.abs(U) < rng.uniform(0.2, 0.5))
    ),
    "rolled into a cone": lambda rng: np.clip(
        0.6 * U / (1 + rng.choice([-0.3, 0.3]) * V), -1.5, 1.5
    ),
    "rippled": lambda rng: 0.6 * np.sin(U * rng.uniform(2.5, 6)),
    "twisted": lambda rng: 0.3 * U + rng.uniform(-0.4, 0.4) * V,
    "crumpled": lambda rng: 0.35 * smooth_noise(POINTS, int(rng.integers(6, 12)), rng),
}


def sources_for(bend: str, rng: np.random.Generator) -> list[Floats]:
    """For each of `DEGREES`, where in the print each pixel of the camera's picture lies."""
    slopes, step = BENDS[bend](rng), U[0, 1] - U[0, 0]
    x, z = (step * (np.cumsum(f(slopes), 1) - f(slopes) / 2) for f in (np.cos, np.sin))
    x, z = (each - each[:, [POINTS // 2]] for each in (x, z))
    tip, distance = rng.normal(0, 0.2), rng.uniform(6, 16)
    pixels = (np.dstack(np.meshgrid(*[np.arange(SIDE)] * 2)) - SIDE / 2) / EYE_DISTANCE
    sources = []
    for degrees in DEGREES:
        rotation = cv2.Rodrigues(np.array([tip, np.radians(degrees), 0]))[0]
        placed = np.dstack([x, V, z]) @ rotation.T
        seen = placed[..., :2] * distance / (distance + placed[..., 2:])
        facing = np.gradient(seen[..., 0], axis=1) > 0
        on_print = griddata(seen[facing], np.dstack([U, V])[facing], pixels, fill_value=9)
        sources.append((on_print * EYE_DISTANCE + SIDE / 2).astype(np.float32))
    return sources


def printed(pixels: Pixels, landmarks: Floats) -> Pixels:
    """The photo made level, with the nose in the middle."""
    across = landmarks[1] - landmarks[0]
    scale, roll = EYE_DISTANCE / np.hypot(*across), np.degrees(np.arctan2(across[1], across[0]))
    matrix = geometry.similarity_matrix(scale, -roll, landmarks[2], np.full(2, SIDE / 2))
    return geometry.warp(pixels, matrix, (SIDE, SIDE))


def shown(photo: Pixels, sources: Floats, rng: np.random.Generator) -> Pixels:
    view = cv2.remap(
        photo, sources[..., 0], sources[..., 1], cv2.INTER_LINEAR, borderValue=(120,) * 3
    )
    return compressed(clipped(cast(Pixels, view) + rng.normal(0, 2, (SIDE, SIDE, 1))), 80)
