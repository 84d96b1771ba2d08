"""Damage a whole photo before its face is found: blur, darken, shrink or warp it.

`damage.py` works on the aligned face instead.
"""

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
WARPED, WARP_RADIUS = "warped", 60

PhotoDamage = Callable[[Pixels, float, np.random.Generator], Pixels]
"""Takes pixels and a strength from 0 to 1. It is scaled for a face about 100 pixels wide."""


def blurred(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    return cast(Pixels, cv2.GaussianBlur(pixels, (0, 0), 0.3 + 3.7 * strength))


def dark(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    noise = rng.standard_normal(pixels.shape, dtype=np.float32) * (3 * strength)
    dimmed: Pixels = np.clip(pixels * np.float32(0.08**strength) + noise, 0, 255).astype(np.uint8)
    return dimmed


def tiny(pixels: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    scale = 0.16**strength
    return cast(Pixels, cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def warped(portrait: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """A `PORTRAIT` that bulges or is pinched, and tapers, as through a wide lens from close by."""
    centre = PORTRAIT.landmarks.mean(0)
    places = (np.moveaxis(np.indices(portrait.shape[:2])[::-1], 0, -1) - centre) / WARP_RADIUS
    bulge = rng.normal(0.1, 0.22) + rng.normal(0, 0.12, (2, 2))
    taper = rng.normal(0, [[0.06], [0.2]])
    reach = np.exp(strength / 0.7 * ((np.minimum(places**2, 2) - 0.4) @ bulge + places @ taper))
    columns, rows = np.moveaxis(centre + WARP_RADIUS * places * reach, -1, 0).astype(np.float32)
    return cast(
        Pixels, cv2.remap(portrait, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )


POOR_KINDS: dict[str, PhotoDamage] = {"blurred": blurred, "dark": dark, "tiny": tiny}
"""The kinds of damage that leave a poor photo, with little information."""


def damaged_photo(pixels: Pixels, landmarks: Floats, kind: str) -> Pixels:
    """Cut a portrait of the face, and damage it. `kind` is one of `POOR_KINDS`, or `WARPED`.

    The strength is random but seeded by the pixels, so a photo always gives the same copy.
    """
    portrait = PORTRAIT.cut(pixels, landmarks)
    rng = np.random.default_rng(zlib.crc32(portrait.tobytes() + kind.encode()))
    damage = warped if kind == WARPED else POOR_KINDS[kind]
    return damage(portrait, rng.uniform(LEAST_STRENGTH, 1), rng)
