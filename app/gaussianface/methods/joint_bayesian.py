"""The Joint Bayesian model: a face is an identity plus a variation, both Gaussian.

Equation numbers here are those of the 2D-JB paper.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats


@dataclass(frozen=True)
class JointBayesian:
    """The model, in the basis where the variation's covariance is I and the identity's is diagonal.

    There a score is one sum over the directions. Leading axes, if any, hold independent models,
    such as one for each patch.
    """

    mean: Floats
    """Shape (..., inputs)."""
    basis: Floats
    """Shape (..., inputs, directions)."""
    ratios: Floats
    """The identity's variance along each direction, largest first. Shape (..., directions)."""

    @property
    def cross_weights(self) -> Floats:
        """The weight of a[i] * b[i] in X2: the diagonal of -G."""
        weights: Floats = self.ratios / (1 + 2 * self.ratios)
        return weights

    @property
    def own_weights(self) -> Floats:
        """The weight of a[i]² + b[i]² in X1."""
        weights: Floats = -self.cross_weights * self.ratios / (1 + self.ratios) / 2
        return weights

    @property
    def constant(self) -> Floats:
        """The constant that turns X1 + X2 into the log likelihood ratio of Eq. 8."""
        constant: Floats = (np.log1p(self.ratios) - np.log1p(2 * self.ratios) / 2).sum(-1)
        return constant

    def project(self, vectors: Floats) -> Floats:
        """Into the model's basis: from (faces, ..., inputs) to (faces, ..., directions)."""
        return multiply_each(vectors - self.mean, self.basis)

    def terms(self, a: Floats, b: Floats) -> Floats:
        """X1 and X2 of Eq. 14, halved, for pairs of projected faces. Shape (pairs, ..., 2).

        X1 depends on each face alone, and X2 on both together. Their sum, plus `constant`, is the
        log likelihood ratio of one person against two.
        """
        own, cross = self.own_weights, self.cross_weights
        return np.stack([np.vecdot(a * a + b * b, own), np.vecdot(a * b, cross)], axis=-1)


def multiply_each(vectors: Floats, matrices: Floats) -> Floats:
    """Multiply (faces, ..., i) by (..., i, j): each window of a face by its own matrix."""
    return np.moveaxis(np.moveaxis(vectors, 0, -2) @ matrices, -2, 0)
