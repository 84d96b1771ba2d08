"""The ONNX networks that turn a 112 x 112 face into an embedding."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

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


def with_unit_sum(parts: Floats) -> Floats:
    """Scale a face's rows together, so that their sum has length 1."""
    scaled: Floats = parts / max(np.linalg.norm(parts.sum(0)), np.float32(1e-9))
    return scaled


@dataclass(frozen=True)
class OnnxModel:
    onnx: bytes

    def __getstate__(self) -> dict[str, bytes]:
        """A session cannot be pickled, so a copy in another process opens its own."""
        return {"onnx": self.onnx}

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        return open_session(self.onnx)


class Network(OnnxModel, ABC):
    """Its input is RGB values from 0 to 255, of shape (1, 3, 112, 112)."""

    outputs: ClassVar[tuple[str, ...]]
    """The names of the descriptors that `describe` gives."""
    file_name: ClassVar[str]
    """What a bundle calls a network of this class."""

    @abstractmethod
    def describe(self, crop: Pixels) -> dict[str, Floats]:
        """The `outputs` for an RGB crop of shape (112, 112, 3). The embedding has length 1."""


class EmbeddingNetwork(Network):
    """A network that gives only an embedding. `train` makes an `OutsideNetwork` of it."""

    outputs: ClassVar[tuple[str, ...]] = OUTPUTS[:1]
    file_name = "network.onnx"

    def describe(self, crop: Pixels) -> dict[str, Floats]:
        """The embedding is averaged with the mirror image's, unless the file has `ONE_PASS`."""
        return {"embedding": unit_length(self._mean_outputs(crop)[0])}

    def _mean_outputs(self, crop: Pixels) -> list[Floats]:
        views = [crop] if self._one_pass else [crop, crop[:, ::-1]]
        passes = [run_on(self.session, view) for view in views]
        return [np.mean(each, 0).ravel() for each in zip(*passes, strict=True)]

    @cached_property
    def _one_pass(self) -> bool:
        return ONE_PASS in self.session.get_modelmeta().custom_metadata_map


class OutsideNetwork(EmbeddingNetwork):
    """Another maker's network, to which `train` has added an estimate of the information."""

    outputs, file_name = OUTPUTS[:2], "outside.onnx"

    def describe(self, crop: Pixels) -> dict[str, Floats]:
        embedding, information = self._mean_outputs(crop)
        return {"embedding": unit_length(embedding), "information": information}


class DescriptorNetwork(Network):
    """A network from `python -m research train-descriptor`, which gives all of `OUTPUTS`."""

    outputs, file_name = OUTPUTS, "descriptor.onnx"

    def describe(self, crop: Pixels) -> dict[str, Floats]:
        embedding, information, cells = (each[0] for each in run_on(self.session, crop))
        length = max(np.linalg.norm(embedding), np.float32(1e-9))
        regions = CELLS_TO_REGIONS @ cells / length
        return dict(zip(OUTPUTS, (embedding / length, information, regions), strict=True))


NETWORK_CLASSES: tuple[type[Network], ...] = (DescriptorNetwork, OutsideNetwork, EmbeddingNetwork)


def network_from_file(onnx: bytes) -> Network:
    """The network in a file that the user names. The names of its outputs tell its class."""
    outputs = tuple(each.name for each in open_session(onnx).get_outputs())
    return next((kind for kind in NETWORK_CLASSES if kind.outputs == outputs), EmbeddingNetwork)(
        onnx
    )
