"""One frame from a camera, and the small forms in which it is sent and compared."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from cv2.typing import MatLike

LONGEST_SIDE, JPEG_QUALITY = 1280, 90
THUMBNAIL = 48  # Cells a side.
# Something moved if this many cells changed by this many grey levels.
MOVED_CELLS, MOVED_LEVELS = 4, 8


@dataclass(frozen=True)
class Frame:
    pixels: MatLike
    """Blue, green and red."""
    time: float
    """When it arrived, by `time.monotonic`."""
    connection: int
    """Counts the times that the camera was opened."""
    repeated: bool
    """Whether it is exactly the last frame that was asked for. A live sensor's never is."""

    def jpeg(self, shorter_side: float = LONGEST_SIDE) -> bytes:
        """The frame, reduced to fit both `shorter_side` and `LONGEST_SIDE`."""
        pixels, sides = self.pixels, self.pixels.shape[:2]
        scale = min(shorter_side / min(sides), LONGEST_SIDE / max(sides))
        # Halving and then interpolating is several times quicker than averaging by any ratio.
        while scale <= 0.5:
            pixels, scale = cv2.resize(pixels, None, fx=0.5, fy=0.5), 2 * scale
        if scale < 1:
            pixels = cv2.resize(pixels, None, fx=scale, fy=scale)
        return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()

    @cached_property
    def thumbnail(self) -> MatLike:
        """Each cell is the mean of 16 green values, which evens out the sensor's noise."""
        some = cv2.resize(self.pixels, (4 * THUMBNAIL,) * 2, interpolation=cv2.INTER_NEAREST)
        return cv2.resize(some[..., 1], (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)

    def moved_since(self, thumbnail: MatLike) -> bool:
        changed = cv2.absdiff(self.thumbnail, thumbnail) >= MOVED_LEVELS
        return int(np.count_nonzero(changed)) >= MOVED_CELLS
