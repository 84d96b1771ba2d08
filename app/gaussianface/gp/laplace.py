"""Laplace's approximation for probit classification (Eq. 3 and 4), in weight space.

With f = mean + Qw and w ~ N(0, I), Woodbury's identity turns every solve with K + W⁻¹ into
one with the q x q matrix I + QᵀWQ.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from gaussianface.arrays import Flags, Floats

MOST_NEWTON_STEPS = 100
TOLERANCE = 1e-9  # Newton's method stops once no weight would move by more than this.


class Probit(NamedTuple):
    """The log of Eq. 1, Σ log Φ(yf), and its first three derivatives in each point's f."""

    value: float
    slope: Floats
    curvature: Floats
    """Minus the second derivative: the diagonal of W."""
    third: Floats


class Mode(NamedTuple):
    """The Gaussian that approximates the posterior of the weights w (Eq. 3)."""

    weights: Floats
    """The most probable w, of shape (q,)."""
    covariance: Floats
    """(I + QᵀWQ)⁻¹, of shape (q, q)."""
    log_evidence: float
    """The log marginal likelihood, Eq. 4."""
    likelihood: Probit


def probit(latent: Floats, labels: Flags) -> Probit:
    """The log likelihood of n labels, given the latent function's n values."""
    signs = np.where(labels, 1.0, -1.0)
    margin = signs * latent
    log_cdf = log_ndtr(margin)
    hazard = np.exp(-(margin**2) / 2 - log_cdf) / np.sqrt(2 * np.pi)
    curvature = hazard * (hazard + margin)
    third = signs * (curvature * (2 * hazard + margin) - hazard)
    return Probit(float(log_cdf.sum()), signs * hazard, curvature, third)


def find_mode(features: Floats, labels: Flags, prior_mean: Floats | float = 0.0) -> Mode:
    """Find the most probable weights for Q of shape (n, q), by Newton's method.

    The log posterior is concave, so it has only one maximum.
    """
    weights = np.zeros(features.shape[1])
    likelihood = probit(prior_mean + features @ weights, labels)
    for _ in range(MOST_NEWTON_STEPS):
        precision = np.eye(len(weights)) + (features.T * likelihood.curvature) @ features
        step = np.linalg.solve(precision, features.T @ likelihood.slope - weights)
        if np.abs(step).max() < TOLERANCE:
            break
        floor = likelihood.value - weights @ weights / 2 - 1e-6
        while True:  # A whole step can overshoot when the classes nearly separate.
            likelihood = probit(prior_mean + features @ (weights + step), labels)
            if not likelihood.value - (weights + step) @ (weights + step) / 2 < floor:
                break
            step /= 2
        weights = weights + step
    log_evidence = likelihood.value - weights @ weights / 2 - np.linalg.slogdet(precision)[1] / 2
    return Mode(weights, np.linalg.inv(precision), float(log_evidence), likelihood)


def evidence_gradient(features: Floats, mode: Mode) -> Floats:
    """The gradient of Eq. 4 in Q, of shape (n, q)."""
    _, slope, curvature, third = mode.likelihood
    spread = features @ mode.covariance
    explicit = np.outer(slope, mode.weights) - curvature[:, None] * spread
    # The mode moves with Q, which changes W and so the determinant.
    latent_gradient = np.einsum("nq,nq->n", spread, features) * third / 2
    shift = spread.T @ latent_gradient
    through_mode = np.outer(latent_gradient - curvature * (features @ shift), mode.weights)
    gradient: Floats = explicit + through_mode + np.outer(slope, shift)
    return gradient
