"""Kinds of damage that the descriptor is never trained on, with random parameters.

The information head and the methods are fitted on these too, so they learn how the descriptor
responds to damage that it has not seen. Do not add the four kinds that `damage.py` reserves for
measuring.
"""

from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.training.data.damage import (
    COLUMNS,
    FACE_CENTRE,
    ROWS,
    SIDE,
    Damage,
    damaged,
    displaced,
)
from gaussianface.training.data.drawing import clipped, mix, random_colour, smooth_noise

ODD_SHARE = 0.45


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
    mixing = np.eye(3) + rng.normal(0, 0.3, (3, 3)) * rng.random()
    return _through_curves(cast(Pixels, cv2.transform(view, mixing)), bent)


def rippled(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Seen through uneven glass or water."""
    cells = int(rng.integers(4, 40))
    reach = rng.uniform(0.7, 1 + 16 / cells)
    return displaced(view, *(reach * smooth_noise(SIDE, cells, rng) for _ in "xy"))


def twisted(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """One part turned, sheared or pushed aside, as on a bent print or by a photo filter."""
    column, row = rng.normal(FACE_CENTRE, 14)
    x, y = COLUMNS - column, ROWS - row
    near = np.exp(-(x * x + y * y) / rng.uniform(15, 70) ** 2)
    (a, b, c), (right, down) = rng.normal(0, 0.35, 3), rng.normal(0, 6, 2)
    return displaced(view, near * (a * x + b * y + right), near * (c * x - a * y + down))


def in_false_tones(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Through tone curves that may fall as well as rise, as in a negative or a thermal picture."""
    count = int(rng.integers(2, 5))
    levels = rng.uniform(0, 255, count) + rng.uniform(0, 80) * rng.standard_normal((3, count))
    toned = _through_curves(view, levels)
    return cast(Pixels, cv2.normalize(toned, toned, 0, 255, cv2.NORM_MINMAX))


def outlined(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Mostly edges, light or dark, as in a drawing or a bad photocopy."""
    kernel = rng.standard_normal((3, 3))
    soft = cv2.GaussianBlur(view.astype(np.float32), (0, 0), rng.uniform(0.4, 2))
    edges = cv2.filter2D(soft, -1, kernel - kernel.mean())
    edges = (np.abs(edges) if rng.random() < 0.6 else edges) / (edges.std() + 1)
    kept, strength = rng.random() ** 2, rng.choice([-1, 1]) * rng.uniform(15, 70)
    return clipped(kept * view + (1 - kept) * rng.uniform(0, 255) + strength * edges)


def scribbled(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Strokes of one colour, often the same on both sides: a stamp, face paint, heavy frames."""
    strokes = np.zeros((SIDE, SIDE), np.uint8)
    for _ in range(rng.integers(1, 8)):
        centre, radii = rng.normal(FACE_CENTRE, 22).astype(int), rng.integers(1, 30, 2)
        turn, end, width = rng.uniform(0, 180), rng.uniform(90, 400), int(rng.integers(1, 9))
        cv2.ellipse(strokes, centre.tolist(), radii.tolist(), turn, 0, end, (1,), width)
    strokes = strokes | strokes[:, ::-1] if rng.random() < 0.5 else strokes
    colour = random_colour(rng, most_spread=90)
    return mix(view, np.full_like(view, colour), rng.uniform(0.4, 1) * strokes)


def bled(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Light parts spread into dark ones, as in a blooming sensor, or dark into light, like ink."""
    spread = cv2.dilate if rng.random() < 0.5 else cv2.erode
    return cast(Pixels, spread(view, np.ones(rng.integers(2, 7, 2), np.uint8)))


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


FROM_CAMERAS: tuple[Damage, ...] = (filtered, recoloured, rippled, pixelated, speckled, smeared)
KINDS = (*FROM_CAMERAS, twisted, in_false_tones, outlined, scribbled, bled)


def random_texture(rng: np.random.Generator) -> Pixels:
    """A smooth picture of the crop's size, for damage that covers a part of the face."""
    fields = [smooth_noise(SIDE, int(rng.integers(2, 30)), rng) for _ in "rgb"]
    return clipped(rng.uniform(0, 255) + 40 * np.stack(fields, axis=-1))


def damaged_anyhow(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Apply damage from `damage.py`, from here, or both. Equal generators give equal damage."""
    if rng.random() >= ODD_SHARE:
        return damaged(view, texture, rng)
    view = damaged(view, texture, rng) if rng.random() < 0.25 else view
    return KINDS[rng.integers(len(KINDS))](view, texture, rng)


def _through_curves(view: Pixels, levels: Floats) -> Pixels:
    """`levels` has shape (3, knots): what each channel becomes at evenly spaced brightnesses."""
    knots = np.linspace(0, 255, levels.shape[1])
    curves = np.stack([np.interp(np.arange(256), knots, each) for each in levels], axis=-1)
    return cast(Pixels, cv2.LUT(view, clipped(curves[:, None])))
