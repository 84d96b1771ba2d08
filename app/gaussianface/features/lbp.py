"""Local binary patterns (LBP) at three scales, and their histograms over windows of the crop.

A pixel's pattern has one bit for each of eight neighbours: whether it is at least as bright.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gaussianface.arrays import Floats, Integers, Pixels

RADII = (1, 2, 4)  # Pixels from a pixel to its neighbours.
BLURS = (0.5, 0.6, 0.8)  # For each radius, the standard deviation of the blur, in pixels.
CODES = 59  # The 58 uniform patterns, and one code for all the others.
BINS = CODES * len(RADII)


def _uniform_codes() -> Pixels:
    """A code for each 8-bit pattern with at most two changes round the circle; 58 for the rest."""
    patterns = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(patterns ^ (patterns << 1 | patterns >> 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, CODES - 1).astype(np.uint8)


_CODE_OF_PATTERN = _uniform_codes()
_ANGLES = np.arange(8) * np.pi / 4


def lbp_bins(grey: Pixels) -> Pixels:
    """Each pixel's histogram bin at each radius, of shape (radii, height, width)."""
    height, width = grey.shape
    bins = np.empty((len(RADII), height, width), np.uint8)
    for index, (radius, blur) in enumerate(zip(RADII, BLURS, strict=True)):
        # Whole numbers keep flat areas flat, where rounding noise would decide the bits.
        smooth = cv2.GaussianBlur(grey.astype(np.uint16) << 8, (0, 0), blur)
        padded = cv2.copyMakeBorder(smooth, radius, radius, radius, radius, cv2.BORDER_REPLICATE)
        patterns = np.zeros((height, width), np.uint8)
        corners = np.rint(radius * (1 + np.column_stack([np.sin(_ANGLES), np.cos(_ANGLES)])))
        for bit, (y, x) in enumerate(corners.astype(int)):
            patterns |= (padded[y : y + height, x : x + width] >= smooth) * np.uint8(1 << bit)
        bins[index] = cv2.LUT(patterns, _CODE_OF_PATTERN + np.uint8(index * CODES))
    return bins


@dataclass(frozen=True)
class Grid:
    """Square windows of `side` pixels, `stride` apart, from the crop's top left corner."""

    side: int
    stride: int
    rows: int
    columns: int

    def histograms(self, bins: Pixels) -> Floats:
        """Square roots of the windows' histograms, of shape (rows, columns, BINS)."""
        windows = np.lib.stride_tricks.sliding_window_view(bins, (self.side, self.side), (1, 2))
        chosen = windows[:, :: self.stride, :: self.stride][:, : self.rows, : self.columns]
        counts = np.bincount((chosen + self._offsets).ravel(), minlength=self._offsets.size * BINS)
        roots: Floats = np.sqrt(counts.astype(np.float32)) / self.side
        return roots.reshape(self.rows, self.columns, BINS)

    @cached_property
    def _offsets(self) -> Integers:
        """Where each window's bins start, so that one `bincount` fills every histogram."""
        return BINS * np.arange(self.rows * self.columns).reshape(self.rows, self.columns, 1, 1)


PATCH_SIDE = 25  # Pixels, as in the paper.
QUADRANT_SIDE = 13  # A patch's four quadrants share its middle row and column.


def quadrant_grid(stride: int, rows: int, columns: int) -> Grid:
    """The grid of all quadrants of `rows` x `columns` patches that lie `stride` pixels apart."""
    step = (PATCH_SIDE - QUADRANT_SIDE) // stride
    return Grid(QUADRANT_SIDE, stride, rows + step, columns + step)


def join_quadrants(windows: Floats, grid: Grid) -> Floats:
    """Join each patch's four quadrants: from (..., rows, columns, d) to patches of 4d numbers."""
    step = (PATCH_SIDE - QUADRANT_SIDE) // grid.stride
    halves = slice(None, -step), slice(step, None)
    return np.concatenate([windows[..., y, x, :] for y in halves for x in halves], axis=-1)


def patch_descriptors(grey: Pixels) -> Floats:
    """The paper's 3,024 patches at stride 2, of shape (63, 48, 4 x BINS)."""
    grid = quadrant_grid(stride=2, rows=63, columns=48)
    return join_quadrants(grid.histograms(lbp_bins(grey)), grid)
