"""Find the landmarks of portraits, and the backgrounds that show no face, with YuNet."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.imaging import geometry
from research.networks.photos import readable

CANVAS, PHOTO_SIDE, LEAST_CONFIDENCE = 128, 100, 0.6
BACKGROUND_SIDE = 224


class PortraitAligner:
    """Aligns the face in a portrait. It uses YuNet's landmarks, which also work on profiles."""

    def __init__(self, yunet: Path) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self._detector = cv2.FaceDetectorYN.create(
            str(yunet), "", (CANVAS, CANVAS), LEAST_CONFIDENCE
        )

    def landmarks(self, pixels: Pixels) -> Floats | None:
        """Five points of shape (5, 2) on the most central face, or None if there is no face."""
        size, centre = np.array(pixels.shape[1::-1]), np.full(2, CANVAS / 2)
        to_canvas = geometry.similarity_matrix(PHOTO_SIDE / size.max(), 0, size / 2, centre)
        canvas = geometry.warp(pixels, to_canvas, (CANVAS, CANVAS))
        rows = self._detector.detect(cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR))[1]
        if rows is None:
            return None
        faces = rows[:, 4:14].reshape(-1, 5, 2)
        central = faces[np.linalg.norm(faces.mean(1) - centre, axis=1).argmin()]
        return geometry.transform(geometry.invert(to_canvas), central)

    def backgrounds(self, paths: Iterable[Path]) -> Pixels:
        """The pictures that show no face, squeezed to shape (pictures, 224, 224, 3)."""
        size = (BACKGROUND_SIDE, BACKGROUND_SIDE)
        resize = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA)
        small = (cast(Pixels, resize(pixels)) for pixels in readable(paths))
        if not (faceless := [each for each in small if self.landmarks(each) is None]):
            raise DatasetError("The backgrounds hold no readable picture without a face.")
        return np.stack(faceless)
