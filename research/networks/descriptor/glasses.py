"""Draw ordinary glasses, with clear lenses, on an aligned 112 x 112 face."""

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.training.data.damage import COLUMNS, ROWS, displaced
from gaussianface.training.data.drawing import clipped, mix, random_colour

MIDDLE, EYE_ROW = NETWORK_FRAME.landmarks[:2].mean(0)
HALF_RIMMED_SHARE, DARK_SHARE = 0.25, 0.6


def clear_glasses(view: Pixels, rng: np.random.Generator) -> Pixels:
    """Round to square lenses in a wire or a plastic frame, with a bridge and arms."""
    across = COLUMNS - MIDDLE - rng.normal(0, 1.2)
    down = ROWS - EYE_ROW - rng.uniform(0, 4) + rng.normal(0, 0.02) * across
    half_width, half_height, power = rng.uniform(13, 17), rng.uniform(7.5, 14), rng.uniform(2, 5)
    centre = half_width + rng.uniform(3, 5)
    beside = np.abs(across) - centre  # From the nearer lens's centre, towards the ear.
    width = half_width - rng.uniform(0, 0.15) * down  # Many lenses narrow towards the cheek.
    radius = (np.abs(beside / width) ** power + np.abs(down / half_height) ** power) ** (1 / power)
    outside = (radius - 1) * np.hypot(beside, down) / (radius + 1e-6) - (radius < 0.5)  # In pixels.
    lenses = _soft(-outside)

    # A lens for short sight makes the eye look smaller, and one for long sight larger.
    shrinking = rng.uniform(-0.06, 0.12) * lenses
    view = displaced(view, shrinking * beside * np.sign(across), shrinking * down)
    view = mix(view, np.full_like(view, random_colour(rng, 30)), rng.uniform(0, 0.18) * lenses)

    thickness = rng.uniform(0.6, 1.9) ** 2
    rims = _soft(thickness / 2 - np.abs(outside))
    if rng.random() < HALF_RIMMED_SHARE:
        rims *= np.clip(0.6 - down / 3, 0.2, 1)
    level = down + half_height * rng.uniform(0.2, 0.6)
    bridge = _soft(thickness / 2 - np.abs(level - across**2 / 25)) * (np.abs(across) < 7)
    arms = _soft(thickness / 2 - np.abs(level)) * (beside > 0) * _soft(42 - np.abs(across))
    frame = np.maximum(rims, np.maximum(bridge, arms) * (1 - lenses))
    colour = random_colour(rng) * (rng.uniform(0.05, 0.3) if rng.random() < DARK_SHARE else 1.0)
    view = clipped(view * (1 - rng.uniform(0, 0.3) * np.roll(frame, 2, axis=0))[..., None])
    return mix(view, np.full_like(view, clipped(colour)), frame)


def _soft(depth: Floats) -> Floats:
    """How much of each pixel a shape covers, from how many pixels it lies inside the shape."""
    share: Floats = np.clip(depth + 0.5, 0, 1)
    return share
