"""The project's liveness network: a 128 x 128 crop in, the log odds of a live face out."""

from torch import Tensor, nn

from research.networks.layers import Residual, bottleneck, layer

SIDE, WIDTHS = 128, 1.8
"""The crop's side in pixels, and in widths of the face."""
FEATURES, LOGIT_SCALE = 128, 6.0


class LivenessNetwork(nn.Module):
    """Nine blocks, each with the grid and width of one of the teacher's maps, and a head."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            [
                # Plain convolutions here are cheaper, but copy the teacher far less well.
                nn.Sequential(
                    layer(3, 48, 3, 2), layer(48, 48, 3, 1, 48), bottleneck(48, 128, 64, 2)
                ),
                Residual(64, 64),
                bottleneck(64, 160, 128, stride=2),
                Residual(128, 192),
                Residual(128, 96),
                Residual(128, 96),
                Residual(128, 64),
                bottleneck(128, 256, 128, stride=2),
                Residual(128, 128),
            ]
        )
        self.features = nn.Sequential(
            layer(128, 384),
            nn.Conv2d(384, 384, 8, groups=384),  # A weighted mean over the whole crop.
            nn.Conv2d(384, FEATURES, 1),
        )
        self.head = nn.Conv2d(FEATURES, 1, 1)

    def maps(self, pixels: Tensor, guides: list[Tensor] | None = None) -> list[Tensor]:
        """Each block's output, then the features, for RGB values from 0 to 255.

        Given the teacher's maps as `guides`, each block reads the teacher's previous map.
        """
        # This scaling maps each grey level exactly to one 8-bit value.
        previous, outputs = (pixels - 128) / 64, []
        for index, block in enumerate([*self.blocks, self.features]):
            outputs.append(block(previous))
            previous = guides[index] if guides else outputs[-1]
        return outputs

    def logits(self, features: Tensor) -> Tensor:
        """Shape (views, 1)."""
        logits: Tensor = self.head(features).flatten(1)
        return LOGIT_SCALE * logits

    def forward(self, pixels: Tensor) -> Tensor:
        return self.logits(self.maps(pixels)[-1])
