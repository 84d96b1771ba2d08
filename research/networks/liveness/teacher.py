"""The anti-spoofing network of research/README.md, run so that it shows its inner maps."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import Tensor

from gaussianface.arrays import Pixels
from gaussianface.models.onnx_session import open_session

# The blocks that halve the grid have no skip connection, so they end in no `Add`.
STRIDED_OUTPUTS = {f"/conv_{stages}/project/conv/Conv_output_0" for stages in (23, 34, 45)}
# We copy these of the teacher's 15 blocks. The others are very narrow.
LEARNT_MAPS = (0, 4, 5, 6, 8, 9, 11, 12, 14)
MAP_SCALE = 10  # Scales the maps to about unit variance, which a new network's weights expect.


class Targets(NamedTuple):
    logits: Tensor
    """The log odds of a live face, of shape (views, 1)."""
    maps: list[Tensor]
    """One for each of `LivenessNetwork.maps`."""


class Teacher:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        nodes = model.graph.node
        maps = [n.output[0] for n in nodes if n.op_type == "Add" or n.output[0] in STRIDED_OUTPUTS]
        for name in [*(maps[index] for index in LEARNT_MAPS), nodes[-1].input[0]]:
            model.graph.output.add(name=name)
        self._session = open_session(model.SerializeToString())

    def __call__(self, views: Pixels) -> Targets:
        """Label RGB views of shape (views, 128, 128, 3)."""
        planes = views.transpose(0, 3, 1, 2).astype(np.float32, order="C") / 255
        # One view at a time stays in the processor's cache.
        answers = [self._session.run(None, {"input": view[None]}) for view in planes]
        classes, *maps, features = (
            torch.from_numpy(np.concatenate(each)) for each in zip(*answers, strict=True)
        )
        maps = [each.contiguous(memory_format=torch.channels_last).mul_(MAP_SCALE) for each in maps]
        return Targets(
            classes[:, :1] - classes[:, 1:], [*maps, MAP_SCALE * features[..., None, None]]
        )
