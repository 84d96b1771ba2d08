"""Fit the Joint Bayesian covariances by expectation-maximisation."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse

from gaussianface.arrays import Floats, Integers
from gaussianface.methods.joint_bayesian import JointBayesian

LEAST_STARTING_RATIO = 0.02  # EM could never raise a variance that starts at zero.


class Covariances(NamedTuple):
    mean: Floats
    identity: Floats
    """Sμ, the covariance between people."""
    variation: Floats
    """Sε, the covariance between one person's photos."""


def fit_covariances(
    vectors: Floats, people: Integers, weights: Floats, shrinkage: float, iterations: int
) -> Covariances:
    """Fit Sμ and Sε to vectors of shape (photos, inputs), in `iterations` steps of EM.

    `people` numbers each row's person from zero, and `weights` has one entry a person. `shrinkage`
    adds that share of the mean variance to Sε's diagonal in each step, which is EM under an
    inverse-Wishart prior. It keeps Sε invertible when photos are few.
    """
    counts = np.bincount(people)
    rows = np.arange(len(people))
    centres = scipy.sparse.csr_array((1 / counts[people], (people, rows))) @ vectors
    mean = np.average(centres, axis=0, weights=weights)
    within = _scatter(vectors - centres[people].astype(vectors.dtype), weights[people])
    centres -= mean
    photos = weights * counts
    ridge = shrinkage * np.eye(len(mean)) * (np.trace(within) / photos.sum() + centres.var(0).sum())
    ridge /= len(mean)

    # The covariance of people's means includes Sε / photos. EM would take many steps to remove
    # that, so it is subtracted from the starting value.
    variation = within / max(photos.sum() - weights.sum(), 1) + ridge
    ratios, basis = scipy.linalg.eigh(_scatter(centres, weights) / weights.sum(), variation)
    ratios = np.maximum(ratios - np.average(1 / counts, weights=weights), LEAST_STARTING_RATIO)
    identity = (variation @ basis * ratios) @ (variation @ basis).T
    for _ in range(iterations):
        # In the basis that diagonalises both, each identity's posterior is one product.
        ratios, basis = scipy.linalg.eigh(identity, variation)
        posterior_variance = ratios / (1 + counts[:, None] * ratios)
        projected = centres @ basis
        expected = projected * counts[:, None] * posterior_variance
        identity_sum = _scatter(expected, weights) + np.diag(weights @ posterior_variance)
        variation_sum = _scatter(projected - expected, photos) + np.diag(
            photos @ posterior_variance
        )
        from_basis = variation @ basis
        identity = from_basis @ identity_sum @ from_basis.T / weights.sum()
        variation = (within + from_basis @ variation_sum @ from_basis.T) / photos.sum() + ridge
    return Covariances(mean, identity, variation)


def diagonalise(covariances: Covariances, directions: int) -> JointBayesian:
    """Diagonalise Sμ and Sε together, and keep the directions with the highest ratio of the two."""
    ratios, basis = scipy.linalg.eigh(covariances.identity, covariances.variation)
    leading = np.maximum(ratios[::-1][:directions], 0), basis[:, ::-1][:, :directions]
    return JointBayesian(
        covariances.mean.astype(np.float32),
        leading[1].astype(np.float32),
        leading[0].astype(np.float32),
    )


def _scatter(vectors: Floats, weights: Floats) -> Floats:
    """The weighted sum of each row's outer product with itself."""
    scaled = vectors * np.sqrt(weights).astype(vectors.dtype)[:, None]
    return np.asarray(scaled.T @ scaled, float)
