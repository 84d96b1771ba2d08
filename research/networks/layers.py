"""The layers that the project's networks are made of. All of them run well in 8 bits."""

import torch
from torch import Tensor, nn


class SinglePrecisionHead(nn.Conv2d):
    """Gives float32, because the three digits of a bfloat16 are too few for a place."""

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(maps.float())


class SinglePrecisionConv(SinglePrecisionHead):
    """Runs in float32, because a strided depthwise convolution's gradient is slow in bfloat16."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps).to(maps.dtype)


def layer(inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
    """A convolution, batch normalisation and a ReLU."""
    convolution = SinglePrecisionConv if groups > 1 and stride > 1 else nn.Conv2d
    return nn.Sequential(
        convolution(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def bottleneck(inputs: int, inner: int, outputs: int, stride: int = 1) -> nn.Module:
    """A 1 x 1 convolution to `inner` channels, a 3 x 3 depthwise one, and a 1 x 1 to `outputs`."""
    return nn.Sequential(
        layer(inputs, inner), layer(inner, inner, 3, stride, inner), nn.Conv2d(inner, outputs, 1)
    )


class Residual(nn.Module):
    """Adds a bottleneck's output to its input."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.branch = bottleneck(width, inner, width)

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.branch(maps)
        return maps + change
