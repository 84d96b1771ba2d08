"""The project's own face network, and its export to ONNX."""

import io
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn

WIDTHS, BLOCKS = (32, 64, 160), (1, 2, 2)
HEAD_WIDTH, EMBEDDING = 512, 128
HALF = ".half"


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (size - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs)
    )


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        last = _convolution(width, width)
        nn.init.constant_(last.get_parameter("1.weight"), 0.2)
        self.branch = nn.Sequential(_convolution(width, width), nn.ReLU(inplace=True), last)

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.branch(maps)
        return maps + change


class WeightedPool(nn.Module):
    """Each channel sums the 7 x 7 grid with weights of its own, so that position counts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(1, width, 7, 7) / 7)

    def forward(self, maps: Tensor) -> Tensor:
        return (maps * self.weights.to(maps.dtype)).sum((2, 3))


class Student(nn.Module):
    """Dense 3 x 3 convolutions, which a CPU trains several times faster than depthwise ones.

    Its stages have the teacher's grids (28, 14 and 7 cells a side), so it can copy the
    teacher's maps as well as its final embedding.
    """

    def __init__(self) -> None:
        super().__init__()
        entries = [
            _convolution(3, WIDTHS[0], size=6, stride=4),
            _convolution(WIDTHS[0], WIDTHS[1], stride=2),
            _convolution(WIDTHS[1], WIDTHS[2], stride=2),
        ]
        self.stages = nn.ModuleList(
            nn.Sequential(entry, nn.ReLU(inplace=True), *(Residual(width) for _ in range(blocks)))
            for entry, width, blocks in zip(entries, WIDTHS, BLOCKS, strict=True)
        )
        self.head = nn.Sequential(
            _convolution(WIDTHS[2], HEAD_WIDTH, size=1),
            nn.ReLU(inplace=True),
            WeightedPool(HEAD_WIDTH),
            nn.BatchNorm1d(HEAD_WIDTH),
            nn.Linear(HEAD_WIDTH, EMBEDDING),
        )

    def maps(self, pixels: Tensor) -> list[Tensor]:
        """Each stage's output, for RGB values from 0 to 255 of shape (n, 3, 112, 112)."""
        outputs = [(pixels - 127.5) / 64]
        for stage in self.stages:
            outputs.append(stage(outputs[-1]))
        return outputs[1:]

    def forward(self, pixels: Tensor) -> Tensor:
        embedding: Tensor = self.head(self.maps(pixels)[-1])
        return embedding


def export(student: Student) -> bytes:
    """ONNX with the weights stored in half precision; the runtime widens them as it loads."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            student.eval(),
            (torch.zeros(1, 3, 112, 112),),
            file,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["embedding"],
            dynamic_axes={"pixels": {0: "faces"}, "embedding": {0: "faces"}},
            dynamo=False,
            do_constant_folding=False,  # Keeps the weights as `restore` needs them.
        )
    model = onnx.load_from_string(file.getvalue())
    for weights in model.graph.initializer:
        name, half = weights.name, onnx.numpy_helper.to_array(weights).astype(np.float16)
        weights.CopyFrom(onnx.numpy_helper.from_array(half, name + HALF))
        widen = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())


def restore(student: Student, exported: bytes) -> None:
    """Take up the weights of a file that `export` wrote."""
    stored = {
        weights.name.removesuffix(HALF): torch.tensor(onnx.numpy_helper.to_array(weights))
        for weights in onnx.load_from_string(exported).graph.initializer
    }
    counters = {name: v for name, v in student.state_dict().items() if not v.is_floating_point()}
    student.load_state_dict(stored | counters)
