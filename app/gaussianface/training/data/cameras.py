"""Simulated cameras. Each damages every portrait in the same way, as one installation does.

They hold the mild faults that leave a plausible face, so that the descriptor's information stays
high: a slanted view, a wide lens, reflections in glasses, a near lamp and a cheap stream.
Halftone printing, interlacing, posterising and double images are kept for measuring, and must
not be added here.
"""

from collections.abc import Callable
from typing import TypeAlias, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.training.data.drawing import clipped, compressed, mix, random_colour
from gaussianface.training.data.photo_damage import PORTRAIT, warped

Fault: TypeAlias = Callable[[Pixels, np.random.Generator], Pixels]

SIDE = PORTRAIT.size[0]
EYE_DISTANCE = float(PORTRAIT.landmarks[1, 0] - PORTRAIT.landmarks[0, 0])
BETWEEN_EYES = PORTRAIT.landmarks[:2].mean(0)
# Each pixel's place, in eye distances to the right of and below the point between the eyes.
DOWN, ACROSS = (np.mgrid[:SIDE, :SIDE] - BETWEEN_EYES[::-1, None, None]) / EYE_DISTANCE
SECOND_FAULT_SHARE = 0.3


def slanted(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """Seen from above or below. The portrait is laid on a head with a nose, which is tipped."""
    angle = np.radians(rng.uniform(10, 35) * rng.choice([1, 1, -1]))
    head = _oval(rng.uniform(0, 0.4), rng.uniform(1.1, 1.4), rng.uniform(1.6, 2.2))
    nose = _oval(rng.uniform(0.45, 0.65), rng.uniform(0.15, 0.3), rng.uniform(0.2, 0.45))
    depth = rng.uniform(0.7, 1.4) * np.clip(1 - head, 0, 1) ** rng.uniform(0.5, 1)
    depth += rng.uniform(0.1, 0.4) * np.exp(-nose)
    # Where a row would move above the one before it, it is hidden behind that row.
    moved = np.maximum.accumulate(DOWN * np.cos(angle) + (depth - depth.max() / 2) * np.sin(angle))
    rows = np.array([np.interp(DOWN[:, 0], each, np.arange(SIDE)) for each in moved.T], np.float32)
    columns = np.tile(np.arange(SIDE, dtype=np.float32), (SIDE, 1))
    return cast(Pixels, cv2.remap(portrait, columns, rows.T.copy(), cv2.INTER_LINEAR))


def wide_lens(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    return warped(portrait, rng.uniform(0.3, 1), rng)


def in_glasses(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """One model of glasses, as a workshop issues, which may mirror a lamp or a window."""
    across, down, power = np.abs(ACROSS) - 0.5, DOWN - rng.uniform(0, 0.08), rng.uniform(2, 6)
    lens = np.abs(across / rng.uniform(0.33, 0.46)) ** power
    lens = (lens + np.abs(down / rng.uniform(0.2, 0.34)) ** power) ** (1 / power)
    bridge = (np.abs(ACROSS) < 0.2) & (np.abs(down + 0.08) < 0.025) & (lens > 1)
    frame = (np.abs(lens - 1) < rng.uniform(0.03, 0.12)) | bridge
    beside = ACROSS - 0.5 * np.sign(ACROSS) - rng.normal(0, 0.08)
    spot = np.abs(beside / rng.uniform(0.08, 0.35)) ** power
    spot = spot + np.abs((down - rng.normal(0, 0.05)) / rng.uniform(0.06, 0.25)) ** power
    glare = (lens < 1) * np.maximum(rng.uniform(0, 0.25), rng.uniform(0.2, 0.9) * (spot < 1))
    light = clipped(rng.uniform(210, 255, 3))
    for colour, share in (light, glare), (random_colour(rng, 30) // rng.integers(1, 6), frame):
        soft = cv2.GaussianBlur(share.astype(np.float32), (0, 0), 0.6)
        portrait = mix(portrait, np.full_like(portrait, colour), soft)
    return portrait


def near_lamp(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """A flash or an infrared emitter, which burns out the middle of the face."""
    portrait = one_colour(portrait, rng) if rng.random() < 0.6 else portrait
    reach = rng.uniform(1.3, 3)
    beam = np.exp(-(_oval(rng.uniform(0, 0.6), reach, 1.3 * reach) ** rng.uniform(1, 2)))
    return clipped(portrait * (rng.uniform(1.2, 2.6) * beam)[..., None])


def one_colour(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """A grey sensor, which is often most sensitive to red."""
    grey = portrait @ rng.dirichlet([1.5, 1, 0.5])
    return clipped(np.repeat(grey[..., None], 3, axis=2))


def lit_from_aside(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    across, down = rng.normal(0, 0.8, 2)
    shade = np.tanh(across * ACROSS + down * (DOWN - 0.4))
    return clipped(portrait * np.exp(rng.uniform(0.4, 1) * (shade - 0.3))[..., None])


def streamed(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """Small, soft, noisy and compressed, as in a snapshot from a security camera."""
    scale = rng.uniform(0.45, 1)
    small = cv2.resize(portrait, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    soft = cv2.GaussianBlur(small, (0, 0), rng.uniform(0.3, 1.4))
    noise = rng.uniform(0, 7) * rng.standard_normal((*soft.shape[:2], 1))
    return compressed(clipped(soft + noise), int(rng.integers(25, 80)))


# Camera n has the fault at n modulo the length. Those with the most forms are listed twice.
FAULTS: tuple[Fault, ...] = (
    *(slanted, in_glasses, near_lamp, streamed, wide_lens),
    *(slanted, in_glasses, one_colour, lit_from_aside),
)


def through_camera(pixels: Pixels, landmarks: Floats, number: int) -> Pixels:
    """A portrait of the face, as the camera with this number takes it."""
    rng = np.random.default_rng(number)
    portrait = FAULTS[number % len(FAULTS)](PORTRAIT.cut(pixels, landmarks), rng)
    if rng.random() < SECOND_FAULT_SHARE:
        portrait = (streamed, one_colour)[rng.integers(2)](portrait, rng)
    return portrait


def _oval(down: float, width: float, height: float) -> Floats:
    """0 at a point `down` below the eyes, rising to 1 on an ellipse with these half axes."""
    squares: Floats = (ACROSS / width) ** 2 + ((DOWN - down) / height) ** 2
    return squares
