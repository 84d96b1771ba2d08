"""An ONNX network that turns a 112 x 112 face into an embedding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime

from gaussianface.arrays import Floats, Pixels, unit_length
from gaussianface.models.onnx_session import open_session, run_on

ONE_PASS = "gaussianface.one_pass"
"""A key in an ONNX file's metadata, which says to skip the mirror image to save time."""
OUTPUTS = ("embedding", "information", "regions")
REGION_ROWS, REGION_COLUMNS = 6, 5
# The network has 7 x 7 cells. Those above and beside the face join their neighbours.
CELLS_TO_REGIONS = np.kron(
    np.eye(REGION_ROWS)[[0, 0, 1, 2, 3, 4, 5]].T, np.eye(REGION_COLUMNS)[[0, 0, 1, 2, 3, 4, 4]].T
).astype(np.float32)


@dataclass(frozen=True)
class Network:
    onnx: bytes
    """The ONNX file. Its input is RGB values from 0 to 255, of shape (1, 3, 112, 112)."""

    def embed(self, crop: Pixels) -> Floats:
        """The unit-length embedding of an RGB crop of shape (112, 112, 3).

        It is averaged over the crop and its mirror image, unless the network `informs` or the
        file has the `ONE_PASS` key.
        """
        views = [crop, crop[:, ::-1]] if self._mirrored else [crop]
        return unit_length(np.sum([run_on(self._session, view)[0].ravel() for view in views], 0))

    def describe(self, crop: Pixels) -> dict[str, Floats]:
        """The descriptors named in `OUTPUTS`, from one pass of a network that `informs`."""
        embedding, information, cells = (each[0] for each in run_on(self._session, crop))
        length = max(np.linalg.norm(embedding), np.float32(1e-9))
        regions = CELLS_TO_REGIONS @ cells / length
        return dict(zip(OUTPUTS, (embedding / length, information, regions), strict=True))

    @cached_property
    def informs(self) -> bool:
        """Whether it has all of `OUTPUTS`, as a network from `train-descriptor` has."""
        return tuple(each.name for each in self._session.get_outputs()) == OUTPUTS

    @cached_property
    def _mirrored(self) -> bool:
        return not (self.informs or ONE_PASS in self._session.get_modelmeta().custom_metadata_map)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return open_session(self.onnx)
