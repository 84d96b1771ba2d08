"""The models in a bundle that read pixels: the detector, the landmarks and the network."""

from dataclasses import dataclass

from gaussianface.features.network import Network
from gaussianface.imaging.face_finder import FaceFinder, FinderModels


@dataclass(frozen=True)
class FacePipeline:
    finder_models: FinderModels
    network: Network | None = None
    """None in a bundle that has only LBP methods."""

    @property
    def network_outputs(self) -> tuple[str, ...]:
        """The names of the descriptors that the network gives."""
        return self.network.outputs if self.network else ()

    @property
    def files(self) -> dict[str, bytes]:
        """The contents of the models' files, by the names that a bundle gives them."""
        network = {self.network.file_name: self.network.onnx} if self.network else {}
        return self.finder_models.files | network

    def finder(self) -> FaceFinder:
        """Load the detector and the landmark model."""
        return self.finder_models.load()
