"""Find faces with dlib's HOG detector, trying harder only while nothing convincing is found."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

import dlib
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import InvalidRequestError, MultipleFacesError, NoFaceError
from gaussianface.imaging import geometry
from gaussianface.imaging.landmarks import BOX_SIDE, VIEW, VIEW_CENTRE, LandmarkPredictor

FaceChoice: TypeAlias = Literal["largest", "central", "single"]

# Detector scores. Below CONVINCING, a candidate is scored again once it is level and centred.
CANDIDATE, ACCEPTED, CONVINCING = -0.4, 0.0, 0.6
# The detector sees faces of about 75 pixels and more, so each scan brings the photo to a scale.
FIRST_LONG_SIDE, LEAST_LONG_SIDE, MOST_SCAN_PIXELS, MOST_ENLARGEMENT = 1024, 200, 16e6, 2.0
TIGHT_CROP_MARGIN = 0.15
TURNS = (90, 270, 180, 35, -35)
TURN_HANDICAP = 0.4  # Most photos are upright, so a turn must score clearly better.
MOST_FACES = 100


@dataclass(frozen=True)
class Detection:
    landmarks: Floats
    score: float

    @property
    def centre(self) -> Floats:
        return geometry.transform(geometry.invert(VIEW.matrix(self.landmarks)), VIEW_CENTRE)

    @property
    def side(self) -> float:
        """The width of the face's square, in the photo's pixels."""
        return BOX_SIDE / geometry.scale_of(VIEW.matrix(self.landmarks))

    def overlaps(self, other: "Detection") -> bool:
        return bool(np.linalg.norm(self.centre - other.centre) < 0.4 * max(self.side, other.side))


class Scan(NamedTuple):
    scale: float
    degrees: float = 0
    margin: float = 0


class FaceFinder:
    """Safe to share between threads: one at a time uses dlib's objects."""

    def __init__(self, landmarks_file: Path) -> None:
        self._detector = dlib.get_frontal_face_detector()
        self._predictor = LandmarkPredictor(landmarks_file)
        self._lock = threading.Lock()

    def find(self, pixels: Pixels, scans: Sequence[Scan] = ()) -> list[Detection]:
        """Every face found, largest first. `scans` replaces the usual ways to look."""
        grey = geometry.to_grey(pixels)
        faces: list[Detection] = []
        with self._lock:
            for scan in scans or _scans(*grey.shape):
                faces = _merged(faces + self._scan(grey, scan))
                if faces and faces[0].score >= CONVINCING:
                    break
        return sorted(faces, key=lambda face: -face.side)

    def _scan(self, grey: Pixels, scan: Scan) -> list[Detection]:
        size = np.array(grey.shape[::-1])
        turn = np.abs(geometry.similarity(scan.scale, scan.degrees, size, size)[:, :2])
        canvas = np.maximum(np.rint(turn @ size + 2 * scan.margin * scan.scale * size.min()), 1)
        to_canvas = geometry.similarity(scan.scale, scan.degrees, size / 2, canvas / 2)
        scanned = geometry.warp(grey, to_canvas, (int(canvas[0]), int(canvas[1])))
        boxes, scores, _ = self._detector.run(scanned, 0, CANDIDATE)
        faces = []
        for box, score in list(zip(boxes, scores, strict=True))[:MOST_FACES]:
            centre = np.array([box.dcenter().x, box.dcenter().y])
            to_view = geometry.similarity(
                scan.scale * BOX_SIDE / box.width(),
                scan.degrees,
                geometry.transform(geometry.invert(to_canvas), centre),
                VIEW_CENTRE,
            )
            landmarks = self._predictor.locate(grey, to_view)
            if score < CONVINCING:
                score = max(score, self._levelled_score(grey, landmarks))
            face = Detection(landmarks, score - (TURN_HANDICAP if scan.degrees else 0))
            # Repeated edge pixels can look like a face.
            if face.score >= ACCEPTED and np.all((face.centre > 0) & (face.centre < size)):
                faces.append(face)
        return faces

    def _levelled_score(self, grey: Pixels, landmarks: Floats) -> float:
        view = geometry.warp(grey, VIEW.matrix(landmarks), VIEW.size)
        return float(max(self._detector.run(view, 0, CANDIDATE)[1], default=CANDIDATE))


def _scans(height: int, width: int) -> Iterator[Scan]:
    """The ways to look at a photo, likeliest and cheapest first."""
    long_side = max(height, width)
    first = float(np.clip(long_side, LEAST_LONG_SIDE, FIRST_LONG_SIDE)) / long_side
    yield Scan(first)
    yield Scan(first, margin=TIGHT_CROP_MARGIN)
    for degrees in TURNS:
        yield Scan(first, degrees, TIGHT_CROP_MARGIN)
    scale, finest = first, min(MOST_ENLARGEMENT, np.sqrt(MOST_SCAN_PIXELS / (height * width)))
    while scale < finest:
        scale = min(2.2 * scale, finest)
        yield Scan(scale)


def _merged(faces: list[Detection]) -> list[Detection]:
    """The best-scoring sight of each face, best first."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(face.overlaps(other) for other in kept):
            kept.append(face)
    return kept


def choose(faces: list[Detection], choice: FaceChoice, pixels: Pixels) -> Detection:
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
