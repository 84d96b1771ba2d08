"""Find the faces in a photo, trying harder only while nothing convincing is found."""

import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import ACCEPTED, CONVINCING, DetectedFace
from gaussianface.imaging.detectors import Detector, Hog, YuNet
from gaussianface.imaging.landmarks import LandmarkPredictor

SMALLEST_SEEN = 72  # Pixels of a face's width. Each scan brings the photo to a scale for that.
FIRST_LONG_SIDE, LEAST_LONG_SIDE, MOST_SCAN_PIXELS, MOST_ENLARGEMENT = 1024, 200, 16e6, 2.0
TIGHT_CROP_MARGIN = 0.15
TURNS = (90, 270, 180, 35, -35)
TURN_HANDICAP = 0.4  # Most photos are upright, so a turn must score clearly better.


class Scan(NamedTuple):
    scale: float
    degrees: float = 0
    margin: float = 0


class FaceFinder:
    """Safe to share between threads: one at a time uses the detector and the predictor."""

    def __init__(self, landmarks_file: Path, yunet: bytes | None = None) -> None:
        predictor = LandmarkPredictor(landmarks_file)
        self._detector: Detector = YuNet(predictor, yunet) if yunet else Hog(predictor)
        self._lock = threading.Lock()

    def find(self, pixels: Pixels, scans: Sequence[Scan] = ()) -> list[DetectedFace]:
        """Every face found, largest first. `scans` replaces the usual ways to look."""
        grey = geometry.to_grey(pixels)
        faces: list[DetectedFace] = []
        with self._lock:
            for scan in scans or _scans(*grey.shape):
                if faces and scan.scale > max(1, first_scale(max(grey.shape))):
                    break  # Enlarging is slow, and could only add faces smaller than these.
                faces = _merged(faces + self._scan(pixels, grey, scan))
                if faces and faces[0].score >= CONVINCING:
                    break
        return sorted(faces, key=lambda face: -face.side)

    def _scan(self, pixels: Pixels, grey: Pixels, scan: Scan) -> list[DetectedFace]:
        size = np.array(grey.shape[::-1])
        turn = np.abs(geometry.similarity(scan.scale, scan.degrees, size, size)[:, :2])
        canvas = np.maximum(np.rint(turn @ size + 2 * scan.margin * scan.scale * size.min()), 1)
        to_canvas = geometry.similarity(scan.scale, scan.degrees, size / 2, canvas / 2)
        found = self._detector.faces(pixels, grey, to_canvas, (int(canvas[0]), int(canvas[1])))
        if scan.degrees:
            found = (DetectedFace(face.landmarks, face.score - TURN_HANDICAP) for face in found)
        return [
            face
            for face in found
            # Repeated edge pixels can look like a face.
            if face.score >= ACCEPTED and np.all((face.centre > 0) & (face.centre < size))
        ]


def first_scale(long_side: int) -> float:
    return min(max(long_side, LEAST_LONG_SIDE), FIRST_LONG_SIDE) / long_side


def _scans(height: int, width: int) -> Iterator[Scan]:
    """The ways to look at a photo, likeliest and cheapest first."""
    first = first_scale(max(height, width))
    yield Scan(first)
    yield Scan(first, margin=TIGHT_CROP_MARGIN)
    for degrees in TURNS:
        yield Scan(first, degrees, TIGHT_CROP_MARGIN)
    scale, finest = first, min(MOST_ENLARGEMENT, np.sqrt(MOST_SCAN_PIXELS / (height * width)))
    while scale < finest:
        scale = min(2.2 * scale, finest)
        yield Scan(scale)


def _merged(faces: list[DetectedFace]) -> list[DetectedFace]:
    """The best-scoring sight of each face, best first."""
    kept: list[DetectedFace] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(face.overlaps(other) for other in kept):
            kept.append(face)
    return kept
