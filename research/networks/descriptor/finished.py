"""The descriptor as a bundle holds it: a shorter embedding, its regions, and its information."""

import math

import torch
from torch import Tensor, nn

from research.networks.descriptor.network import HEAD_GAIN, STAGES, Descriptor

# 384 of the 512 directions match as well as all of them. With 256, a third more genuine pairs are
# missed.
DIMENSIONS = 384
REGIONS, HIDDEN = 49, 96
READ_BLOCKS = {0: STAGES[0].width, 7: STAGES[1].width, 14: STAGES[2].width}
"""The blocks whose maps the information head reads, with their channels."""
STATISTICS = 2 * sum(READ_BLOCKS.values()) + 1


class InformationHead(nn.Module):
    """Predicts the angle between a view's embedding and that of the same face undamaged.

    Its input is the embedding's length, and each channel's mean and deviation in `READ_BLOCKS`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(STATISTICS, affine=False, momentum=0.02),
            nn.Dropout(0.1),
            nn.Linear(STATISTICS, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )

    def forward(self, statistics: Tensor) -> Tensor:
        return math.pi / 2 * torch.sigmoid(self.layers(statistics))


class FinishedDescriptor(nn.Module):
    """Gives the three `OUTPUTS` of `features/network.py`: embedding, information and regions.

    While `information` is None, the second output is that head's input, so that it can be trained.
    """

    def __init__(self, descriptor: Descriptor, pixels: Tensor) -> None:
        """The embedding keeps the directions along which the faces in `pixels` differ most."""
        super().__init__()
        self.descriptor = descriptor.eval()
        self.information: InformationHead | None = None
        with torch.no_grad():
            embeddings = torch.cat([descriptor(each.float()) for each in torch.split(pixels, 16)])
            axes = torch.linalg.eigh(embeddings.T @ embeddings)[1][:, -DIMENSIONS:] / HEAD_GAIN
            weights = (descriptor.head.weight.T @ axes).reshape(-1, REGIONS, DIMENSIONS)
            # As a convolution with one group a region, the head too runs in 8 bits.
            self.regions = nn.Conv2d(
                REGIONS * len(weights), REGIONS * DIMENSIONS, 1, groups=REGIONS
            )
            self.regions.weight.copy_(weights.permute(1, 2, 0).reshape(self.regions.weight.shape))
            self.regions.bias = nn.Parameter(
                (descriptor.head.bias @ axes / REGIONS).repeat(REGIONS)
            )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Describe one view. The embedding is the sum of one vector for each cell of the map."""
        maps = self.descriptor.maps(pixels)
        cells = self.descriptor.cells(maps[-1]).permute(0, 2, 3, 1).reshape(1, -1, 1, 1)
        regions = self.regions(cells).reshape(1, REGIONS, DIMENSIONS)
        embedding = regions.sum(1)
        parts = [embedding.square().sum(1, keepdim=True).sqrt()]
        for each in (maps[block] for block in READ_BLOCKS):
            mean, square = each.mean((2, 3)), (each * each).mean((2, 3))
            parts += [mean, (square - mean * mean).clamp(min=1e-8).sqrt()]
        statistics = torch.cat(parts, 1)
        second = self.information(statistics).cos() if self.information else statistics
        return embedding, second, regions
