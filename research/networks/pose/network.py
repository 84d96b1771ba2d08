"""The project's pose network: a grey 64 x 64 crop in, the turn and the pitch out."""

import torch
from torch import Tensor, nn

from research.networks.layers import layer

SCALES = (0.3, 20.0)
"""The usual size of a turn, and of a pitch."""
LINEAR_TURN = 0.3


class Block(nn.Module):
    """Adds two full convolutions to its input. At this size they train faster than bottlenecks."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(layer(width, width, 3), layer(width, width, 3))

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.branch(maps)
        return maps + change


class PoseEstimator(nn.Module):
    """About 15 million multiply-adds. `PoseNetwork` runs it."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            layer(1, 16, 3, 2),
            layer(16, 32, 3, 2),
            Block(32),
            layer(32, 64, 3, 2),
            Block(64),
            layer(64, 96, 3, 2),
            layer(96, 64, 3),
            nn.Conv2d(64, 128, 4, bias=False),  # Sees the whole crop, and where everything is.
            nn.BatchNorm2d(128),
            nn.ReLU(inplace=True),
        )
        self.head = nn.Linear(128, 2)
        self.head.weight.data *= 0.1
        self._scales = torch.tensor(SCALES)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.body((pixels - 128) / 48).flatten(1)
        with torch.autocast("cpu", enabled=False):
            outputs: Tensor = self.head(features.float())
        return self._scales * outputs


class Finished(nn.Module):
    """The trained network, with the turn t given as `LINEAR_TURN` × asinh(t / `LINEAR_TURN`).

    The nose's offset grows like a tangent, and so do its errors. This scale follows the angle,
    which is what the rules of challenges assume. Without it, more folded prints pass.
    """

    def __init__(self, network: PoseEstimator) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        turn, pitch = self.network(pixels).unbind(1)
        ratio = turn / LINEAR_TURN
        asinh = torch.log(ratio + torch.sqrt(ratio * ratio + 1))  # The exporter lacks `asinh`.
        return torch.stack([LINEAR_TURN * asinh, pitch], 1)
