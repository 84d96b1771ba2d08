"""The project's face detector. For each cell of a grid it tells whether a face is centred there.

It also tells the face's size and which way is up, so one pass finds faces at any turn.
"""

import math

from torch import Tensor, nn

from research.networks.layers import Residual, SinglePrecisionHead, bottleneck, layer

# The odds of a face in a cell. The head starts at these odds, which keeps the first steps from
# diverging.
PRIOR_ODDS = 0.02


class Detector(nn.Module):
    """About 1,500 multiply-adds a pixel, on pictures of any size."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            layer(3, 16, 3, 2),
            layer(16, 32, 3, 2),
            layer(32, 48, 3, 2),
            Residual(48, 96),
            bottleneck(48, 128, 96, stride=2),
            *(Residual(96, 192) for _ in range(4)),
            layer(96, 96),
        )
        self.head = SinglePrecisionHead(96, 6, 1)
        assert self.head.bias is not None
        self.head.weight.data *= 0.1
        self.head.bias.data[0] = math.log(PRIOR_ODDS)

    def forward(self, pixels: Tensor) -> Tensor:
        """Map RGB values from 0 to 255 to an output of shape (pictures, 6, rows, columns).

        The six channels are: the log odds of a face; the x and y of its centre, in cells from the
        cell's first pixel; log(width / `USUAL_SIDE`); and the cosine and sine of its clockwise
        roll.
        """
        cells: Tensor = self.head(self.body((pixels - 127.5) / 64))
        return cells
