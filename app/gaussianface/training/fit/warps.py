"""Find the directions along which warping a photo moves its embedding."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.methods.warps import Warps
from gaussianface.training.data.faces import Faces

# Three directions stand out: the bulge, and a slant each way. Each further one removes identity
# too, and adds misses.
DIRECTIONS = 4
USUAL_SHARE = 0.95


def fit_warps(originals: Faces, copies: Sequence[Faces], everyone: Floats) -> Warps:
    """Fit `Warps`. `copies` are warped `originals`; `everyone` holds varied faces' embeddings."""
    before = originals.descriptors["embedding"]
    shifts = np.vstack(
        [before[:0]]
        + [each.descriptors["embedding"] - before[originals.rows_of(each.paths)] for each in copies]
    )
    directions = np.linalg.svd(shifts, full_matrices=False)[2][:DIRECTIONS].T
    warps = Warps(everyone.mean(0), directions, 0.0)
    return replace(warps, usual=float(np.quantile(warps.extent(everyone), USUAL_SHARE)))
