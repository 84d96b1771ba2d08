"""Similarity transforms, held as 2 x 3 matrices, and warping by them.

Coordinates are continuous: a pixel's top left corner is whole, and its centre lies at +0.5.
"""

import cmath
import math
from itertools import starmap
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels

MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
ALIASING_SCALE = 0.7  # Shrinking further than this by interpolation alone would alias.


def similarity_matrix(scale: float, degrees: float, source: Floats, target: Floats) -> Floats:
    """Scale and turn (clockwise on screen) about `source`, then move it to `target`."""
    return _matrix(cmath.rect(scale, math.radians(degrees)), complex(*source), complex(*target))


def fit_similarity(points: Floats, targets: Floats) -> Floats:
    """The least-squares similarity from `points` to `targets`, both of shape (n, 2)."""
    # For five points, Python's complex numbers are several times quicker than NumPy.
    here, there = [*starmap(complex, points.tolist())], [*starmap(complex, targets.tolist())]
    source, target = sum(here) / len(here), sum(there) / len(there)
    product, spread = 0j, 0.0
    for a, b in zip(here, there, strict=True):
        product += (a - source).conjugate() * b
        spread += abs(a - source) ** 2
    return _matrix(product / max(spread, 1e-9), source, target)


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
    (a, b, x), (c, d, y) = matrix.tolist()
    between_centres = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
    view = cv2.warpAffine(pixels, between_centres, size, borderMode=cv2.BORDER_REPLICATE)
    return cast(Pixels, view)


def _shrink_region(pixels: Pixels, matrix: Floats, size: tuple[int, int]) -> tuple[Pixels, Floats]:
    """Average the part that the view shows down to about the view's scale."""
    # Plain numbers are quicker than NumPy for so few of them, and this runs for every crop.
    scale = scale_of(matrix)
    block = int(1 / scale)  # Whole blocks are averaged several times faster.
    spans = []
    for (across, down, start), limit in zip(
        invert(matrix).tolist(), pixels.shape[1::-1], strict=True
    ):
        corners = [across * x + down * y + start for x in (0, size[0]) for y in (0, size[1])]
        low = min(max(math.floor(min(corners)), 0), limit - 1)
        length = min(max(math.ceil(max(corners)), low + 1), limit) - low
        length = max(length - length % block, 1)
        spans.append((low, length, max(round(length * (1 / block if block > 1 else scale)), 1)))
    (left, width, columns), (top, height, rows) = spans
    region = pixels[top : top + height, left : left + width]
    small = cv2.resize(region, (columns, rows), interpolation=cv2.INTER_AREA)
    moved = [
        [a * (width / columns), b * (height / rows), a * left + b * top + shift]
        for a, b, shift in matrix.tolist()
    ]
    return cast(Pixels, small), np.array(moved)


def to_grey(pixels: Pixels) -> Pixels:
    return cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
