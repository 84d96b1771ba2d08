"""The learnt encoding of LBP patches. It reads histograms, and no pixel."""

from dataclasses import dataclass

from gaussianface.arrays import Floats, Pixels
from gaussianface.features.lbp import Grid, lbp_bins
from gaussianface.features.network import OnnxModel, with_unit_sum

ENCODER_FILE = "lbp-encoder.onnx"
TOP = 6  # Rows of the crop that are left out. They show hair, and 144 rows divide evenly.
CELLS = Grid(side=6, stride=6, rows=24, columns=20)
PATCHES = Grid(side=24, stride=24, rows=6, columns=5)


def cell_histograms(grey: Pixels) -> Floats:
    """The encoder's input for a crop in `PAPER_FRAME`, of shape (24, 20, BINS)."""
    return CELLS.histograms(lbp_bins(grey)[:, TOP:])


@dataclass(frozen=True)
class LbpEncoder(OnnxModel):
    """From `python -m research train-lbp-encoder`."""

    def patches(self, grey: Pixels) -> Floats:
        """One row for each of the 30 patches. Their sum is the face's embedding, of length 1."""
        (patches,) = self.session.run(None, {"histograms": cell_histograms(grey)})
        return with_unit_sum(patches)
