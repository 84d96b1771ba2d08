"""The models in a bundle that read pixels: the detector, the landmark predictor and the network."""

from dataclasses import dataclass
from pathlib import Path

from gaussianface.features.network import Network
from gaussianface.imaging.face_finder import FaceFinder


@dataclass(frozen=True)
class FacePipeline:
    landmarks_file: Path
    """A dlib shape predictor."""
    network: Network | None = None
    yunet: bytes | None = None
    """YuNet's ONNX file, to detect faces with in place of dlib's HOG detector."""

    def finder(self) -> FaceFinder:
        """Load the detector and the landmark predictor."""
        return FaceFinder(self.landmarks_file, self.yunet)
