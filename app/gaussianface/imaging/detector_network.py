"""Run the project's face detector, which gives a rough place, size and roll for each face."""

import math
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import CONFIDENCE_SLOPE, DetectedFace, without_duplicates
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.models.onnx_session import open_session, run_on

STRIDE = 16
USUAL_SIDE, NARROWEST, WIDEST = 48, 19, 110
"""The usual, least and greatest width in pixels of the faces that the network is trained on.

WIDEST / NARROWEST is more than STEP, so shrinking the photo by STEP between scans skips no size.
"""
STEP, PADDING, GREY = 4, 8, (128, 128, 128)
WIDEST_SHARE = 1.6  # The widest face, in short sides of the photo. A tight crop makes it over 1.
LEAST_LOG_ODDS, MOST_CELLS = -1.5, 1000


class DetectorNetwork:
    def __init__(self, onnx: bytes, least_log_odds: float = LEAST_LOG_ODDS) -> None:
        self._session, self._least = open_session(onnx, any_size=True), least_log_odds

    def candidates(self, pixels: Pixels, scale: float, coarser: bool = True) -> list[DetectedFace]:
        """Possible faces, likeliest first. Their landmarks are an average face's, moved into place.

        The photo is scanned at `scale`. With `coarser`, it is then shrunk by `STEP` and scanned
        again, until even a face that fills it would be at most `WIDEST` pixels wide.
        """
        size = np.array(pixels.shape[1::-1])
        found: list[DetectedFace] = []
        while True:
            level = np.maximum(np.rint(size * scale), 1).astype(int)
            pixels = _resized(pixels, *level.tolist())
            found += self._scan(pixels, size / level)
            if not coarser or WIDEST_SHARE * level.min() <= WIDEST:
                return without_duplicates(found)
            scale /= STEP

    def _scan(self, level: Pixels, reduction: Floats) -> Iterator[DetectedFace]:
        padded = cv2.copyMakeBorder(level, *(PADDING,) * 4, cv2.BORDER_CONSTANT, value=GREY)
        cells = run_on(self._session, cast(Pixels, padded))[0][0]
        odds = cells[0]
        if odds.max() < min(self._least, 0):
            return
        is_peak = (odds >= self._least) & (odds >= cv2.dilate(odds, np.ones((3, 3))))
        # A face close beside a likelier one has no peak of its own, so any likely cell counts.
        likely = np.argwhere(is_peak | (odds > 0))
        taken: list[tuple[float, float]] = []
        for row, column in likely[np.argsort(-odds[tuple(likely.T)])[:MOST_CELLS]].tolist():
            log_odds, across, down, log_side, cos, sin = cells[:, row, column].tolist()
            place = column + across, row + down
            if not is_peak[row, column] and any(math.dist(place, each) < 1 for each in taken):
                continue
            taken.append(place)
            centre = (STRIDE * np.array(place) - PADDING) * reduction
            scale = USUAL_SIDE * math.exp(log_side) * reduction.mean() / BOX_SIDE
            pose = geometry.similarity_matrix(
                scale, math.degrees(math.atan2(sin, cos)), VIEW_CENTRE, centre
            )
            yield DetectedFace(
                geometry.transform(pose, VIEW.landmarks), log_odds / CONFIDENCE_SLOPE
            )


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize by repeated halving and one last step. That is far quicker than area averaging."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cast(Pixels, cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2)))
    return cast(Pixels, cv2.resize(pixels, (width, height)))
