"""Random training views of aligned faces, for distillation.

Tens of thousands of faces are too few to train on. The teacher can label any picture, so most views
blend two faces into a new one.
"""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels, unit_length
from gaussianface.imaging.geometry import similarity_matrix, to_grey, warp
from gaussianface.training.data.damage import COLUMNS, ROWS, SIDE
from gaussianface.training.data.drawing import compressed, mix, smooth_noise
from research.networks.backgrounds import random_patch

BLEND_CANDIDATES = 12
BLENDED_SHARE, SURROUNDED_SHARE, GREY_SHARE = 0.6, 0.5, 0.07
SHARPENED_SHARE, NOISY_SHARE, COMPRESSED_SHARE = 0.3, 0.15, 0.15


@dataclass(frozen=True)
class ViewSource:
    crops: Pixels
    """Aligned faces, of shape (faces, 112, 112, 3)."""
    backgrounds: Pixels
    """Pictures without faces, of shape (pictures, side, side, 3) with a side over 112."""

    def face(self, rng: np.random.Generator) -> Pixels:
        """A random undamaged face: often a blend of two, and always moved and tinted a little."""
        view = self.crops[rng.integers(len(self.crops))]
        if rng.random() < BLENDED_SHARE:
            others = self.crops[rng.integers(len(self.crops), size=BLEND_CANDIDATES)]
            view = _blended(view, _most_alike(view, others), rng)
        if rng.random() < SURROUNDED_SHARE:
            view = self._surrounded(view, rng)
        return _rephotographed(jittered(view, rng), rng)

    def background(self, rng: np.random.Generator) -> Pixels:
        """A random square of a picture without faces, at the size of a view."""
        return random_patch(self.backgrounds, SIDE, rng)

    def _surrounded(self, view: Pixels, rng: np.random.Generator) -> Pixels:
        """Draw hair and a background around the face, where a tight crop has smeared pixels."""
        hair = cv2.GaussianBlur(to_grey(self.background(rng)), (0, 0), rng.uniform(0.3, 1.5))
        colour = rng.uniform(0.08, 1) ** 1.5 * np.array([1, 0.85, 0.7]) ** rng.uniform(0, 1.6)
        hair = cv2.transform(hair // 2 + 90, colour[:, None])
        width, top = rng.uniform(40, 54), rng.uniform(2, 28)
        outside = _outside_head(width, top, rng) * np.clip((rng.uniform(45, 120) - ROWS) / 15, 0, 1)
        view = mix(view, cast(Pixels, hair), outside)
        return mix(view, self.background(rng), _outside_head(width + 8, top - 30, rng))


def _outside_head(half_width: float, top: float, rng: np.random.Generator) -> Floats:
    """A mask that is 0 inside a ragged oval around the face, open at the neck, and 1 outside."""
    radius = np.hypot((COLUMNS - 56) / half_width, np.minimum(ROWS - 62, 0) / (62 - top))
    ragged = radius + 0.04 * smooth_noise(SIDE, int(rng.integers(4, 20)), rng)
    outside: Floats = np.clip((ragged - 1) / rng.uniform(0.03, 0.2) + 0.5, 0, 1)
    return outside


def _most_alike(view: Pixels, others: Pixels) -> Pixels:
    """The one of `others` nearest to `view` in pose and light. Unlike poses blend badly."""
    ours, theirs = (
        each[..., 40:108:3, 24:88:3, 1].reshape(*each.shape[:-3], -1) for each in (view, others)
    )
    centred = theirs - theirs.mean(1, keepdims=True)
    best: Pixels = others[np.argmax(unit_length(centred) @ ours)]
    return best


def _blended(first: Pixels, second: Pixels, rng: np.random.Generator) -> Pixels:
    """Mix two faces by a smooth random mask, in the skin tone of the first."""
    tones = [np.array(cv2.mean(face[45:95, 35:77])[:3]) + 8 for face in (first, second)]
    second = cast(Pixels, cv2.transform(second, np.diag(tones[0] / tones[1])))
    field = smooth_noise(SIDE, int(rng.integers(3, 6)), rng)
    if rng.random() < 0.7:  # Real faces are nearly symmetric.
        field = (field + field[:, ::-1]) / 2**0.5
    return mix(first, second, np.clip(0.4 + rng.uniform(0.1, 1) * field, 0, 1))


def jittered(face: Pixels, rng: np.random.Generator) -> Pixels:
    """The face slightly moved, stretched and tinted, and mirrored half the time."""
    centre = np.full(2, SIDE / 2)
    matrix = similarity_matrix(
        np.exp(rng.normal(0, 0.03)), rng.normal(0, 2), centre, centre + rng.normal(0, 1, 2)
    )
    stretch = np.exp(rng.normal(0, 0.03))  # A wider or narrower head is another new face.
    matrix[0] = stretch * matrix[0] + [0, 0, (1 - stretch) * SIDE / 2]
    view = warp(face, matrix, (SIDE, SIDE))
    gains = np.exp(rng.normal(0.05, 0.15) + rng.normal(0, 0.04, 3))
    levels = (np.arange(256)[:, None, None] / 255) ** np.exp(rng.normal(-0.08, 0.18)) * gains
    view = cast(Pixels, cv2.LUT(view, np.clip(255 * levels, 0, 255).astype(np.uint8)))
    return cast(Pixels, cv2.flip(view, 1)) if rng.random() < 0.5 else view


def _rephotographed(view: Pixels, rng: np.random.Generator) -> Pixels:
    """Add the fine detail of real photos, which blending and resampling smooth away."""
    if rng.random() < SHARPENED_SHARE:
        amount, soft = rng.uniform(0.3, 2), cv2.GaussianBlur(view, (0, 0), rng.uniform(0.6, 1.5))
        view = cast(Pixels, cv2.addWeighted(view, 1 + amount, soft, -amount, 0))
    if rng.random() < NOISY_SHARE:
        noise = rng.standard_normal((SIDE, SIDE, 1), np.float32) * rng.uniform(1, 7)
        view = np.clip(view + noise, 0, 255).astype(np.uint8)
    if rng.random() < COMPRESSED_SHARE:
        view = compressed(view, int(rng.integers(40, 95)))
    return np.repeat(to_grey(view)[..., None], 3, axis=2) if rng.random() < GREY_SHARE else view
