"""Find the faces in a photo. Turned and enlarged copies are scanned only if no face is clear."""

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

MIN_FACE_SIDE = 72  # The narrowest face that a scan finds, in pixels of the scaled photo.
FIRST_LONG_SIDE, MIN_LONG_SIDE, MAX_SCAN_PIXELS, MAX_ENLARGEMENT = 1024, 200, 16e6, 2.0
TIGHT_CROP_MARGIN = 0.15
TURNS = (90, 270, 180, 35, -35)
TURN_PENALTY = 0.4  # Most photos are upright, so a turn must score clearly better.


class Scan(NamedTuple):
    """One run of the detector, on a copy of the photo that is scaled, turned and padded."""

    scale: float
    degrees: float = 0
    """Clockwise."""
    margin: float = 0
    """Padding on each side, as a share of the short side, for faces that fill the frame."""


class FaceFinder:
    """Finds faces and their landmarks. Threads may share it, and take turns."""

    def __init__(self, landmarks_file: Path, yunet: bytes | None = None) -> None:
        predictor = LandmarkPredictor(landmarks_file)
        self._detector: Detector = YuNet(predictor, yunet) if yunet else Hog(predictor)
        self._lock = threading.Lock()

    def find(self, pixels: Pixels, scans: Sequence[Scan] = ()) -> list[DetectedFace]:
        """Every face found, largest first. `scans` replaces the default series of scans."""
        grey = geometry.to_grey(pixels)
        faces: list[DetectedFace] = []
        with self._lock:
            for scan in scans or _default_scans(*grey.shape):
                if faces and scan.scale > max(1, first_scale(max(grey.shape))):
                    break  # Enlarging is slow, and could only add faces smaller than these.
                faces = _without_duplicates(faces + self._scan(pixels, grey, scan))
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
            found = (DetectedFace(face.landmarks, face.score - TURN_PENALTY) for face in found)
        return [
            face
            for face in found
            # Repeated edge pixels can look like a face.
            if face.score >= ACCEPTED and np.all((face.centre > 0) & (face.centre < size))
        ]


def first_scale(long_side: int) -> float:
    """The first scan's scale, which brings a photo's long side to 200 to 1,024 pixels."""
    return min(max(long_side, MIN_LONG_SIDE), FIRST_LONG_SIDE) / long_side


def _default_scans(height: int, width: int) -> Iterator[Scan]:
    """Upright, padded, turned, then enlarged: the likeliest and cheapest scans come first."""
    first = first_scale(max(height, width))
    yield Scan(first)
    yield Scan(first, margin=TIGHT_CROP_MARGIN)
    for degrees in TURNS:
        yield Scan(first, degrees, TIGHT_CROP_MARGIN)
    scale, finest = first, min(MAX_ENLARGEMENT, np.sqrt(MAX_SCAN_PIXELS / (height * width)))
    while scale < finest:
        scale = min(2.2 * scale, finest)
        yield Scan(scale)


def _without_duplicates(faces: list[DetectedFace]) -> list[DetectedFace]:
    """The best-scoring detection of each face, best first."""
    kept: list[DetectedFace] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(face.overlaps(other) for other in kept):
            kept.append(face)
    return kept
