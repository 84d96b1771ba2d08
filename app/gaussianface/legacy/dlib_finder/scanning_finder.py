"""Find faces with HOG or YuNet. Turned and enlarged copies are scanned if no face is clear."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.detected_face import (
    ACCEPTED,
    CONVINCING,
    DetectedFace,
    any_convincing,
    without_duplicates,
)
from gaussianface.legacy.dlib_finder.detectors import Detector, Hog, YuNet
from gaussianface.legacy.dlib_finder.predictor import LandmarkPredictor
from gaussianface.results import FaceChoice

MIN_FACE_SIDE = 72  # The narrowest face that a scan finds, in pixels of the scaled photo.
FIRST_LONG_SIDE, MIN_LONG_SIDE, MAX_SCAN_PIXELS, MAX_ENLARGEMENT = 1024, 200, 16e6, 2.0
TIGHT_CROP_MARGIN, TIGHT_CROP_SIDE, COARSE_LONG_SIDE = 0.15, 120, 480
BYSTANDER_SHARE = 0.55  # Faces down to this share of the largest one's width are still found.
TURNS = (90, 270, 180, 35, -35)
TURN_PENALTY = 0.4  # Most photos are upright, so a turn must score clearly better.


class Scan(NamedTuple):
    """One run of the detector, on a copy of the photo that is scaled, turned and padded."""

    scale: float
    degrees: float = 0
    """Clockwise."""
    margin: float = 0
    """Padding on each side, as a share of the short side, for faces that fill the frame."""


class ScanningFinder:
    """A `FaceFinder` whose landmarks come from dlib's predictor. Threads take turns at it."""

    def __init__(self, landmarks_file: Path, yunet: bytes | None = None) -> None:
        predictor = LandmarkPredictor(landmarks_file)
        self._detector: Detector = YuNet(predictor, yunet) if yunet else Hog(predictor)
        self._lock = threading.Lock()

    def find(self, pixels: Pixels) -> list[DetectedFace]:
        return self._search(pixels, _default_scans(*pixels.shape[:2]))

    def find_quickly(self, pixels: Pixels, choice: FaceChoice | None) -> list[DetectedFace]:
        """One upright scan. For `largest`, much smaller faces are not searched for."""
        scale = first_scale(long_side := max(pixels.shape))
        if choice == "largest":
            faces = self._search(pixels, [Scan(coarse := COARSE_LONG_SIDE / long_side)])
            if any_convincing(faces):
                scale = min(scale, MIN_FACE_SIDE / (BYSTANDER_SHARE * faces[0].side))
                if scale <= coarse:
                    return faces
        return self._search(pixels, [Scan(scale)])

    def find_near(self, pixels: Pixels, landmarks: Floats) -> DetectedFace | None:
        return None  # These models find a face only by a scan.

    def find_in_crop(self, pixels: Pixels) -> list[DetectedFace]:
        return self._search(
            pixels, [Scan(TIGHT_CROP_SIDE / max(pixels.shape), 0, TIGHT_CROP_MARGIN)]
        )

    def _search(self, pixels: Pixels, scans: Iterable[Scan]) -> list[DetectedFace]:
        grey = geometry.to_grey(pixels)
        faces: list[DetectedFace] = []
        with self._lock:
            for scan in scans:
                if faces and scan.scale > max(1, first_scale(max(grey.shape))):
                    break  # Enlarging is slow, and could only add faces smaller than these.
                faces = without_duplicates(faces + self._scan(pixels, grey, scan))
                if faces and faces[0].score >= CONVINCING:
                    break
        return sorted(faces, key=lambda face: -face.side)

    def _scan(self, pixels: Pixels, grey: Pixels, scan: Scan) -> list[DetectedFace]:
        size = np.array(grey.shape[::-1])
        turn = np.abs(geometry.similarity_matrix(scan.scale, scan.degrees, size, size)[:, :2])
        canvas = np.maximum(np.rint(turn @ size + 2 * scan.margin * scan.scale * size.min()), 1)
        to_canvas = geometry.similarity_matrix(scan.scale, scan.degrees, size / 2, canvas / 2)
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
