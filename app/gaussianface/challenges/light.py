"""Tell light that cannot carry a challenge.

In poor light a camera exposes each frame for longer. A still face is then clear enough, but a
turning one is smeared and no longer matches the anchor.
"""

import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.results.faces import DIM_EXPOSURE, Quality

LEAST_LIGHT = 0.3  # The warning `dark` begins at 0.35.
LEAST_LIGHT_IN_GREY = 0.45  # A camera that has dropped its colour is at its longest exposure.
GREY_SPREAD = 2  # Between a pixel's channels, in levels.
BLACK_LEVEL, MOST_LIT_SHARE = 20, 0.005  # A black frame may still have a clock printed on it.


def is_black(pixels: Pixels) -> bool:
    return bool((pixels[::8, ::8] > BLACK_LEVEL).mean() < MOST_LIT_SHARE)


def is_too_dark(quality: Quality, pixels: Pixels) -> bool:
    """Of a face in these pixels. `Quality.light` does not take dark skin for dim light."""
    if quality.light is None or quality.exposure >= DIM_EXPOSURE:
        return False
    if LEAST_LIGHT <= quality.light < LEAST_LIGHT_IN_GREY:
        return bool(np.ptp(pixels[::8, ::8], axis=2).mean() < GREY_SPREAD)
    return quality.light < LEAST_LIGHT
