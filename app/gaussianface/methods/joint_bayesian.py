"""The Joint Bayesian model: a face is an identity plus a variation, both Gaussian."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats


@dataclass(frozen=True)
class JointBayesian:
    """Held in the basis where the variation's covariance is I and the identity's is diagonal.

    Leading axes, if any, hold independent models.
    """

    mean: Floats
    basis: Floats
    """Shape (..., inputs, directions)."""
    ratios: Floats
    """The identity's variance along each direction, largest first."""

    @property
    def cross_weights(self) -> Floats:
        weights: Floats = self.ratios / (1 + 2 * self.ratios)
        return weights

    @property
    def constant(self) -> Floats:
        """What the sum of `terms` lacks of the log likelihood ratio."""
        constant: Floats = (np.log1p(self.ratios) - np.log1p(2 * self.ratios) / 2).sum(-1)
        return constant

    def project(self, vectors: Floats) -> Floats:
        """From shape (faces, ..., inputs) to (faces, ..., directions)."""
        return multiply_each(vectors - self.mean, self.basis)

    def terms(self, a: Floats, b: Floats) -> Floats:
        """The 2D-JB paper's X1 and X2 on a new last axis, for projected faces.

        Their sum is the log likelihood ratio of one person against two, up to a constant.
        """
        cross = self.cross_weights
        own = -cross * self.ratios / (1 + self.ratios) / 2
        return np.stack([np.vecdot(a * a + b * b, own), np.vecdot(a * b, cross)], axis=-1)


def multiply_each(vectors: Floats, matrices: Floats) -> Floats:
    """Multiply (faces, ..., i) by (..., i, j): each window of a face by its own matrix."""
    return np.moveaxis(np.moveaxis(vectors, 0, -2) @ matrices, -2, 0)
