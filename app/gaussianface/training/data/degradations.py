"""Poor copies of good photos: blurred, dark or tiny."""

import zlib
from collections.abc import Callable
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.landmarks import VIEW

# The whole head with a margin, so that the detector can find the face again.
PORTRAIT = CropFrame((224, 224), VIEW.landmarks + 40)
LEAST_STRENGTH = 0.4

Degradation = Callable[[Pixels, float, np.random.Generator], Pixels]
"""Takes pixels and a strength from 0 to 1, meant for a face about 100 pixels wide."""


def blurred(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    return cast(Pixels, cv2.GaussianBlur(pixels, (0, 0), 0.3 + 3.7 * strength))


def dark(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    noise = rng.standard_normal(pixels.shape, dtype=np.float32) * (3 * strength)
    dimmed: Pixels = np.clip(pixels * np.float32(0.08**strength) + noise, 0, 255).astype(np.uint8)
    return dimmed


def tiny(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    scale = 0.16**strength
    return cast(Pixels, cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


DEGRADATIONS: dict[str, Degradation] = {"blurred": blurred, "dark": dark, "tiny": tiny}


def degrade_at_random(pixels: Pixels, rng: np.random.Generator, most: float = 1.0) -> Pixels:
    """A blurred, dark or tiny copy at the original's size, with a strength of up to `most`."""
    degradation = list(DEGRADATIONS.values())[rng.integers(len(DEGRADATIONS))]
    return cast(
        Pixels, cv2.resize(degradation(pixels, rng.uniform(0, most), rng), pixels.shape[1::-1])
    )


def poor_photo(pixels: Pixels, landmarks: Floats, kind: str) -> Pixels:
    """Cut a portrait of the face, and apply the degradation named `kind`.

    The strength is random but seeded by the pixels, so a photo always gives the same copy.
    """
    portrait = PORTRAIT.cut(pixels, landmarks)
    rng = np.random.default_rng(zlib.crc32(portrait.tobytes() + kind.encode()))
    return DEGRADATIONS[kind](portrait, rng.uniform(LEAST_STRENGTH, 1), rng)
