"""Find faces with a network in YuNet's format alone, which also places the landmarks."""

import threading
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.crop_frames import CropFrame
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import (
    ACCEPTED,
    MAX_FACES,
    DetectedFace,
    without_duplicates,
)
from gaussianface.imaging.ghosts import without_ghosts
from gaussianface.imaging.landmarks import VIEW
from gaussianface.imaging.quality import measure_quality
from gaussianface.results import FaceChoice, Quality

YUNET_FILE = "yunet.onnx"
CANDIDATE_CONFIDENCE, ACCEPTED_CONFIDENCE = 0.5, 0.7
SCORE_SLOPE = 3  # Maps a confidence of 0.9 to `CONVINCING`.
# YuNet finds faces from about 15 to 300 pixels wide. These are the long sides of its scans.
COARSE_SIDE, USUAL_SIDE, FINE_SIDE = 128, 640, 1600
MARGIN = 0.15  # Of the short side, around the coarse scan, for a face that fills the photo.
CLOSE_VIEW = CropFrame((160, 160), VIEW.landmarks + 8)


@dataclass(frozen=True)
class YuNetModels:
    """The `FinderModels` of a `YuNetFinder`: the contents of one ONNX file."""

    onnx: bytes

    @property
    def files(self) -> dict[str, bytes]:
        return {YUNET_FILE: self.onnx}

    def load(self) -> "YuNetFinder":
        return YuNetFinder(self.onnx)

    def measure_quality(self, face: DetectedFace, crop: Pixels, photo: Photo) -> Quality:
        return measure_quality(face, crop, photo)


class YuNetFinder:
    """A `FaceFinder` for upright photos. YuNet cannot tell which way up a face is."""

    def __init__(self, onnx: bytes) -> None:
        # Each change of size costs OpenCV time, so the close view has a network of its own.
        self._scanner, self._refiner = _YuNet(onnx), _YuNet(onnx)

    def find(self, pixels: Pixels) -> list[DetectedFace]:
        faces = self.find_quickly(pixels, None)
        if faces or max(pixels.shape) <= USUAL_SIDE:
            return faces
        return self._confirmed(pixels, self._scan(pixels, FINE_SIDE))

    def find_quickly(self, pixels: Pixels, choice: FaceChoice | None) -> list[DetectedFace]:
        candidates = self._scan(pixels, USUAL_SIDE) + self._scan(pixels, COARSE_SIDE, MARGIN)
        return self._confirmed(pixels, candidates)

    def find_near(self, pixels: Pixels, landmarks: Floats) -> DetectedFace | None:
        return None  # These models find a face only by a scan.

    def find_in_crop(self, pixels: Pixels) -> list[DetectedFace]:
        return self._confirmed(pixels, self._scan(pixels, COARSE_SIDE, MARGIN))

    def _scan(self, pixels: Pixels, long_side: int, margin: float = 0) -> list[DetectedFace]:
        size = np.array(pixels.shape[1::-1])
        scale = min(long_side, max(size.max(), COARSE_SIDE)) / size.max()
        width, height = (
            np.maximum(scale * (size + 2 * margin * size.min()), 32).astype(int).tolist()
        )
        to_canvas = geometry.similarity_matrix(scale, 0, size / 2, np.array([width, height]) / 2)
        return _in_photo(
            self._scanner(geometry.warp(pixels, to_canvas, (width, height))), to_canvas
        )

    def _confirmed(self, pixels: Pixels, candidates: list[DetectedFace]) -> list[DetectedFace]:
        size = pixels.shape[1::-1]
        faces = [
            face
            for candidate in without_duplicates(candidates)[:MAX_FACES]
            if (face := self._refined(pixels, candidate)).score >= ACCEPTED
            # Repeated edge pixels can look like a face.
            and np.all((face.centre > 0) & (face.centre < size))
        ]
        return without_ghosts(pixels, sorted(without_duplicates(faces), key=lambda x: -x.side))

    def _refined(self, pixels: Pixels, rough: DetectedFace) -> DetectedFace:
        """The mean of what YuNet finds in a level, centred view and in its mirror image."""
        to_view = CLOSE_VIEW.matrix(rough.landmarks)
        view = geometry.warp(pixels, to_view, CLOSE_VIEW.size)
        mirrored = [
            DetectedFace(geometry.mirror_landmarks(each.landmarks, len(view)), each.score)
            for each in self._refiner(view[:, ::-1])
        ]
        same = [x for x in _in_photo(self._refiner(view) + mirrored, to_view) if x.overlaps(rough)]
        if not same:
            return rough
        score = max(rough.score, *(each.score for each in same))
        return DetectedFace(np.mean([each.landmarks for each in same], axis=0), score)


class _YuNet:
    """One run of the network on an RGB picture. Threads take turns at it."""

    def __init__(self, onnx: bytes) -> None:
        # OpenCV would warn of its own default settings.
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        model, no_settings = np.frombuffer(onnx, np.uint8), np.empty(0, np.uint8)
        self._network = cv2.FaceDetectorYN.create(
            "onnx", model, no_settings, CLOSE_VIEW.size, CANDIDATE_CONFIDENCE
        )
        self._lock = threading.Lock()

    def __call__(self, picture: Pixels) -> list[DetectedFace]:
        with self._lock:
            self._network.setInputSize(picture.shape[1::-1])
            rows = self._network.detect(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1]
        return [
            DetectedFace(
                row[4:14].reshape(5, 2), SCORE_SLOPE * (row[14].item() - ACCEPTED_CONFIDENCE)
            )
            for row in ([] if rows is None else cast(Floats, rows).astype(float))
        ]


def _in_photo(faces: list[DetectedFace], to_picture: Floats) -> list[DetectedFace]:
    to_photo = geometry.invert(to_picture)
    return [
        DetectedFace(geometry.transform(to_photo, each.landmarks), each.score) for each in faces
    ]
