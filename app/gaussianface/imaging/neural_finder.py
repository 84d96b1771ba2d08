"""Find faces with two networks: the detector proposes them, and the landmark network checks."""

import math
from dataclasses import dataclass, replace

from gaussianface.arrays import Floats, Pixels
from gaussianface.imaging import geometry
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import (
    ACCEPTED,
    CONVINCING,
    MAX_FACES,
    DetectedFace,
    without_duplicates,
)
from gaussianface.imaging.detector_network import STEP, DetectorNetwork
from gaussianface.imaging.ghosts import without_ghosts
from gaussianface.imaging.landmark_network import LandmarkNetwork
from gaussianface.imaging.quality import measure_quality
from gaussianface.results import FaceChoice, Quality

FIRST_SCALE, LEAST_LONG_SIDE, FIRST_LONG_SIDE = 0.5, 96, 480
FINEST_SCALE, MOST_SCAN_PIXELS = 0.65, 1.1e6
OTHER_TURNS = (180, 90, 270)
LEAST_SUM = 0.9  # A face's two scores, one from each network, must add up to this.
LAST_ACCEPTED = 0.3  # The last scan is stricter, since most photos that reach it show nobody.
DETECTOR_FILE, LANDMARKS_FILE = "detector.onnx", "landmarks.onnx"


@dataclass(frozen=True)
class NeuralModels:
    """The `FinderModels` of a `NeuralFinder`: the contents of two ONNX files."""

    detector: bytes
    landmarks: bytes

    @property
    def files(self) -> dict[str, bytes]:
        return {LANDMARKS_FILE: self.landmarks, DETECTOR_FILE: self.detector}

    def load(self) -> "NeuralFinder":
        return NeuralFinder(self.detector, self.landmarks)

    def measure_quality(self, face: DetectedFace, crop: Pixels, photo: Photo) -> Quality:
        return measure_quality(face, crop, photo)


class NeuralFinder:
    """A `FaceFinder` that finds faces at any rotation in one scan."""

    def __init__(self, detector: bytes, landmarks: bytes) -> None:
        self._detector, self._landmarks = DetectorNetwork(detector), LandmarkNetwork(landmarks)

    def find(self, pixels: Pixels) -> list[DetectedFace]:
        return self.find_in_crop(pixels) or self._small_faces(pixels) or self._hard_faces(pixels)

    def find_quickly(self, pixels: Pixels, choice: FaceChoice | None) -> list[DetectedFace]:
        return self.find_in_crop(pixels)

    def find_in_crop(self, pixels: Pixels) -> list[DetectedFace]:
        return self._confirmed(pixels, self._detector.candidates(pixels, _first_scale(pixels)))

    def find_near(self, pixels: Pixels, landmarks: Floats) -> DetectedFace | None:
        """The detector has no say here, so the landmark network must be sure."""
        face = self._landmarks.refine(pixels, DetectedFace(landmarks, 0))
        return face if face.score >= CONVINCING and _is_inside(face, pixels) else None

    def _small_faces(self, pixels: Pixels) -> list[DetectedFace]:
        finest = min(FINEST_SCALE, math.sqrt(MOST_SCAN_PIXELS / pixels[..., 0].size))
        if finest <= _first_scale(pixels):
            return []
        return self._confirmed(pixels, self._detector.candidates(pixels, finest, coarser=False))

    def _hard_faces(self, pixels: Pixels) -> list[DetectedFace]:
        """Scan midway between the first scan's scales, to find grainy or tightly cropped faces."""
        candidates = self._detector.candidates(pixels, _first_scale(pixels) / math.sqrt(STEP))
        return [face for face in self._confirmed(pixels, candidates) if face.score >= LAST_ACCEPTED]

    def _confirmed(self, pixels: Pixels, candidates: list[DetectedFace]) -> list[DetectedFace]:
        refined = (self._refined(pixels, each) for each in candidates[:MAX_FACES])
        faces = [face for face in refined if face.score >= ACCEPTED and _is_inside(face, pixels)]
        return without_ghosts(
            pixels, sorted(without_duplicates(faces), key=lambda face: -face.side)
        )

    def _refined(self, pixels: Pixels, candidate: DetectedFace) -> DetectedFace:
        """The face with exact landmarks, scored by both networks, which make different mistakes."""
        face = self._landmarks.refine(pixels, candidate)
        if face.score < ACCEPTED <= candidate.score:
            # The detector may be right about a face but wrong about which way is up.
            turned = (self._landmarks.refine(pixels, _turned(candidate, by)) for by in OTHER_TURNS)
            face = next((each for each in turned if each.score >= CONVINCING), face)
        return replace(face, score=min(face.score, face.score + candidate.score - LEAST_SUM))


def _is_inside(face: DetectedFace, pixels: Pixels) -> bool:
    """Repeated edge pixels can look like a face."""
    (x, y), (height, width) = face.centre.tolist(), pixels.shape[:2]
    return bool(0 < x < width and 0 < y < height)


def _turned(face: DetectedFace, degrees: float) -> DetectedFace:
    turn = geometry.similarity_matrix(1, degrees, face.centre, face.centre)
    return DetectedFace(geometry.transform(turn, face.landmarks), face.score)


def _first_scale(pixels: Pixels) -> float:
    long_side = max(pixels.shape[:2])
    return float(min(max(FIRST_SCALE * long_side, LEAST_LONG_SIDE), FIRST_LONG_SIDE) / long_side)
