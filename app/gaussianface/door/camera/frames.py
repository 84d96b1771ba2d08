"""One frame from a camera, and the smaller forms in which it is sent and compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

JPEG_QUALITY = 90
THUMBNAIL = 48  # Cells a side.
MOVED_LEVELS = 8  # A cell has changed if it differs by this many grey levels.


class Area(NamedTuple):
    """A rectangle of a frame, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def slices(self) -> tuple[slice, slice]:
        left, top, right, bottom = (max(each, 0) for each in self)
        return slice(top, bottom), slice(left, right)

    def scaled(self, by: float) -> "Area":
        return Area(*(round(each * by) for each in self))


@dataclass(frozen=True)
class Frame:
    pixels: MatLike
    """Blue, green and red."""
    time: float
    """When it arrived, by `time.monotonic`."""
    delay: float = 0
    """The most seconds that it can have waited on its way."""
    breaks: int = 0
    """How often the stream had broken off before it."""
    repeated: bool = False
    """Whether it is exactly the last frame that was asked for. A live sensor's never is."""

    @property
    def taken(self) -> float:
        """The earliest time at which it can have been taken."""
        return self.time - self.delay

    @cached_property
    def thumbnail(self) -> MatLike:
        """Each cell is the mean of 16 green values, which evens out the sensor's noise."""
        some = cv2.resize(self.pixels, (4 * THUMBNAIL,) * 2, interpolation=cv2.INTER_NEAREST)
        return cv2.resize(some[..., 1], (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)

    def share_changed(self, thumbnail: MatLike) -> float:
        return float(np.mean(cv2.absdiff(self.thumbnail, thumbnail) >= MOVED_LEVELS))


def resized(pixels: MatLike, scale: float) -> MatLike:
    """Sampling at twice the size and halving is far quicker than averaging every pixel."""
    if scale < 0.45:
        pixels, scale = cv2.resize(pixels, None, fx=2 * scale, fy=2 * scale), 0.5
    return pixels if scale == 1 else cv2.resize(pixels, None, fx=scale, fy=scale)


def reduced(pixels: MatLike, scale: float) -> MatLike:
    return resized(pixels, min(scale, 1))


def as_jpeg(pixels: MatLike) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
