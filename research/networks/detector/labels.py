"""Photos for the detector's training, with their faces model-labelled by YuNet."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from research.networks.photos import decode_or_skip

LEAST_CONFIDENCE, SURE_CONFIDENCE = 0.4, 0.7
LONG_SIDE, TIGHT_LONG_SIDE, BORDER, MOST_DRAWS = 256, 112, 16, 100
BACKGROUND_LONG_SIDE = 448  # Backgrounds are few, and their fine detail holds more false faces.

FindFaces = Callable[[Pixels], tuple[Floats, Floats]]
"""Gives landmarks of shape (faces, 5, 2), and each face's confidence from 0 to 1."""


class LabelledPhoto(NamedTuple):
    pixels: Pixels
    faces: Floats
    """Landmarks, of shape (faces, 5, 2)."""
    doubtful: Floats
    """The landmarks of things that may be faces. The loss ignores them."""


class YuNetTeacher:
    def __init__(self, path: Path) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._detector = cv2.FaceDetectorYN.create(str(path), "", (32, 32), LEAST_CONFIDENCE)

    def __call__(self, pixels: Pixels) -> tuple[Floats, Floats]:
        # A face that fills the frame is found only with room around it.
        padded = cv2.copyMakeBorder(pixels, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_REPLICATE)
        self._detector.setInputSize(padded.shape[1::-1])
        rows = self._detector.detect(cv2.cvtColor(padded, cv2.COLOR_RGB2BGR))[1]
        rows = np.empty((0, 15)) if rows is None else rows
        return rows[:, 4:14].reshape(-1, 5, 2) - BORDER, rows[:, 14]


class PhotoSet:
    """Labels each photo when it is first drawn, and keeps a small copy in memory.

    If `of_people` is false, every face found is marked doubtful, because many are animals' faces.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        teacher: FindFaces,
        of_people: bool,
        tight: bool = False,
        long_side: int = LONG_SIDE,
    ) -> None:
        self.paths, self.tight, self._teacher, self._of_people = paths, tight, teacher, of_people
        self._long_side = TIGHT_LONG_SIDE if tight else long_side
        self._labelled: dict[Path, LabelledPhoto] = {}
        self.scales: dict[Path, float] = {}
        """For each photo, the small copy's width divided by the original's."""

    def draw(self, rng: np.random.Generator) -> LabelledPhoto:
        return self.labelled(self.draw_path(rng))

    def draw_path(self, rng: np.random.Generator) -> Path:
        """A random photo, which shows a face if the set is of people."""
        for _ in range(MOST_DRAWS):
            path = self.paths[rng.choice(len(self.paths))]
            if not self._of_people or len(self.labelled(path).faces):
                return path
        raise DatasetError(f"No face was found in {MOST_DRAWS} photos such as {path}.")

    def labelled(self, path: Path) -> LabelledPhoto:
        if path not in self._labelled:
            self._labelled[path] = self._label(path)
        return self._labelled[path]

    def _label(self, path: Path) -> LabelledPhoto:
        if (pixels := decode_or_skip(path)) is None:
            pixels = np.full((LONG_SIDE, LONG_SIDE, 3), 128, np.uint8)  # It shows no face.
        scale = self.scales[path] = min(1, self._long_side / max(pixels.shape))
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        landmarks, confidences = self._teacher(cast(Pixels, small))
        sure = (confidences >= SURE_CONFIDENCE) & self._of_people
        return LabelledPhoto(cast(Pixels, small), landmarks[sure], landmarks[~sure])
