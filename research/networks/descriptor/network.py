"""The project's face descriptor: a 112 x 112 crop in, a 512-dimensional embedding out."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from research.networks.layers import Residual, bottleneck, layer

EMBEDDING = 512
# The head's output is divided by this, so that weights of an ordinary size give unit embeddings.
HEAD_GAIN = 4 * math.sqrt(EMBEDDING)


class Stage(NamedTuple):
    width: int
    """The channels between blocks. They equal the teacher's, so that the maps can be compared."""
    inner: int
    """The channels inside a block. The teacher has fewer, as its PReLU passes more than a ReLU."""
    blocks: int


STAGES = (Stage(128, 160, 4), Stage(256, 320, 6), Stage(256, 384, 2))


class Descriptor(nn.Module):
    """Fifteen blocks, each with the grid and width of one of the teacher's, and a linear head.

    It learns the teacher's unit embedding by least squares. Where it is unsure, it gives the mean
    of several possible embeddings, which is short. So the length shows how sure it is.
    """

    def __init__(self) -> None:
        super().__init__()
        first, second, third = STAGES
        entries = [
            nn.Sequential(
                layer(3, 48, 5, 2), layer(48, 128, 3, 2), bottleneck(128, 192, first.width)
            ),
            bottleneck(first.width, second.inner, second.width, stride=2),
            bottleneck(second.width, 640, third.width, stride=2),
        ]
        self.blocks = nn.ModuleList(
            block
            for entry, stage in zip(entries, STAGES, strict=True)
            for block in (entry, *(Residual(stage.width, stage.inner) for _ in range(stage.blocks)))
        )
        self.cells = nn.Sequential(layer(third.width, 768), layer(768, 160), nn.Conv2d(160, 64, 1))
        self.head = nn.Linear(64 * 7 * 7, EMBEDDING)

    def maps(self, pixels: Tensor, guides: list[Tensor] | None = None) -> list[Tensor]:
        """Each block's output, for RGB values from 0 to 255 of shape (views, 3, 112, 112).

        Given the teacher's maps as `guides`, each block reads the teacher's previous map in place
        of our own, so that no block has to wait for those before it to learn.
        """
        # This scaling maps each grey level exactly to one 8-bit value.
        previous, outputs = (pixels - 128) / 64, []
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
