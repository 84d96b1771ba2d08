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
        height, width = pixels.shape[:2]
        found: list[DetectedFace] = []
        while True:
            columns, rows = max(round(width * scale), 1), max(round(height * scale), 1)
            pixels = _resized(pixels, columns, rows)
            found += self._scan(pixels, width / columns, height / rows)
            if not coarser or WIDEST_SHARE * min(columns, rows) <= WIDEST:
                return without_duplicates(found)
            scale /= STEP

    def _scan(self, level: Pixels, wide: float, high: float) -> Iterator[DetectedFace]:
        """A pixel of `level` covers `wide` by `high` pixels of the photo."""
        padded = cv2.copyMakeBorder(level, *(PADDING,) * 4, cv2.BORDER_CONSTANT, value=GREY)
        cells = run_on(self._session, cast(Pixels, padded))[0][0]
        taken: list[tuple[float, float]] = []
        for row, column, is_peak in self._likely_cells(cells[0]):
            log_odds, across, down, log_side, cos, sin = cells[:, row, column].tolist()
            x, y = place = column + across, row + down
            if not is_peak and any(math.dist(place, each) < 1 for each in taken):
                continue
            taken.append(place)
            centre = np.array([(STRIDE * x - PADDING) * wide, (STRIDE * y - PADDING) * high])
            scale = USUAL_SIDE * math.exp(log_side) * ((wide + high) / 2) / BOX_SIDE
            pose = geometry.similarity_matrix(
                scale, math.degrees(math.atan2(sin, cos)), VIEW_CENTRE, centre
            )
            yield DetectedFace(
                geometry.transform(pose, VIEW.landmarks), log_odds / CONFIDENCE_SLOPE
            )

    def _likely_cells(self, odds: Floats) -> list[tuple[int, int, bool]]:
        """The row and column of each, likeliest first, and whether it is a peak of the log odds."""
        # For so few cells, plain numbers are several times quicker than NumPy.
        grid, likely = odds.tolist(), []
        for index in (odds >= min(self._least, 0)).ravel().nonzero()[0].tolist():
            row, column = divmod(index, len(grid[0]))
            above, left, own = max(row - 1, 0), max(column - 1, 0), grid[row][column]
            around = (max(line[left : column + 2]) for line in grid[above : row + 2])
            is_peak = own >= max(self._least, *around)
            # A face close beside a likelier one has no peak of its own, so any likely cell counts.
            if is_peak or own > 0:
                likely.append((row, column, is_peak))
        return sorted(likely, key=lambda cell: -grid[cell[0]][cell[1]])[:MOST_CELLS]


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize by repeated halving and one last step. That is far quicker than area averaging."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cast(Pixels, cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2)))
    return cast(Pixels, cv2.resize(pixels, (width, height)))
