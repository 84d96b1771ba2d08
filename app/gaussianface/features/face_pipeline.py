"""The models in a bundle that read pixels: the detector, the landmarks and the network."""

from dataclasses import dataclass, replace
from pathlib import Path

from gaussianface.features.network import Network
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.decode import Photo
from gaussianface.imaging.detected_face import DetectedFace
from gaussianface.imaging.face_finder import FaceFinder
from gaussianface.imaging.neural_finder import NeuralFinder


@dataclass(frozen=True)
class FacePipeline:
    landmarks_file: Path
    """The landmark network if there is a `detector`, and otherwise a dlib shape predictor."""
    network: Network | None = None
    yunet: bytes | None = None
    """YuNet's ONNX file, to detect faces with in place of dlib's HOG detector."""
    detector: bytes | None = None
    """The ONNX file of the project's own detector, to use in place of either."""

    def finder(self) -> FaceFinder:
        """Load the detector and the landmarks."""
        if self.detector:
            return NeuralFinder(self.detector, self.landmarks_file.read_bytes())
        # Imported here, so that dlib loads only for a bundle that uses it.
        from gaussianface.imaging.format1.scanning_finder import ScanningFinder

        return ScanningFinder(self.landmarks_file, self.yunet)

    def align(self, photo: Photo, face: DetectedFace) -> AlignedFace:
        """The face's crops and quality. A network that tells `information` runs at once."""
        aligned = AlignedFace.cut(photo, face, revised_quality=self.detector is not None)
        if not (self.network and self.network.informs):
            return aligned
        described = self.network.describe(aligned.colour)
        quality = replace(aligned.quality, information=described["information"].item())
        return replace(aligned, quality=quality, described=described)
