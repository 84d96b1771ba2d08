"""The damaged views of the last phase: what a person wears, a camera's fault, or worse damage.

Halftone printing, interlacing, posterising and double images are kept for measuring, and must
not be added here.
"""

from copy import deepcopy
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.crop_frames import NETWORK_FRAME
from gaussianface.training.data import cameras
from gaussianface.training.data.damage import damaged
from gaussianface.training.data.photo_damage import PORTRAIT
from research.networks.descriptor import headwear
from research.networks.descriptor.glasses import clear_glasses

EVERYDAY_SHARE = 0.5
"""Of views that get headwear, glasses or a camera. The others get only the kinds of `damaged`."""
HEADWEAR_SHARE, GLASSES_SHARE, CAMERA_SHARE = 0.35, 0.25, 0.5  # Drawn again until one applies.
ALSO_DAMAGED_SHARE = 0.2
MOVE_THE_LANDMARKS = (cameras.slanted, cameras.wide_lens)
PLACES = np.dstack([*np.indices(PORTRAIT.size, np.float32)[::-1]]) + 0.5
"""Each pixel's own (x, y) in a portrait."""


def damaged_view(view: Pixels, texture: Pixels, rng: np.random.Generator) -> Pixels:
    """A copy of an aligned face that should keep its embedding. `texture` is any other picture."""
    if rng.random() >= EVERYDAY_SHARE:
        return damaged(view, texture, rng)
    chosen = np.zeros(3, bool)
    while not chosen.any():
        chosen = rng.random(3) < [HEADWEAR_SHARE, GLASSES_SHARE, CAMERA_SHARE]
    has_headwear, has_glasses, has_camera = chosen
    fault = cameras.FAULTS[rng.integers(len(cameras.FAULTS))] if has_camera else None
    if has_glasses and fault is not cameras.in_glasses:
        view = clear_glasses(view, rng)
    if has_headwear:
        view = headwear.KINDS[rng.integers(len(headwear.KINDS))](view, texture, rng)
    if fault:
        view = with_fault(view, fault, rng)
    return damaged(view, texture, rng) if rng.random() < ALSO_DAMAGED_SHARE else view


def with_fault(view: Pixels, fault: cameras.Fault, rng: np.random.Generator) -> Pixels:
    """The view through a simulated camera, aligned again by where its landmarks then lie."""
    landmarks = PORTRAIT.landmarks
    if fault in MOVE_THE_LANDMARKS:
        landmarks = _moved_landmarks(fault, deepcopy(rng))
    portrait = fault(PORTRAIT.cut(view, NETWORK_FRAME.landmarks), rng)
    # A stream is smaller than the portrait.
    return NETWORK_FRAME.cut(cast(Pixels, cv2.resize(portrait, PORTRAIT.size)), landmarks)


def _moved_landmarks(fault: cameras.Fault, rng: np.random.Generator) -> Floats:
    """Warp a picture of places as the portrait will be warped, and find each landmark in it."""
    places, sources = PLACES.reshape(-1, 2), fault(cast(Pixels, PLACES), rng).reshape(-1, 2)
    # A strong warp shows the face again near the edges, so the place that moved least is preferred.
    moved = np.hypot(*(sources - places).T)
    nearest = [np.argmin(np.hypot(*(sources - at).T) + moved / 4) for at in PORTRAIT.landmarks]
    return np.array(places[nearest], float)
