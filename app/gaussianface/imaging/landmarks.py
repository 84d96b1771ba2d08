"""Five landmarks from a cascade of regression trees, read on a standard view of the face."""

from pathlib import Path

import dlib
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.align import Frame
from gaussianface.imaging.geometry import invert, mirror_landmarks, transform, warp

LANDMARK_NAMES = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")

# In this view the detector's box is, on average, the central square of BOX_SIDE pixels.
VIEW_SIDE, BOX_SIDE = 144, 96
VIEW = Frame((VIEW_SIDE, VIEW_SIDE), np.array([(53, 53), (91, 53), (72, 73), (55, 93), (89, 93)]))
VIEW_CENTRE = np.full(2, VIEW_SIDE / 2)
_MARGIN = (VIEW_SIDE - BOX_SIDE) // 2
VIEW_BOX = dlib.rectangle(_MARGIN, _MARGIN, _MARGIN + BOX_SIDE - 1, _MARGIN + BOX_SIDE - 1)

PASSES = 3


class LandmarkPredictor:
    def __init__(self, path: Path) -> None:
        self._trees = dlib.shape_predictor(str(path))

    def locate(self, grey: Pixels, to_view: Floats) -> Floats:
        """Landmarks of shape (5, 2) in the photo, from a rough transform onto the view.

        Each pass levels and centres the face for the next. dlib answers in whole pixels, so
        the later passes are averaged.
        """
        found = []
        for _ in range(PASSES):
            view = warp(grey, to_view, VIEW.size)
            mirrored = mirror_landmarks(self._predict(view[:, ::-1].copy()), VIEW_SIDE)
            found.append(transform(invert(to_view), (self._predict(view) + mirrored) / 2))
            to_view = VIEW.matrix(found[-1])
        landmarks: Floats = np.mean(found[1:], axis=0)
        return landmarks

    def _predict(self, view: Pixels) -> Floats:
        return np.array([(at.x + 0.5, at.y + 0.5) for at in self._trees(view, VIEW_BOX).parts()])
