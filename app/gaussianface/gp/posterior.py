"""Prediction from a fitted Gaussian process (Eq. 5 to 7)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.anchors import Anchors


class Latent(NamedTuple):
    """The mean and variance of the latent function at each point (Eq. 5). Shapes are (n,)."""

    mean: Floats
    variance: Floats

    @property
    def score(self) -> Floats:
        """mean / √(1 + variance). Under the probit likelihood, Eq. 6 is exactly Φ(score)."""
        score: Floats = self.mean / np.sqrt(1 + self.variance)
        return score

    @property
    def log_odds(self) -> Floats:
        """log(p / (1 - p)) for Eq. 6's probability p, accurate far into the tails."""
        from scipy.special import log_ndtr  # It is slow to load, and `fused` does without it.

        log_odds: Floats = log_ndtr(self.score) - log_ndtr(-self.score)
        return log_odds


@dataclass(frozen=True)
class Posterior:
    """A fitted classifier: f = prior mean + Qw, with w ~ N(weights, covariance).

    `weights` has shape (q,), and `covariance` (q, q).
    """

    anchors: Anchors
    weights: Floats
    covariance: Floats

    def predict(self, points: Floats, prior_mean: Floats | float = 0.0) -> Latent:
        """Eq. 5 at points of shape (n, d). Far from the anchors it returns to the prior."""
        features = self.anchors.features(points)
        explained = np.einsum("nq,nq->n", features, features - features @ self.covariance)
        variance = np.maximum(self.anchors.kernel.prior_variance - explained, 1e-12)
        return Latent(prior_mean + features @ self.weights, variance)
