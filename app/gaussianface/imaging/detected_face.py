"""A face found in a photo, and the choice among several."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import InvalidRequestError, MultipleFacesError, NoFaceError
from gaussianface.imaging import geometry
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE
from gaussianface.results import FaceChoice

# Scores are on the scale of dlib's detector. From CANDIDATE up, a detection is scored again. From
# ACCEPTED up, it counts as a face. From CONVINCING up, no further scan is needed.
CANDIDATE, ACCEPTED, CONVINCING = -0.4, 0.0, 0.6
CONFIDENCE_SLOPE = 4  # Maps ACCEPTED to a confidence of 0.5, and CONVINCING to 0.92.
MAX_FACES = 100
NO_FACE = "No face was found. Send a lit, frontal photo of the whole face."


@dataclass(frozen=True)
class DetectedFace:
    landmarks: Floats
    """Shape (5, 2): x and y in the photo's pixels, in the order of `LANDMARK_NAMES`."""
    score: float
    """The detector's score; see `ACCEPTED`."""
    light: float | None = None
    occlusion: float | None = None
    """These two are as in `Quality`. Only the landmark network gives them."""

    @property
    def confidence(self) -> float:
        """The score on a logistic curve from 0 to 1. It is not a calibrated probability."""
        return 1 / (1 + math.exp(-CONFIDENCE_SLOPE * self.score))

    @cached_property
    def to_view(self) -> Floats:
        """The 2 x 3 transform from the photo to the level, centred `VIEW` of this face."""
        return VIEW.matrix(self.landmarks)

    @cached_property
    def centre(self) -> Floats:
        """The middle of the face's square, as (x, y) in the photo's pixels."""
        return geometry.transform(geometry.invert(self.to_view), VIEW_CENTRE)

    @cached_property
    def side(self) -> float:
        """The width of the face's square, in the photo's pixels."""
        return BOX_SIDE / geometry.scale_of(self.to_view)

    def overlaps(self, other: "DetectedFace") -> bool:
        """Whether the two are so close that they must be detections of one face."""
        return math.dist(self.centre, other.centre) < 0.4 * max(self.side, other.side)


def any_convincing(faces: list[DetectedFace]) -> bool:
    return any(face.score >= CONVINCING for face in faces)


def without_duplicates(faces: list[DetectedFace]) -> list[DetectedFace]:
    """The best-scoring detection of each face, best first."""
    kept: list[DetectedFace] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(face.overlaps(other) for other in kept):
            kept.append(face)
    return kept


def check_choice(choice: FaceChoice, option: str = "faces") -> FaceChoice:
    """Return `choice`, or refuse it under the name of its `option`."""
    if choice not in get_args(FaceChoice):
        raise InvalidRequestError(f"Choose one of {', '.join(get_args(FaceChoice))}.", option)
    return choice


def choose(faces: list[DetectedFace], choice: FaceChoice, pixels: Pixels) -> DetectedFace:
    """The one face to compare, from faces listed largest first."""
    check_choice(choice)
    if not faces:
        raise NoFaceError(NO_FACE)
    if choice == "single" and len(faces) > 1:
        raise MultipleFacesError(f"{len(faces)} faces were found. Send a photo of one person.")
    if choice == "central":
        centre = np.array(pixels.shape[1::-1]) / 2
        return min(faces, key=lambda face: float(np.linalg.norm(face.centre - centre)))
    return faces[0]
