"""Labelled photos for the detector and the landmark network, kept small and in memory."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.imaging.decode import decode
from gaussianface.imaging.detected_face import DetectedFace
from research.networks.labels import Labels, main_faces

WIDEST_FACE, LONGEST_SIDE = 96, 448
MOST_WEIGHT = 6000
# In a background, a doubtful face with lower log odds than this is taken to be no face.
LEAST_IN_BACKGROUND = -4.0


class LabelledPhoto(NamedTuple):
    pixels: Pixels
    faces: Floats
    """Landmarks, of shape (faces, 5, 2)."""
    doubtful: Floats
    """The landmarks of things that may be faces. The loss ignores them."""


class PhotoSet:
    """The photos of one file of labels. Each is read when it is first drawn.

    A set `of_people` leaves out photos without a sure face. In any other set every face counts as
    doubtful, because some are animals' faces.
    """

    def __init__(self, labels: Labels, of_people: bool) -> None:
        self.main_faces = main_faces(labels) if of_people else {}
        self.paths: list[Path] = [*(self.main_faces if of_people else labels)]
        if not self.paths:
            raise DatasetError("A file of labels names no photo to train on.")
        self._labels, self._of_people = labels, of_people
        self._photos: dict[Path, LabelledPhoto] = {}

    def draw(self, rng: np.random.Generator) -> LabelledPhoto:
        return self.photo(self.draw_path(rng))

    def draw_path(self, rng: np.random.Generator) -> Path:
        return self.paths[rng.integers(len(self.paths))]

    def photo(self, path: Path) -> LabelledPhoto:
        if path not in self._photos:
            self._photos[path] = self._read(path)
        return self._photos[path]

    def _read(self, path: Path) -> LabelledPhoto:
        pixels, labels = decode(path), self._labels[path]
        scale = min(1, LONGEST_SIDE / max(pixels.shape))
        if self._of_people:
            scale = min(scale, WIDEST_FACE / DetectedFace(self.main_faces[path].landmarks, 0).side)
        else:
            labels = [each for each in labels if each.log_odds > LEAST_IN_BACKGROUND]
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        landmarks = scale * np.array([each.landmarks for each in labels]).reshape(-1, 5, 2)
        sure = np.array([each.grade != "doubtful" and self._of_people for each in labels], bool)
        return LabelledPhoto(cast(Pixels, small), landmarks[sure], landmarks[~sure])


def draw_set(sets: Sequence[PhotoSet], rng: np.random.Generator) -> PhotoSet:
    """A set's chance follows its size up to `MOST_WEIGHT`, so a huge one leaves room for others."""
    bounds = np.cumsum([min(len(each.paths), MOST_WEIGHT) for each in sets])
    return sets[int(np.searchsorted(bounds, rng.integers(bounds[-1]), side="right"))]
