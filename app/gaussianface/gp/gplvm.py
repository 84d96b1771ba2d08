"""The likelihood of the Gaussian process latent variable model (Eq. 9 and 15)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaussianface.gp.moments import Moments


class Likelihood(NamedTuple):
    """A log likelihood and its gradients."""

    value: float
    moments_gradient: Moments
    log_noise_gradient: float


def log_likelihood(moments: Moments, noise: float) -> Likelihood:
    """log p(X | Z, θ) of Eq. 9, with K = QQᵀ + noise · I, and its gradients.

    Woodbury's identity reduces K's inverse and determinant to those of the (q, q) matrix QᵀQ +
    noise · I.
    """
    count = moments.counts.sum()
    anchors, dimensions = moments.cross.shape
    inner = moments.grams.sum(0) + noise * np.eye(anchors)
    inverse = np.linalg.inv(inner)
    loadings = inverse @ moments.cross
    residual = moments.energy - np.sum(moments.cross * loadings)
    log_determinant = (count - anchors) * np.log(noise) + np.linalg.slogdet(inner)[1]

    value = -(dimensions * (log_determinant + count * np.log(2 * np.pi)) + residual / noise) / 2
    gram = -(dimensions * inverse + loadings @ loadings.T / noise) / 2
    return Likelihood(
        float(value),
        replace(0.0 * moments, grams=np.array([gram, gram]), cross=loadings / noise),
        float(noise * np.trace(gram) + (residual / noise - dimensions * (count - anchors)) / 2),
    )
