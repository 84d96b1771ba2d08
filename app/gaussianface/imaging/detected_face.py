"""A face found in a photo, and the choice among several."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import InvalidRequestError, MultipleFacesError, NoFaceError
from gaussianface.imaging import geometry
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.results import FaceChoice

# Scores, on the scale of dlib's detector.
CANDIDATE, ACCEPTED, CONVINCING = -0.4, 0.0, 0.6


@dataclass(frozen=True)
class DetectedFace:
    landmarks: Floats
    score: float

    @cached_property
    def to_view(self) -> Floats:
        return VIEW.matrix(self.landmarks)

    @cached_property
    def centre(self) -> Floats:
        return geometry.transform(geometry.invert(self.to_view), VIEW_CENTRE)

    @property
    def side(self) -> float:
        """The width of the face's square, in the photo's pixels."""
        return BOX_SIDE / geometry.scale_of(self.to_view)

    def overlaps(self, other: "DetectedFace") -> bool:
        return bool(np.linalg.norm(self.centre - other.centre) < 0.4 * max(self.side, other.side))


def choose(faces: list[DetectedFace], choice: FaceChoice, pixels: Pixels) -> DetectedFace:
    """The one face to compare, from faces listed largest first."""
    if choice not in get_args(FaceChoice):
        raise InvalidRequestError(f"Choose one of {', '.join(get_args(FaceChoice))}.", "faces")
    if not faces:
        raise NoFaceError("No face was found. Send a lit, frontal photo of the whole face.")
    if choice == "single" and len(faces) > 1:
        raise MultipleFacesError(f"{len(faces)} faces were found. Send a photo of one person.")
    if choice == "central":
        centre = np.array(pixels.shape[1::-1]) / 2
        return min(faces, key=lambda face: float(np.linalg.norm(face.centre - centre)))
    return faces[0]
