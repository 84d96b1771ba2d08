"""Prediction from a fitted Gaussian process (Eq. 5 to 7)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from gaussianface.arrays import Floats
from gaussianface.gp.anchors import Anchors


class Latent(NamedTuple):
    """The Gaussian belief about the latent function at each point."""

    mean: Floats
    variance: Floats

    @property
    def score(self) -> Floats:
        """Under the probit likelihood, Eq. 6's probability is exactly Φ(score)."""
        score: Floats = self.mean / np.sqrt(1 + self.variance)
        return score

    @property
    def log_odds(self) -> Floats:
        log_odds: Floats = log_ndtr(self.score) - log_ndtr(-self.score)
        return log_odds


@dataclass(frozen=True)
class Posterior:
    """f = Qw with w ~ N(weights, covariance), plus what the anchors cannot express."""

    anchors: Anchors
    weights: Floats
    covariance: Floats

    def predict(self, points: Floats, prior_mean: Floats | float = 0.0) -> Latent:
        features = self.anchors.features(points)
        explained = np.einsum("nq,nq->n", features, features - features @ self.covariance)
        variance = np.maximum(self.anchors.kernel.prior_variance - explained, 1e-12)
        return Latent(prior_mean + features @ self.weights, variance)
