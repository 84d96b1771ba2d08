"""Espressif's face network, run so that it shows its inner maps as well as its embedding."""

from pathlib import Path
from typing import NamedTuple

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from gaussianface.arrays import Pixels

# The blocks that halve the grid have no skip connection, so they end in no `Add`.
STRIDED_OUTPUTS = {
    f"/layers.{stage}/layers/layers.2/layers/layers.0/Conv_output_0" for stage in (2, 4, 6)
}
MAP_SCALE = 2.5  # Scales the maps to about unit variance, which a new network's weights expect.


class Targets(NamedTuple):
    """The teacher's outputs for a batch of views."""

    embeddings: Tensor
    """Unit vectors, of shape (views, 512)."""
    maps: list[Tensor]
    """The output of each of the 15 blocks, of shape (views, channels, height, width)."""


class Teacher:
    """Runs the ONNX graph with PyTorch's operators, which handle its PReLUs faster."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        self._nodes = list(graph.node)
        self._weights = {
            each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer
        }
        self._outputs = [graph.output[0].name] + [
            node.output[0]
            for node in self._nodes
            if node.op_type == "Add" or node.output[0] in STRIDED_OUTPUTS
        ]

    def __call__(self, views: Pixels) -> Targets:
        """Label RGB views of shape (views, 112, 112, 3)."""
        previous = torch.from_numpy(views).permute(0, 3, 1, 2) / 127.5 - 1
        kept = dict(self._weights)
        for node in self._nodes:
            # Only a skip connection reads anything but a weight or the previous node's output.
            previous = _apply(node, *(kept.get(name, previous) for name in node.input))
            if node.output[0] in self._outputs:
                kept[node.output[0]] = previous
        embeddings, *maps = (kept[name] for name in self._outputs)
        return Targets(
            functional.normalize(embeddings.float()), [MAP_SCALE * each for each in maps]
        )


def _apply(node: onnx.NodeProto, *inputs: Tensor) -> Tensor:
    match node.op_type:
        case "Conv":
            given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            maps, kernels, biases = inputs
            strides, padding = given["strides"], given["pads"][:2]
            return functional.conv2d(maps, kernels, biases, strides, padding, groups=given["group"])
        case "PRelu":
            return functional.prelu(inputs[0], inputs[1].flatten())
        case "Add":
            return inputs[0] + inputs[1]
        case "Flatten":
            return inputs[0].flatten(1)
        case "Gemm":
            return functional.linear(*inputs)
    raise ValueError(f"The teacher has an operator that Espressif's network lacks: {node.op_type}")
