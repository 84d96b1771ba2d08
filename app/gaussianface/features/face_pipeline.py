"""The models in a bundle that read pixels: the detector, the landmarks and the network."""

from dataclasses import dataclass

from gaussianface.features.lbp_encoder import ENCODER_FILE, LbpEncoder
from gaussianface.features.network import Network
from gaussianface.imaging.face_finder import FaceFinder, FinderModels
from gaussianface.models.shipped import shipped_folder

POSE_FILE = "pose.onnx"


@dataclass(frozen=True)
class FacePipeline:
    finder_models: FinderModels
    network: Network | None = None
    """None in a bundle of format 1 that has only LBP methods."""
    pose: bytes | None = None
    """The bundle's own pose network, as ONNX."""
    encoder: LbpEncoder | None = None
    """None unless a method reads the learnt encoding of LBP."""
    shipped_pose: str = "pose"
    """The folder of the model store whose pose network serves a bundle without its own."""

    @property
    def pose_in_use(self) -> bytes:
        store = shipped_folder("model_store")
        return self.pose or (store / self.shipped_pose / POSE_FILE).read_bytes()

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
