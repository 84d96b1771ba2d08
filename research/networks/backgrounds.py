"""Patches of pictures without faces, as backgrounds and textures."""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Pixels


def random_patch(pictures: Pixels, side: int, rng: np.random.Generator) -> Pixels:
    """A random square of one of these square pictures, at any quarter turn, scaled to `side`."""
    picture = pictures[rng.integers(len(pictures))]
    size = rng.integers(min(side, len(picture)) // 2, len(picture) + 1)
    top, left = rng.integers(len(picture) - size + 1, size=2)
    patch = np.rot90(picture[top : top + size, left : left + size], int(rng.integers(4)))
    return cast(Pixels, cv2.resize(patch, (side, side)))
