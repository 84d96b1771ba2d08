"""Look for the straight sides of a screen or a print round a face.

Each edge pixel votes for the lines that it could lie on, as in a Hough transform. Hair and cloth
have edges too, but they do not stay within a pixel of a line for as long as a face.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from gaussianface.door.camera.frames import Area, resized
from gaussianface.door.heads import Head
from gaussianface.door.scene.views import CROSS, Mask, Plane

# Lengths are in units, which is the distance from the eyes to the mouth.
UNIT_PIXELS, REACH = 28, 4.0
MIDDLE = 0.3  # Lines are sought round a point this far below the eyes.
NEAREST_SIDE, NEAREST_TOP = 0.6, 1.3  # Anything nearer to it is part of the face.
SIDE_SPAN, TOP_SPAN = 3.5, 2.6  # A line is followed for this far each way.
STEP, MOST_STEPS = math.radians(1), 30  # The angles that are tried.
VOTES = np.arange(-6, 7, dtype=np.int32)  # A pixel votes for these steps from its own direction.
SLANT_STEPS = 4  # Perspective may turn one side by this much against the others.
BINS = round(4 * REACH * UNIT_PIXELS)  # Of a line's distance, in half pixels.
ANGLES = STEP * np.arange(-MOST_STEPS, MOST_STEPS + 1, dtype=np.float32)
COSINES, SINES = np.cos(ANGLES), np.sin(ANGLES)
# Shadows are brightened, so that a black border shows, but not so far that a sensor's banding does.
LEVELS = (105 * np.log(np.arange(256) / 48 + 1)).astype(np.uint8)
WEAK_EDGE, STRONG_EDGE = 8, 18


class Outline(NamedTuple):
    """The length that was found of each side of the likeliest rectangle, in units."""

    left: float
    right: float
    top: float
    bottom: float


def outline_round(head: Head, pixels: MatLike, visible: Mask) -> Outline:
    """Edges where the room is `visible` do not count, so a doorway behind a head is no screen."""
    x, y, across, down = _edges(head, pixels, visible)
    # A quarter turn makes the level edges upright, and keeps the sign of their angles.
    sides = np.array(
        [
            *_longest_lines(x, y, across, down, NEAREST_SIDE, SIDE_SPAN),
            *_longest_lines(y, -x, down, -across, NEAREST_TOP, TOP_SPAN),
        ]
    )
    sides = cv2.dilate(sides, np.ones((1, 2 * SLANT_STEPS + 1), np.uint8))
    return Outline(*sides[:, np.square(sides).sum(0).argmax()].tolist())


def _edges(head: Head, pixels: MatLike, visible: Mask) -> Plane:
    """Shape (4, n): each edge pixel's place from the face's middle, and its gradient."""
    (x, y), reach = head.eyes + np.array([0, MIDDLE * head.unit]), REACH * head.unit
    area = Area(max(0, int(x - reach)), max(0, int(y - reach)), int(x + reach), int(y + reach))
    grey = cv2.cvtColor(resized(pixels[area.slices], UNIT_PIXELS / head.unit), cv2.COLOR_BGR2GRAY)
    window = cv2.GaussianBlur(cv2.LUT(grey, LEVELS), (3, 3), 0)
    across, down = (cv2.Sobel(window, cv2.CV_16S, dx, 1 - dx) for dx in (1, 0))
    found = cv2.Canny(across, down, WEAK_EDGE, STRONG_EDGE, L2gradient=True)
    room = cv2.erode(visible, CROSS)[area.scaled(len(visible) / len(pixels)).slices]
    places = np.flatnonzero((found > 0) & (cv2.resize(room, found.shape[::-1]) == 0))
    rows, columns = np.divmod(places, found.shape[1])
    gradients = across.take(places), down.take(places)
    xs, ys = (area.left - x) / head.unit, (area.top - y) / head.unit
    return np.array([xs + columns / UNIT_PIXELS, ys + rows / UNIT_PIXELS, *gradients], np.float32)


def _longest_lines(
    x: Plane, y: Plane, across: Plane, down: Plane, nearest: float, span: float
) -> tuple[Plane, Plane]:
    """For each angle, the length of the best nearly upright line on either side of the face."""
    steps = np.rint(np.arctan2(down * np.sign(across), np.abs(across)) / STEP).astype(np.int32)
    upright = (np.abs(steps) <= MOST_STEPS - VOTES[-1]) & (across != 0) & (np.abs(y) < span)
    angles = steps[upright, None] + (VOTES + MOST_STEPS)
    distances = x[upright, None] * COSINES.take(angles) + y[upright, None] * SINES.take(angles)
    bins = np.clip((distances * (2 * UNIT_PIXELS) + BINS / 2).astype(np.int32), 0, BINS - 1)
    votes = np.bincount((angles * BINS + bins).ravel(), minlength=len(ANGLES) * BINS)
    votes = votes.reshape(len(ANGLES), BINS)[:, 1:-1].astype(np.float32)
    lengths = cv2.boxFilter(votes, -1, (3, 1), normalize=False) / UNIT_PIXELS
    beside = BINS // 2 - round(nearest * 2 * UNIT_PIXELS)
    return lengths[:, :beside].max(1), lengths[:, -beside:].max(1)
