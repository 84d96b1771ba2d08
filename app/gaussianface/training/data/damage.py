"""Random damage to aligned 112 x 112 faces: occluders, geometry, light, patterns and sensors.

Each kind takes a view, a patch of some other picture to use as a texture, and a generator.

Halftone printing, interlacing, posterising and double images must never be added here. They are
kept for measuring how the model meets damage that it has not seen.
"""

from collections.abc import Callable
from typing import TypeAlias, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.geometry import similarity_matrix, to_grey, warp
from gaussianface.training.data.drawing import clipped, compressed, mix, random_colour, smooth_noise

Damage: TypeAlias = Callable[[Pixels, Pixels, np.random.Generator], Pixels]

SIDE = 112
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)
FACE_CENTRE = np.array([56.0, 70.0])
KINDS_AT_ONCE = {1: 0.5, 2: 0.35, 3: 0.15}


def masked(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A mask or a scarf, from somewhere on the nose down."""
    across = np.abs(COLUMNS - 56 - rng.normal(0, 3)) / rng.uniform(33, 48)
    top = rng.uniform(56, 72) + rng.uniform(0, 12) * across ** rng.uniform(0.7, 2)
    bottom = rng.uniform(108, 135) - rng.uniform(0, 35) * across**3
    return _covered(view, (across < 1) & (top < ROWS) & (bottom > ROWS), texture, rng)


def eyes_covered(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Two lenses, or a hat that comes down to the brows."""
    if rng.random() < 0.35:
        brim = rng.uniform(28, 50) + rng.normal(0, 6) * ((COLUMNS - 56) / 40) ** 2
        return _covered(view, brim > ROWS, texture, rng)
    across = np.abs(np.abs(COLUMNS - 56) - 18) / rng.uniform(13, 19)
    down, power = np.abs(ROWS - rng.uniform(51, 55)) / rng.uniform(8, 14), rng.uniform(2, 4)
    lenses = cast(Pixels, cv2.convertScaleAbs(texture, alpha=rng.uniform(0, 0.6) ** 2))
    return mix(view, lenses, rng.uniform(0.65, 1) * (across**power + down**power < 1))


def blotted(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Something of any shape in the way: a hand, a phone, dirt on the lens."""
    if rng.random() < 0.5:
        field = smooth_noise(SIDE, int(rng.integers(3, 10)), rng)
        return _covered(view, field > np.quantile(field, rng.uniform(0.55, 0.92)), texture, rng)
    corners = rng.uniform(20, 95, 2) + rng.normal(0, rng.uniform(10, 28), (6, 2))
    shape = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillConvexPoly(shape, cv2.convexHull(corners.astype(np.int32)), (1,))
    return _covered(view, shape, texture, rng)


def cut_off(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """The photo ends within the face. Alignment repeats its last row of pixels from there."""
    turns = int(rng.integers(4))
    view, lost = np.rot90(view, turns).copy(), int(rng.integers(18, 54))
    view[:lost] = view[lost] if rng.random() < 0.75 else rng.integers(256)
    return np.ascontiguousarray(np.rot90(view, -turns))


def distorted(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Squeezed or sheared, as by a wrong aspect ratio or a slanted print."""
    stretch = np.exp(rng.uniform(-0.22, 0.22))
    linear = np.diag([stretch, 1 / stretch]) + rng.normal(0, 0.04, (2, 2))
    matrix = np.column_stack([linear, FACE_CENTRE - linear @ FACE_CENTRE])
    return cast(Pixels, cv2.warpAffine(view, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE))


def foreshortened(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Narrower or shorter at one end, as from a camera that is close and above, below or aside."""
    across, down = (COLUMNS - FACE_CENTRE[0]) / 40, (ROWS - FACE_CENTRE[1]) / 40
    # The constants make each term zero on average over the five landmarks, as alignment would.
    terms = np.stack([across**2 - 0.13, across * down, down**2 - 0.22], axis=-1)
    shifts = terms @ rng.normal(0, [[1.5, 2.5], [7.0, 2.0], [1.5, 4.5]])
    return displaced(view, shifts[..., 0], shifts[..., 1])


def lit_unevenly(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Shadows, which multiply, or glare, which adds."""
    field = np.tanh(rng.uniform(0.5, 4) * smooth_noise(SIDE, int(rng.integers(2, 5)), rng))[
        ..., None
    ]
    if rng.random() < 0.65:
        return clipped(view * np.exp(rng.uniform(0.3, 1.3) * (field - 0.5)))
    return clipped(view * rng.uniform(0.6, 1) + rng.uniform(25, 80) * (field + 1))


def badly_exposed(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Dark, washed out or burnt out, with a colour cast, and sometimes in one colour only."""
    if rng.random() < 0.3:
        view = np.repeat(to_grey(view)[..., None], 3, axis=2)
    gain = np.exp(rng.uniform(-2.3, 0.9))
    black = rng.uniform(0, 1) ** 2 * 255 * max(1 - gain, 0.1)
    curve = (np.arange(256)[:, None, None] / 255) ** np.exp(rng.normal(0, 0.35))
    levels = clipped(black + 255 * curve * gain * np.exp(rng.normal(0, 0.15, 3)))
    noise = rng.standard_normal((SIDE, SIDE, 1), np.float32) * rng.uniform(0, 3)
    return clipped(cv2.LUT(view, levels) + noise)


def patterned(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Wavy lines, or a faint picture, over the face: security print, a mesh, a reflection."""
    if rng.random() < 0.3:
        return mix(view, texture, np.full((SIDE, SIDE), rng.uniform(0.15, 0.5)))
    colour = np.broadcast_to(random_colour(rng), view.shape).copy()
    return mix(view, colour, rng.uniform(0.15, 0.7) * _lines(rng))


def blurred(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Out of focus, moving, or too small."""
    kind = rng.random()
    if kind < 0.4:
        return cast(Pixels, cv2.GaussianBlur(view, (0, 0), rng.uniform(0.8, 3.5)))
    if kind < 0.6:
        kernel, reach = np.zeros((15, 15), np.float32), rng.integers(-7, 8, 2)
        cv2.line(kernel, (7 - reach).tolist(), (7 + reach).tolist(), (1,))
        return cast(Pixels, cv2.filter2D(view, -1, kernel / kernel.sum()))
    return cast(Pixels, cv2.resize(_shrunk(view, rng.uniform(0.14, 0.6)), (SIDE, SIDE)))


def grainy(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Sensor noise, grey or coloured, as coarse as a small face's pixels, on a soft picture."""
    side, channels = int(SIDE * rng.uniform(0.4, 1.2)), int(rng.choice([1, 1, 3]))
    noise = cv2.resize(rng.standard_normal((side, side, channels), np.float32), (SIDE, SIDE))
    soft = cv2.GaussianBlur(view, (0, 0), rng.uniform(0.1, 1.6))
    return clipped(soft + rng.uniform(6, 36) * noise.reshape(SIDE, SIDE, channels))


def overcompressed(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    small = compressed(_shrunk(view, rng.uniform(0.4, 1)), int(rng.integers(6, 45)))
    return cast(Pixels, cv2.resize(small, (SIDE, SIDE)))


# Each kind's relative frequency. Kinds are applied in this order: scene, lens, then sensor.
KINDS: dict[Damage, float] = {
    masked: 3,
    eyes_covered: 1,
    blotted: 1,
    lit_unevenly: 1,
    patterned: 1,
    distorted: 1.5,
    foreshortened: 1.2,
    cut_off: 1.5,
    badly_exposed: 1.5,
    blurred: 1.5,
    grainy: 2,
    overcompressed: 1,
}


def damaged(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """The view with one to three kinds of damage, then misaligned a little, as such faces are."""
    count = rng.choice(list(KINDS_AT_ONCE), p=list(KINDS_AT_ONCE.values()))
    weights = np.array(list(KINDS.values()))
    for index in np.sort(rng.choice(len(KINDS), count, replace=False, p=weights / weights.sum())):
        view = list(KINDS)[index](view, texture, rng)
    scale, degrees, *shift = rng.exponential() * rng.normal(0, [0.03, 1.5, 1.2, 1.2])
    matrix = similarity_matrix(np.exp(scale), degrees, FACE_CENTRE, FACE_CENTRE + shift)
    return warp(view, matrix, (SIDE, SIDE))


def displaced(view: Pixels, across: Floats, down: Floats) -> Pixels:
    """Take each pixel from `across` pixels to its right and `down` pixels below it."""
    columns, rows = np.stack([COLUMNS + across, ROWS + down], dtype=np.float32)
    return cast(
        Pixels, cv2.remap(view, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    )


def _covered(view: Pixels, shape: Floats, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """Fill `shape` with a picture, or with one colour under any amount of shading and folds."""
    if rng.random() < 0.7:
        shading = 0.15 * rng.random() * smooth_noise(SIDE, 4, rng) - 0.3 * rng.random() * _lines(
            rng
        )
        texture = clipped(random_colour(rng) * (1 + shading[..., None]))
    return mix(
        view, texture, cv2.GaussianBlur(shape.astype(np.float32), (0, 0), rng.uniform(0.3, 1.5))
    )


def _lines(rng: np.random.Generator) -> Floats:
    """From 0 to 1: parallel lines of any direction, spacing, width and waviness."""
    angle = rng.normal(0, 0.1) if rng.random() < 0.5 else rng.uniform(0, np.pi)
    across = ROWS * np.cos(angle) + COLUMNS * np.sin(angle)
    across = across + rng.uniform(0, 5) * smooth_noise(SIDE, int(rng.integers(2, 7)), rng)
    lines: Floats = np.abs(np.sin(np.pi * across / rng.uniform(4, 18))) ** rng.uniform(1, 20)
    return lines


def _shrunk(view: Pixels, scale: float) -> Pixels:
    return cast(Pixels, cv2.resize(view, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
