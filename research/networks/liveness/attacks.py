"""Simulate a print or a screen that shows a portrait, and the camera that then sees it.

Views are RGB of shape (128, 128, 3).
"""

from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.geometry import to_grey
from gaussianface.training.data.drawing import clipped, compressed, mix, smooth_noise
from research.networks.liveness.network import SIDE

ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32) - SIDE / 2
BORDER_SHARE, MOIRE_SHARE, GLARE_SHARE = 0.35, 0.45, 0.5
GREY_CAMERA_SHARE, GREY_PRINT_SHARE = 0.12, 0.25


class Attack(NamedTuple):
    view: Pixels
    obvious: bool
    """Whether it shows an edge or moiré. Without them, a poor camera could look the same."""


def simulate_attack(portrait: Pixels, background: Pixels, rng: np.random.Generator) -> Attack:
    """The portrait on paper or on a screen, perhaps with `background` seen past its edges."""
    on_screen = rng.random() < 0.55
    view = _displayed(portrait, rng) if on_screen else _printed(portrait, rng)
    if moire := on_screen and rng.random() < MOIRE_SHARE:
        view = _with_moire(view, rng)
    if rng.random() < GLARE_SHARE:
        view = _with_glare(view, background, rng)
    if border := rng.random() < BORDER_SHARE:
        view = _with_border(view, background, on_screen, rng)
    return Attack(view, moire or border)


def captured(view: Pixels, rng: np.random.Generator) -> Pixels:
    """Simulate a cheap camera. Live faces get this too, so that it is no sign of an attack."""
    gains = np.exp(rng.normal(-0.05, 0.22) + rng.normal(0, 0.05, 3))
    view = _toned(view, rng.uniform(0, 1) ** 3 * 25, 255 * gains, np.exp(rng.normal(0, 0.18)))
    view = _saturated(view, np.exp(rng.normal(-0.05, 0.2)) * (rng.random() >= GREY_CAMERA_SHARE))
    side = int(SIDE * 2 ** rng.uniform(-0.6, 1))  # The sensor's pixels across this crop.
    sensed = cv2.GaussianBlur(cv2.resize(view, (side, side)), (0, 0), rng.uniform(0.1, 0.7))
    if rng.random() < 0.3:
        sensed = cv2.addWeighted(sensed, 1.8, cv2.GaussianBlur(sensed, (0, 0), 1.5), -0.8, 0)
    noise = rng.standard_normal((side, side, int(rng.choice([1, 3]))), np.float32)
    saved = compressed(clipped(sensed + 7 * rng.random() ** 2 * noise), int(rng.integers(45, 98)))
    resampling = cv2.INTER_AREA if side > SIDE else cv2.INTER_CUBIC
    return cast(Pixels, cv2.resize(saved, (SIDE, SIDE), interpolation=resampling))


def _printed(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """Ink has no true black, fewer colours and a cast. Paper has grain, bands and uneven light."""
    white = rng.uniform(170, 255) * np.exp(rng.normal(0, 0.05, 3))
    black = rng.uniform(10, 60) * np.exp(rng.normal(0, 0.15, 3))
    view = _saturated(portrait, 0) if rng.random() < GREY_PRINT_SHARE else portrait
    view = _toned(view, black, white, np.exp(rng.normal(0, 0.25) + rng.normal(0, 0.08, 3)))
    view = _softened(_saturated(view, rng.uniform(0.5, 1.2)), rng)
    grain = 0.025 * rng.random() * smooth_noise(SIDE, int(rng.integers(40, SIDE)), rng)
    bands = 0.02 * rng.random() ** 2 * np.sin(rng.choice([ROWS, COLUMNS]) / rng.uniform(0.5, 3))
    light = 0.12 * rng.random() * smooth_noise(SIDE, int(rng.integers(2, 4)), rng)
    return clipped(view * (1 + grain + bands + light)[..., None])


def _displayed(portrait: Pixels, rng: np.random.Generator) -> Pixels:
    """A screen is bluer and harsher than the scene, its highlights burn out, and it glows."""
    white = rng.uniform(220, 340) * np.exp(rng.uniform(-0.03, 0.12) * np.array([-1, 0, 1]))
    black = rng.uniform(0, 40) * np.exp(rng.uniform(0, 0.4) * np.array([-1, 0, 1]))
    view = _toned(portrait, black, white, np.exp(rng.normal(0.15, 0.25)))
    view = _softened(_saturated(view, rng.uniform(0.7, 1.5)), rng)
    glow, share = cv2.GaussianBlur(view, (0, 0), rng.uniform(2, 5)), rng.uniform(0, 0.3)
    return cast(Pixels, cv2.addWeighted(view, 1 - share, glow, share, 0))


def _with_moire(view: Pixels, rng: np.random.Generator) -> Pixels:
    """The screen's pixels beat against the sensor's, in bent and often coloured stripes."""
    angle, period = rng.normal(0, 0.25), 2 ** rng.uniform(1.1, 3.6)
    pattern = np.zeros((SIDE, SIDE, 3), np.float32)
    for turn in rng.permutation([0, np.pi / 2])[: rng.integers(1, 3)]:
        across = ROWS * np.cos(angle + turn) + COLUMNS * np.sin(angle + turn)
        phase = 2 * np.pi * across / period + rng.uniform(0, 5) * smooth_noise(SIDE, 3, rng)
        colours = rng.uniform(0, 2.1) * np.arange(3)
        pattern += np.sin((phase[..., None] + colours).astype(np.float32))
    return clipped(view * (1 + rng.uniform(0.025, 0.11) * pattern))


def _with_glare(view: Pixels, room: Pixels, rng: np.random.Generator) -> Pixels:
    """A flat, glossy surface mirrors a lamp or the room, across the face and past it alike."""
    if rng.random() < 0.5:
        mirrored = cv2.GaussianBlur(room, (0, 0), rng.uniform(0.5, 4))
        return cast(Pixels, cv2.addWeighted(view, 0.92, mirrored, rng.uniform(0.05, 0.3), 0))
    (x, y), (wide, high) = rng.uniform(-60, 60, 2), rng.uniform(6, 70, 2)
    along = (COLUMNS - x + rng.normal(0, 0.5) * (ROWS - y)) / wide
    lamp = np.exp(-((along**2 + ((ROWS - y) / high) ** 2) ** rng.uniform(0.6, 3)))
    return mix(view, np.full_like(view, 255), rng.uniform(0.15, 0.7) * lamp)


def _with_border(
    view: Pixels, background: Pixels, on_screen: bool, rng: np.random.Generator
) -> Pixels:
    """The picture ends within the view, at a bezel or the paper's margin, and fingers hold it."""
    angle = rng.normal(0, 0.08)
    across, down = COLUMNS + angle * ROWS, ROWS - angle * COLUMNS
    reach = rng.uniform([36, 36, 46, 44], 85)
    reach[rng.integers(4)] = rng.uniform(40, 56)  # At least one edge is in sight.
    sides = np.stack([across, -across, down, -down]) * rng.uniform(0.97, 1.03, (4, 1, 1))
    outside = (sides - reach[:, None, None] + rng.normal(0, 0.03) * (ROWS + COLUMNS)).max(0)
    dark = on_screen and rng.random() < 0.8
    colour = clipped((rng.uniform(0, 45) if dark else rng.uniform(160, 255)) + rng.normal(0, 5, 3))
    view = mix(view, np.full_like(view, colour), np.clip(outside, 0, 1))
    view = mix(view, background, np.clip(outside - rng.uniform(-2, 14), 0, 1))
    skin = rng.uniform(70, 235) * np.array([1, 0.75, 0.62]) ** rng.uniform(0.7, 1.3)
    for _ in range(rng.integers(-2, 4)):
        x = rng.choice([reach[0], -reach[1]]) * rng.uniform(1, 1.2)
        radius = np.hypot((across - x) / 16, (down - rng.uniform(-10, 55)) / rng.uniform(5, 8))
        finger = clipped(skin * (1 - 0.35 * radius[..., None] ** 3))
        view = mix(view, finger, np.clip(8 * (1 - radius), 0, 1))
    return view


def _toned(view: Pixels, black: Floats | float, white: Floats, gamma: Floats | float) -> Pixels:
    """Map each channel through a curve from `black` to `white`."""
    curve = (np.arange(256)[:, None, None] / 255) ** gamma
    return cast(Pixels, cv2.LUT(view, clipped(black + (white - black) * curve)))


def _saturated(view: Pixels, factor: float) -> Pixels:
    grey = cv2.cvtColor(to_grey(view), cv2.COLOR_GRAY2RGB)
    return cast(Pixels, cv2.addWeighted(view, factor, grey, 1 - factor, 0))


def _softened(view: Pixels, rng: np.random.Generator) -> Pixels:
    return cast(Pixels, cv2.GaussianBlur(view, (0, 0), rng.uniform(0.2, 1.2)))
