"""Five landmarks from a cascade of regression trees, read on the standard view of the face."""

from pathlib import Path

import cv2
import dlib
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging.geometry import invert, mirror_landmarks, transform, warp
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_SIDE

_MARGIN = (VIEW_SIDE - BOX_SIDE) // 2
VIEW_BOX = dlib.rectangle(_MARGIN, _MARGIN, _MARGIN + BOX_SIDE - 1, _MARGIN + BOX_SIDE - 1)

PASSES = ((False,), (True,), (False, True))
"""For each pass, one flag for each of its predictions: whether the view is mirrored first."""


class LandmarkPredictor:
    """dlib's shape predictor, loaded from a bundle's `landmarks.dat`."""

    def __init__(self, path: Path) -> None:
        self._trees = dlib.shape_predictor(str(path))

    def locate(self, grey: Pixels, to_view: Floats) -> Floats:
        """Landmarks of shape (5, 2) in the photo, from a rough transform onto the view.

        Each pass levels and centres the face for the next. dlib answers in whole pixels, so
        all predictions but the first are averaged.
        """
        found: list[Floats] = []
        for mirrorings in PASSES:
            to_view = VIEW.matrix(found[-1]) if found else to_view
            view, to_photo = warp(grey, to_view, VIEW.size), invert(to_view)
            found += [transform(to_photo, self._predict(view, each)) for each in mirrorings]
        landmarks: Floats = np.mean(found[1:], axis=0)
        return landmarks

    def _predict(self, view: Pixels, mirrored: bool) -> Floats:
        shape = self._trees(cv2.flip(view, 1) if mirrored else view, VIEW_BOX)
        points = np.array([(at.x + 0.5, at.y + 0.5) for at in map(shape.part, range(5))])
        return mirror_landmarks(points, VIEW_SIDE) if mirrored else points
