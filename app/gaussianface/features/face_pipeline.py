"""The models in a bundle that read pixels: the detector, the landmarks and the network."""

from dataclasses import dataclass

from gaussianface.features.lbp_encoder import ENCODER_FILE, LbpEncoder
from gaussianface.features.network import Network
from gaussianface.imaging.face_finder import FaceFinder, FinderModels

POSE_FILE = "pose.onnx"


@dataclass(frozen=True)
class FacePipeline:
    finder_models: FinderModels
    network: Network | None = None
    """None in a bundle of format 1 that has only LBP methods."""
    pose: bytes | None = None
    """The bundle's own pose network, as ONNX. Without one, the package's is used."""
    encoder: LbpEncoder | None = None
    """None unless a method reads the learnt encoding of LBP."""

    @property
    def network_outputs(self) -> tuple[str, ...]:
        """The names of the descriptors that the network gives."""
        return self.network.outputs if self.network else ()

    @property
    def files(self) -> dict[str, bytes]:
        """The contents of the models' files, by the names that a bundle gives them."""
        network = {self.network.file_name: self.network.onnx} if self.network else {}
        pose = {POSE_FILE: self.pose} if self.pose else {}
        encoder = {ENCODER_FILE: self.encoder.onnx} if self.encoder else {}
        return self.finder_models.files | network | pose | encoder

    def finder(self) -> FaceFinder:
        """Load the detector and the landmark model."""
        return self.finder_models.load()
