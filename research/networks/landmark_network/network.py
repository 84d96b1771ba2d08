"""The project's landmark network. It maps an 80 x 80 view of a candidate face to 13 numbers."""

import numpy as np
import torch
from torch import Tensor, nn

from gaussianface.imaging.landmark_network import CLOSE_VIEW
from research.networks.layers import Residual, SinglePrecisionHead, bottleneck, layer

POINT_SCALE, USUAL_LOG_CONTRAST = 6.0, 3.3


class Landmarker(nn.Module):
    """About 14 million multiply-adds. `LandmarkNetwork` runs it, and describes its outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            layer(3, 16, 3, 2),
            layer(16, 32, 3, 2),
            Residual(32, 64),
            bottleneck(32, 96, 64, stride=2),
            Residual(64, 128),
            Residual(64, 128),
            bottleneck(64, 192, 96, stride=2),
            Residual(96, 192),
            Residual(96, 192),
            layer(96, 48),
            nn.Conv2d(48, 160, 5),  # Sees the whole view, and where everything is in it.
            nn.BatchNorm2d(160),
            nn.ReLU(inplace=True),
        )
        self.head = SinglePrecisionHead(160, 13, 1)
        self.head.weight.data *= 0.1
        self._usual = torch.tensor(
            np.append(CLOSE_VIEW.landmarks, [0, 0, USUAL_LOG_CONTRAST])
        ).float()
        self._scales = torch.tensor([POINT_SCALE] * 10 + [3, 3, 0.3])

    def forward(self, pixels: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.body((pixels - 127.5) / 48)).flatten(1)
        return self._usual + self._scales * outputs
