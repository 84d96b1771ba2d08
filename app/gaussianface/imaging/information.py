"""Limits on a face's information, for faults that the descriptor network overlooks.

The network takes a face with burnt-out skin, a smeared lower half or a steep angle for a plausible
face. Strangers who share such a fault then look alike.
"""

import math

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging.quality import INNER_FACE

REACH = 5  # Of the blur and the gradient together, in pixels.
AROUND_INNER_FACE = tuple(slice(each.start - REACH, each.stop + REACH) for each in INNER_FACE)
BLOCKS = (5, 6)  # Across and down the inner face.
BLANK_ENERGY = 1e-3  # Of the face's mean gradient energy. Smooth skin has three times as much.
CLIPPED_BAND = 0.03  # Of the face's range of grey levels, below its brightest level.
USUAL_HIGHLIGHTS = 0.1  # The share of an unclipped face that may lie in that band.
CLIPPED_WEIGHT = 0.3  # Clipping takes the skin's shading, and leaves the eyes and the mouth.
LEVEL_PITCH, PITCH_SCALE, MOST_LOST_TO_PITCH = 28.0, 30.0, 0.4


def most_information(grey: Pixels, pitch: float) -> float:
    """The most information that a face can hold: √(1 - the share of it that is missing).

    `grey` is the face in `PAPER_FRAME`. The share is the largest of three: for blank parts, for
    clipped highlights and for a steep pitch. Each is 0 in an ordinary photo.
    """
    steep = min(max(abs(pitch) - LEVEL_PITCH, 0) / PITCH_SCALE, MOST_LOST_TO_PITCH) ** 2
    clipped = CLIPPED_WEIGHT * (_share_at_brightest(grey) - USUAL_HIGHLIGHTS)
    return math.sqrt(1 - max(_blank_share(grey), clipped, steep))


def _share_at_brightest(grey: Pixels) -> float:
    """Clipped pixels gather at the brightest level, which a camera may store as less than white."""
    # Counting the 256 levels is several times quicker than `np.quantile`, and gives the same.
    up_to = np.bincount(grey[INNER_FACE].ravel(), minlength=256).cumsum()
    count = int(up_to[-1])

    def quantile(share: float) -> float:
        rank, fraction = divmod(share * (count - 1), 1)
        low, high = up_to.searchsorted([rank, rank + 1], "right").tolist()
        return float(low + fraction * (high - low))

    darkest, brightest = quantile(0.01), quantile(0.98)
    least = math.ceil(brightest - CLIPPED_BAND * (brightest - darkest))
    return 1 - int(up_to[least - 1]) / count if least else 1.0


def _blank_share(grey: Pixels) -> float:
    """The share of the blocks, less one, that are flat or hold only parallel streaks.

    A video decoder fills a lost part of a frame in either way. Such a block does not change along
    one direction, so the smaller eigenvalue of its structure tensor is almost zero.
    """
    soft = cv2.GaussianBlur(grey[AROUND_INNER_FACE].astype(np.float32), (0, 0), 1)
    inner = np.s_[REACH:-REACH, REACH:-REACH]
    x, y = (cv2.Sobel(soft, -1, *order)[inner] for order in ((1, 0), (0, 1)))
    tensors = cv2.resize(cv2.merge([x * x, y * y, x * y]), BLOCKS, interpolation=cv2.INTER_AREA)
    blocks = tensors.reshape(-1, 3).tolist()
    least = BLANK_ENERGY * sum(xx + yy for xx, yy, _ in blocks) / len(blocks)
    blank = sum((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy) <= least for xx, yy, xy in blocks)
    return float(max(blank - 1, 0) / len(blocks))
