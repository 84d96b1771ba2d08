"""Small operations from which training pictures are composed."""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels


def mix(first: Pixels, second: Pixels, share: Floats) -> Pixels:
    """`share`, of shape (height, width), is how much of `second` each pixel takes."""
    share = share.astype(np.float32)
    return cast(Pixels, cv2.blendLinear(first, second, 1 - share, share))


def smooth_noise(side: int, cells: int, rng: np.random.Generator) -> Floats:
    """A field of shape (side, side) and about unit variance, with `cells` bumps each way."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def compressed(view: Pixels, quality: int) -> Pixels:
    """The view after saving as JPEG."""
    file = cv2.imencode(".jpg", view[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cast(Pixels, cv2.imdecode(file, cv2.IMREAD_COLOR_RGB))


def clipped(values: Floats) -> Pixels:
    pixels: Pixels = np.clip(values, 0, 255).astype(np.uint8)
    return pixels


def random_colour(rng: np.random.Generator, most_spread: float = 70) -> Pixels:
    """A random grey, with noise on each channel whose deviation is up to `most_spread`."""
    return clipped(rng.uniform(0, 255) + rng.uniform(0, most_spread) * rng.standard_normal(3))
