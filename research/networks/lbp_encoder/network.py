"""The encoder: LBP histograms of 24 x 20 cells in, and a vector for each of 6 x 5 patches out."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gaussianface.features.lbp_encoder import CELLS, PATCHES
from research.networks.layers import Residual, layer

COMPONENTS = 32  # Of a cell's histogram.
DIMENSIONS = 256  # Of the embedding: the teacher's leading directions.
FINE, COARSE, INNER, PATCH_NUMBERS = 96, 192, 384, 64
PATCH_COUNT = PATCHES.rows * PATCHES.columns
HEAD_GAIN = 4 * math.sqrt(DIMENSIONS)  # So that weights of an ordinary size give unit embeddings.


class Guide(NamedTuple):
    """One of the teacher's maps, which one of ours learns to predict. It speeds up learning."""

    block: int
    """The teacher's."""
    cells: int
    """The side of one of our map's places."""
    channels: int
    """How many of its principal components are predicted."""


GUIDES = (Guide(7, 2, 64), Guide(11, 4, 96), Guide(14, 4, 128))


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Conv2d(COMPONENTS, FINE, 4, 2, 1, bias=False)
        # Faces are aligned, so a place's own bias tells the shared layers where they are.
        self.places = nn.Parameter(torch.zeros(FINE * CELLS.rows * CELLS.columns // 4))
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(Residual(FINE, COARSE), Residual(FINE, COARSE)),
                nn.Sequential(nn.Conv2d(FINE, COARSE, 2, 2), Residual(COARSE, INNER)),
                nn.Sequential(*(Residual(COARSE, INNER) for _ in range(3))),
            ]
        )
        self.guessers = nn.ModuleList(
            nn.Conv2d(FINE if guide.cells == 2 else COARSE, guide.channels, 1) for guide in GUIDES
        )
        self.last = nn.Sequential(layer(COARSE, INNER), nn.Conv2d(INNER, PATCH_NUMBERS, 1))
        self.head = nn.Linear(PATCH_NUMBERS * PATCH_COUNT, DIMENSIONS, bias=False)

    def maps(self, cells: Tensor) -> list[Tensor]:
        """Each block's output, for cells of shape (views, 24, 20, COMPONENTS)."""
        previous = self.entry(cells.permute(0, 3, 1, 2))
        places = self.places.view(*previous.shape[2:], FINE).permute(2, 0, 1)
        previous, outputs = previous + places.to(previous.dtype), []
        for block in self.blocks:
            outputs.append(previous := block(previous))
        return outputs

    def forward(self, cells: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The embeddings, and a guess at each of `GUIDES`."""
        maps = self.maps(cells)
        guesses = [
            guess(x).permute(0, 2, 3, 1) for guess, x in zip(self.guessers, maps, strict=True)
        ]
        return self.head(self.last(maps[-1]).flatten(1)) / HEAD_GAIN, guesses
