"""The project's face descriptor: a 112 x 112 crop in, a 512-dimensional embedding out."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

EMBEDDING = 512
HEAD_GAIN = 4 * math.sqrt(EMBEDDING)  # So that unit embeddings need weights of an ordinary size.


class Stage(NamedTuple):
    width: int
    """Channels of the maps between blocks. They equal the teacher's, so as to be compared."""
    inner: int
    """Channels inside a block. More than the teacher's, as a ReLU says less than its PReLU."""
    blocks: int


STAGES = (Stage(128, 160, 4), Stage(256, 320, 6), Stage(256, 384, 2))


def _layer(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _bottleneck(inputs: int, inner: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        _layer(inputs, inner), _layer(inner, inner, 3, stride, inner), nn.Conv2d(inner, outputs, 1)
    )


class Residual(nn.Module):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.branch = _bottleneck(stage.width, stage.inner, stage.width)

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.branch(maps)
        return maps + change


class Descriptor(nn.Module):
    """Fifteen blocks, each with the grid and width of one of the teacher's, and a linear head.

    It learns to give the teacher's unit embedding with the least squared error. So its own
    embedding is short where it cannot tell what the teacher would say.
    """

    def __init__(self) -> None:
        super().__init__()
        first, second, third = STAGES
        entries = [
            nn.Sequential(
                _layer(3, 48, 5, 2), _layer(48, 128, 3, 2), _bottleneck(128, 192, first.width)
            ),
            _bottleneck(first.width, second.inner, second.width, stride=2),
            _bottleneck(second.width, 640, third.width, stride=2),
        ]
        self.blocks = nn.ModuleList(
            block
            for entry, stage in zip(entries, STAGES, strict=True)
            for block in (entry, *(Residual(stage) for _ in range(stage.blocks)))
        )
        self.cells = nn.Sequential(
            _layer(third.width, 768), _layer(768, 160), nn.Conv2d(160, 64, 1)
        )
        self.head = nn.Linear(64 * 7 * 7, EMBEDDING)

    def maps(self, pixels: Tensor, guides: list[Tensor] | None = None) -> list[Tensor]:
        """Each block's output, for RGB values from 0 to 255 of shape (views, 3, 112, 112).

        Given the teacher's maps as `guides`, each block reads the teacher's previous map in place
        of our own, so that no block has to wait for those before it to learn.
        """
        previous, outputs = (pixels - 127.5) / 64, []
        for index, block in enumerate(self.blocks):
            outputs.append(block(previous))
            previous = guides[index] if guides else outputs[-1]
        return outputs

    def embed(self, last_map: Tensor) -> Tensor:
        """Embeddings of shape (views, 512) from the last block's output."""
        embeddings: Tensor = self.head(torch.flatten(self.cells(last_map), 1))
        return embeddings / HEAD_GAIN

    def forward(self, pixels: Tensor) -> Tensor:
        return self.embed(self.maps(pixels)[-1])
