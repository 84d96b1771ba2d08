"""The pipeline end of a bundle: the models that read pixels, before any method does."""

from dataclasses import dataclass
from pathlib import Path

from gaussianface.features.network import Network
from gaussianface.imaging.face_finder import FaceFinder


@dataclass(frozen=True)
class FacePipeline:
    landmarks_file: Path
    network: Network | None = None
    yunet: bytes | None = None
    """A detector to use in place of dlib's."""

    def finder(self) -> FaceFinder:
        return FaceFinder(self.landmarks_file, self.yunet)
