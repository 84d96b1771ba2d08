"""Recognise a room from a camera that was knocked."""

import math

import cv2
import numpy as np

from gaussianface.door.scene.views import Mask, View

LEAST_MATCHES = 20
MOST_ZOOM = 0.03  # A knock turns a camera. A picture of the room on a screen has another size.


def aligned(room: View, view: View) -> tuple[View, Mask] | None:
    """The room moved to where `view` shows it, and where it then has pixels. None if it is not."""
    detector = cv2.ORB.create(1000, nlevels=2, edgeThreshold=15, patchSize=21, fastThreshold=5)
    (before, known), (after, seen) = (
        detector.detectAndCompute(cv2.equalizeHist(each.in_grey.pixels[..., 0].copy()), None)
        for each in (room, view)
    )
    if min(len(before), len(after)) < LEAST_MATCHES:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(known, seen)
    if len(matches) < LEAST_MATCHES:
        return None
    old = np.array([before[each.queryIdx].pt for each in matches])
    new = np.array([after[each.trainIdx].pt for each in matches])
    matrix, agreeing = cv2.estimateAffinePartial2D(old, new, ransacReprojThreshold=2)
    if agreeing.sum() < LEAST_MATCHES or abs(math.hypot(*matrix[0, :2]) - 1) > MOST_ZOOM:
        return None
    size = view.pixels.shape[1::-1]
    covered = cv2.warpAffine(np.ones(size[::-1], np.uint8), matrix, size)
    moved = cv2.warpAffine(room.pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return View(moved), np.asarray(covered, np.uint8)
