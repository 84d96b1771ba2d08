"""The model files of a `ScanningFinder`. Importing this module does not load dlib."""

from dataclasses import dataclass
from pathlib import Path

from gaussianface.arrays import Pixels
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.face_finder import FaceFinder
from gaussianface.imaging.quality import measure_basic_quality
from gaussianface.imaging.yunet_finder import YUNET_FILE
from gaussianface.results import Quality

PREDICTOR_FILE = "landmarks.dat"


@dataclass(frozen=True)
class ScanningModels:
    predictor: Path
    """dlib's shape predictor. It is a path because dlib loads it only from a file."""
    yunet: bytes | None = None
    """YuNet's ONNX file. Without it, dlib's HOG detector finds the faces."""

    @property
    def files(self) -> dict[str, bytes]:
        detector = {YUNET_FILE: self.yunet} if self.yunet else {}
        return {PREDICTOR_FILE: self.predictor.read_bytes(), **detector}

    def load(self) -> FaceFinder:
        from gaussianface.legacy.dlib_finder.scanning_finder import ScanningFinder  # Loads dlib.

        return ScanningFinder(self.predictor, self.yunet)

    def measure_quality(self, face: DetectedFace, crop: Pixels, photo: Photo) -> Quality:
        """Bundles with these models were fitted to the six basic measures, so they keep them."""
        return measure_basic_quality(face, crop, photo)[0]
