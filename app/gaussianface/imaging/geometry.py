"""Similarity transforms, held as 2 x 3 matrices, and warping by them.

Coordinates are continuous: a pixel's top left corner is whole, and its centre lies at +0.5.
"""

import cmath
import math
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels

MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
ALIASING_SCALE = 0.7  # Shrinking further than this by interpolation alone would alias.


def similarity(scale: float, degrees: float, source: Floats, target: Floats) -> Floats:
    """Scale and turn (clockwise on screen) about `source`, then move it to `target`."""
    return _matrix(cmath.rect(scale, math.radians(degrees)), complex(*source), complex(*target))


def fit_similarity(points: Floats, targets: Floats) -> Floats:
    """The least-squares similarity from `points` to `targets`, both of shape (n, 2)."""
    # For five points, Python's complex numbers are several times quicker than NumPy.
    here, there = ([complex(x, y) for x, y in each.tolist()] for each in (points, targets))
    source, target = sum(here) / len(here), sum(there) / len(there)
    product = sum((a - source).conjugate() * b for a, b in zip(here, there, strict=True))
    return _matrix(product / max(sum(abs(a - source) ** 2 for a in here), 1e-9), source, target)


def _matrix(factor: complex, source: complex, target: complex) -> Floats:
    cos, sin, shift = factor.real, factor.imag, target - factor * source
    return np.array([[cos, -sin, shift.real], [sin, cos, shift.imag]])


def transform(matrix: Floats, points: Floats) -> Floats:
    """Apply the matrix to points of shape (n, 2), or to one of shape (2,)."""
    moved: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return moved


def invert(matrix: Floats) -> Floats:
    return cv2.invertAffineTransform(matrix)


def scale_of(matrix: Floats) -> float:
    return math.hypot(matrix[0, 0], matrix[1, 0])


def degrees_of(matrix: Floats) -> float:
    return math.degrees(math.atan2(matrix[1, 0], matrix[0, 0]))


def mirror_landmarks(landmarks: Floats, width: int) -> Floats:
    """Where five landmarks lie once an image of this width is flipped left to right."""
    mirrored: Floats = landmarks[MIRRORED_LANDMARKS] * [-1, 1] + [width, 0]
    return mirrored


def warp(pixels: Pixels, matrix: Floats, size: tuple[int, int]) -> Pixels:
    """Sample a (width, height) view. Beyond the photo, its edge pixels repeat."""
    if scale_of(matrix) < ALIASING_SCALE:
        pixels, matrix = _shrink_region(pixels, matrix, size)
    between_centres = matrix.copy()
    between_centres[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2
    view = cv2.warpAffine(pixels, between_centres, size, borderMode=cv2.BORDER_REPLICATE)
    return cast(Pixels, view)


def _shrink_region(pixels: Pixels, matrix: Floats, size: tuple[int, int]) -> tuple[Pixels, Floats]:
    """Average the part that the view shows down to about the view's scale."""
    corners = transform(invert(matrix), np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size)
    limit = np.array(pixels.shape[1::-1])
    low = np.clip(np.floor(corners.min(0)), 0, limit - 1).astype(int)
    high = np.clip(np.ceil(corners.max(0)), low + 1, limit).astype(int)
    scale = scale_of(matrix)
    if (block := int(1 / scale)) > 1:  # Whole blocks are averaged several times faster.
        scale, high = 1 / block, np.maximum(high - (high - low) % block, low + 1)
    shrunk = np.maximum(np.rint((high - low) * scale), 1).astype(int)
    region = pixels[low[1] : high[1], low[0] : high[0]]
    small = cv2.resize(region, shrunk.tolist(), interpolation=cv2.INTER_AREA)
    linear = matrix[:, :2] * ((high - low) / shrunk)
    return cast(Pixels, small), np.column_stack([linear, transform(matrix, low)])


def to_grey(pixels: Pixels) -> Pixels:
    return cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
