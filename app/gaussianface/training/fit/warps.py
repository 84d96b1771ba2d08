"""Find the directions along which warping a photo moves its embedding."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.methods.warps import Warps
from gaussianface.training.data.faces import Faces

DIRECTIONS = 4  # Three stand out: bulge, and a slant each way. Each further one costs matches.
USUAL_SHARE = 0.95


def fit_warps(originals: Faces, copies: Sequence[Faces], everyone: Floats) -> Warps:
    """`copies` are warped photos of `originals`, and `everyone` the embeddings of varied faces."""
    before = originals.descriptors["embedding"]
    shifts = np.vstack(
        [before[:0]]
        + [each.descriptors["embedding"] - before[originals.rows_of(each.paths)] for each in copies]
    )
    directions = np.linalg.svd(shifts, full_matrices=False)[2][:DIRECTIONS].T
    warps = Warps(everyone.mean(0), directions, 0.0)
    return replace(warps, usual=float(np.quantile(warps.extent(everyone), USUAL_SHARE)))
