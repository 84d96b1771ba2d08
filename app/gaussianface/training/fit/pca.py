"""Principal components, window by window."""

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.methods.whole_face import WindowPca
from gaussianface.models.packing import round_to_16_bits

FACES_AT_ONCE = 500


def fit_window_pca(histograms: Floats, components: int) -> tuple[WindowPca, Floats]:
    """Fit a PCA for each window to histograms of shape (faces, windows, bins).

    Returns the PCA, and the reduced histograms, of shape (faces, windows, components).
    """
    means = histograms.mean(0, dtype=np.float32)
    chunks = np.array_split(histograms, len(histograms) // FACES_AT_ONCE + 1)
    centred = (np.moveaxis(chunk - means, 0, 1) for chunk in chunks)
    scatter = sum(each.mT @ each for each in centred)
    pca = WindowPca(
        means, round_to_16_bits(np.linalg.eigh(scatter)[1][..., ::-1][..., :components].copy())
    )
    return pca, np.concatenate([pca.reduce(chunk) for chunk in chunks])
