"""`fused` for a network that gives only an embedding, as in bundles of formats 1 and 2.

The similarity of two embeddings is normalised against a cohort of strangers. It sets the mean of
the latent function, and the photos' quality adds to the variance.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Flags, Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.legacy.methods.embedding_metric import NormalisedMetric
from gaussianface.methods.base import Method
from gaussianface.methods.poorness import poorness


@dataclass(frozen=True)
class FusedByQuality(Method):
    """The prior mean is slope x similarity + intercept; a Gaussian process adds a small residual.

    A template is `NormalisedMetric`'s, followed by the photo's noise variance.
    """

    similarity: NormalisedMetric
    slope: float
    intercept: float
    noise_weights: Floats
    """A photo adds exp(poorness · noise_weights) to the variance."""
    residual: Posterior

    needs: ClassVar[tuple[str, ...]] = ("embedding", "quality")
    most_pairs: ClassVar[int] = 10_000_000

    def templates(self, descriptors: Descriptors) -> Floats:
        noise = self._noise(descriptors["quality"])
        return np.column_stack([self.similarity.templates(descriptors["embedding"]), noise])

    def compare(self, a: Floats, b: Floats) -> Latent:
        similarity, noise = self.similarity(a[:, :-1], b[:, :-1]), a[:, -1] + b[:, -1]
        prior_mean = self.slope * similarity + self.intercept
        inputs = np.column_stack([similarity, np.log(noise)])
        mean, variance = self.residual.predict(inputs, prior_mean)
        return Latent(mean, variance + noise)

    def pool(self, descriptors: Descriptors, groups: Flags) -> Descriptors:
        """Average the frames, each weighted by the inverse of its noise variance.

        The quality is averaged too, so the variance does not fall: frames from one camera share
        their faults.
        """
        weights = groups / self._noise(descriptors["quality"])
        weights /= weights.sum(1, keepdims=True)
        return {
            "embedding": unit_length(weights @ descriptors["embedding"]),
            "quality": weights @ np.abs(descriptors["quality"]),  # Left must not cancel right.
        }

    def scan(self, probe: Floats, templates: Floats) -> Floats:
        """Each template's similarity to one probe, up to a constant, in a single pass."""
        weights = np.append(probe[:-2] * self.similarity.metric.pair_weights, [1, 0])
        similarities: Floats = templates @ weights.astype(np.float32)
        return similarities

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        return self.slope * self.similarity.metric.region_shares(a["regions"][0], b["regions"][0])

    def describe(self) -> dict[str, float | str]:
        return {
            "embedding": len(self.similarity.metric.whitening),
            "cohort": len(self.similarity.cohort.embeddings),
            "anchors": len(self.residual.weights),
        }

    def _noise(self, quality: Floats) -> Floats:
        noise: Floats = np.exp(poorness(quality) @ self.noise_weights).astype(np.float32)
        return noise
