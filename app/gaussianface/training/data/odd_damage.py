"""Damage that the descriptor never learns to see through, with parameters drawn at random.

What is fitted after the descriptor meets these too, and so learns what it does with the unfamiliar.
The five kinds that `damage.py` keeps for measuring must not be added here either.
"""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.training.data.damage import COLUMNS, ROWS, SIDE, Damage, damaged
from gaussianface.training.data.drawing import clipped, mix, smooth_noise

ODD_SHARE = 0.35


def filtered(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Oversharpened, embossed or ringing, by a small random kernel."""
    kernel = rng.normal(0, rng.uniform(0.2, 1.5), (3, 3))
    kernel += np.pad([[1]], 1) - kernel.mean()
    return cast(Pixels, cv2.filter2D(view, -1, kernel))


def recoloured(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Through any smooth tone curves and mixing of colours, as from an infrared sensor."""
    knots = np.linspace(0, 255, 5)
    bent = knots + rng.uniform(20, 90) * (
        rng.standard_normal(5) + 0.4 * rng.standard_normal((3, 5))
    )
    curves = np.stack([np.interp(np.arange(256), knots, each) for each in bent], axis=-1)
    mixing = np.eye(3) + rng.normal(0, 0.3, (3, 3)) * rng.random()
    return cast(Pixels, cv2.LUT(cv2.transform(view, mixing), clipped(curves[:, None])))


def rippled(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Seen through uneven glass or water."""
    cells = int(rng.integers(4, 40))
    reach = rng.uniform(0.7, 1 + 16 / cells)
    across, down = (each + reach * smooth_noise(SIDE, cells, rng) for each in (COLUMNS, ROWS))
    return cast(Pixels, cv2.remap(view, across, down, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def pixelated(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    blocks = cv2.resize(view, rng.integers(12, 45, 2).tolist(), interpolation=cv2.INTER_AREA)
    return cast(Pixels, cv2.resize(blocks, (SIDE, SIDE), interpolation=cv2.INTER_NEAREST))


def speckled(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Dots or streaks of one shade: dust, rain, scratches or dead pixels."""
    cells = rng.integers(12, SIDE + 1, 2)
    spots = cv2.resize(rng.standard_normal(cells, np.float32), (SIDE, SIDE))
    shape = spots > np.quantile(spots, rng.uniform(0.7, 0.98))
    return mix(view, np.full_like(view, rng.integers(256)), rng.uniform(0.4, 1) * shape)


def smeared(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Flattened by strong noise reduction, which keeps edges and loses all texture."""
    return cast(Pixels, cv2.medianBlur(view, 2 * int(rng.integers(1, 6)) + 1))


KINDS: tuple[Damage, ...] = (filtered, recoloured, rippled, pixelated, speckled, smeared)


def damaged_anyhow(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Damage that is familiar, odd or both. Equal generators spoil two views exactly alike."""
    if rng.random() >= ODD_SHARE:
        return damaged(view, texture, rng)
    view = damaged(view, texture, rng) if rng.random() < 0.25 else view
    return KINDS[rng.integers(len(KINDS))](view, texture, rng)
