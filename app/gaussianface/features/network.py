"""An ONNX network that turns a 112 x 112 face into an embedding."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime

from gaussianface.arrays import Floats, Pixels, unit_length
from gaussianface.onnx_session import open_session

ONE_PASS = "gaussianface.one_pass"
"""A key in an ONNX file's metadata, which says to skip the mirror image to save time."""


@dataclass(frozen=True)
class Network:
    onnx: bytes
    """The ONNX file. Its input is RGB values from 0 to 255, of shape (1, 3, 112, 112)."""

    def embed(self, crop: Pixels) -> Floats:
        """The unit-length embedding of an RGB crop of shape (112, 112, 3).

        It is averaged over the crop and its mirror image, unless the file has the `ONE_PASS` key.
        """
        name = self._session.get_inputs()[0].name
        planes = crop.transpose(2, 0, 1)[None]
        views = [planes, planes[..., ::-1]] if self._mirrored else [planes]
        embeddings = [
            self._session.run(None, {name: np.ascontiguousarray(view, np.float32)})[0].ravel()
            for view in views
        ]
        return unit_length(np.sum(embeddings, axis=0))

    @cached_property
    def _mirrored(self) -> bool:
        return ONE_PASS not in self._session.get_modelmeta().custom_metadata_map

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        return open_session(self.onnx)
