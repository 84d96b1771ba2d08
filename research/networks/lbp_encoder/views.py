"""Pictures for the encoder to learn from: new faces, and copies of each under other conditions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME, CropFrame
from gaussianface.imaging.decode import decode
from gaussianface.imaging.geometry import to_grey, warp
from gaussianface.training.data.drawing import clipped, compressed, mix, smooth_noise
from research.networks.backgrounds import random_patch
from research.networks.descriptor.damaged_views import damaged_view

SIDE = 200
CANVAS = CropFrame((SIDE, SIDE), 1.2 * PAPER_FRAME.landmarks + [28, 18])
"""It holds both the paper's crop and the teacher's, at a finer scale than either."""
NEAR_IN_POSE = 300  # A face is blended with one of this many on either side, in order of turn.
DAMAGED_SHARE = 0.12
INNER_FACE = np.s_[80:150, 65:135]


class FaceSource:
    """Face n is a real one while n is below the number of photos, and after that a blend of two."""

    def __init__(
        self, paths: Sequence[Path], labels: Mapping[Path, Floats], backgrounds: Pixels
    ) -> None:
        if not (known := [(x, labels[x.resolve()]) for x in paths if x.resolve() in labels]):
            raise DatasetError("The labels name none of the photos to train on.")
        self._photos = sorted(known, key=lambda each: _turn(each[1]))
        self._order = np.random.default_rng(0).permutation(len(known))
        self._backgrounds = backgrounds

    def face(self, number: int, rng: np.random.Generator) -> Pixels:
        """A face in `CANVAS`, mirrored half the time."""
        count = len(self._photos)
        face = self._cut(place := self._order[number % count], rng)
        if number >= count:
            other = np.clip(place + rng.integers(-NEAR_IN_POSE, NEAR_IN_POSE), 0, count - 1)
            face = _blended(face, self._cut(other, rng), rng)
        return cast(Pixels, cv2.flip(face, 1)) if rng.random() < 0.5 else face

    def copy(self, face: Pixels, rng: np.random.Generator) -> Pixels:
        """The face in `PAPER_FRAME` and in grey, as another photo of that moment might show it."""
        frame = CANVAS
        if rng.random() < DAMAGED_SHARE:
            frame, crop = NETWORK_FRAME, NETWORK_FRAME.cut(face, CANVAS.landmarks)
            face = damaged_view(crop, random_patch(self._backgrounds, len(crop), rng), rng)
        grey = _rephotographed(to_grey(face), rng)
        landmarks = frame.landmarks + rng.normal(0, len(face) / 170, (5, 2))
        return PAPER_FRAME.cut(grey, landmarks * len(grey) / len(face))

    def _cut(self, place: int, rng: np.random.Generator) -> Pixels:
        """Where a tight photo ends, any picture stands for the hair and the background."""
        path, landmarks = self._photos[place]
        pixels, matrix = decode(path), CANVAS.matrix(landmarks)
        beyond = cv2.warpAffine(
            np.zeros(pixels.shape[:2], np.float32), matrix, CANVAS.size, borderValue=(1,)
        )
        patch = random_patch(self._backgrounds, SIDE, rng)
        other = cv2.convertScaleAbs(patch, alpha=rng.uniform(0.1, 1))
        return mix(warp(pixels, matrix, CANVAS.size), cast(Pixels, other), cv2.blur(beyond, (9, 9)))


def _turn(landmarks: Floats) -> float:
    """How far the nose lies to one side of the eyes, in distances between them."""
    left, right, nose = landmarks[:3, 0]
    return float((nose - (left + right) / 2) / max(right - left, 1))


def _blended(first: Pixels, second: Pixels, rng: np.random.Generator) -> Pixels:
    """Mix two faces by a smooth and symmetric mask, in the skin tone of the first."""
    tones = [np.array(cv2.mean(face[INNER_FACE])[:3]) + 8 for face in (first, second)]
    second = cast(Pixels, cv2.transform(second, np.diag(tones[0] / tones[1])))
    field = smooth_noise(SIDE, int(rng.integers(4, 8)), rng)
    return mix(first, second, np.clip(0.5 + rng.uniform(0.3, 1) * (field + field[:, ::-1]), 0, 1))


def _rephotographed(grey: Pixels, rng: np.random.Generator) -> Pixels:
    """LBP reads the finest detail, so each copy has its own size, sharpness, light and grain."""
    side = round(len(grey) * rng.uniform(0.6, 1))
    values: Floats = cv2.resize(grey, (side, side)).astype(np.float32)
    if (kind := rng.random()) < 0.5:
        soft = np.asarray(cv2.GaussianBlur(values, (0, 0), rng.uniform(0.5, 1.5)), np.float32)
        values = soft if kind < 0.1 else values + rng.uniform(0.3, 2) * (values - soft)
    light = rng.uniform(0, 0.3) * smooth_noise(side, int(rng.integers(2, 5)), rng)
    values *= np.exp(light + np.float32(rng.normal(0.15, 0.25)))
    values += rng.exponential(1.5) * rng.standard_normal((side, side), np.float32)
    grey = clipped(values)
    if rng.random() < 0.6:
        return to_grey(compressed(np.dstack([grey] * 3), int(rng.integers(40, 95))))
    return grey
