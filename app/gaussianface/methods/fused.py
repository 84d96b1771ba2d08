"""`fused`: compares the network's embeddings, and is less sure when the photos are poor.

The similarity of two embeddings is normalised against a cohort of strangers. It sets the mean of
the latent function, and the photos' quality adds to the variance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Flags, Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.joint_bayesian import JointBayesian

LOOK_ALIKES = 30  # How many of a face's highest scores against the cohort are averaged.


@dataclass(frozen=True)
class EmbeddingMetric:
    """The similarity of two embeddings: a weighted sum of a whitened cosine, X1 and X2.

    X1 and X2 are the two terms of Joint Bayesian. For two faces' `vectors` a and b, the sum equals
    a · (pair_weights * b) + own_term(a) + own_term(b), so a search is one matrix product.
    """

    centre: Floats
    whitening: Floats
    model: JointBayesian
    weights: Floats
    """Of the cosine, X1 and X2. Shape (3,)."""

    def vectors(self, embeddings: Floats) -> Floats:
        """Each whitened embedding, then its Joint Bayesian projection, one row a face."""
        whitened = unit_length((embeddings - self.centre) @ self.whitening)
        return np.hstack([whitened, self.model.project(embeddings)])

    def region_vectors(self, regions: Floats) -> Floats:
        """One face's `vectors` as a sum over its regions, of shape (regions, ...)."""
        count = len(regions)
        whitened = (regions - self.centre / count) @ self.whitening
        whitened /= np.linalg.norm(whitened.sum(0))
        return np.hstack([whitened, self.model.project(count * regions) / count])

    def parts(self, a: Floats, b: Floats) -> Floats:
        """The cosine, X1 and X2 of each pair of `vectors`, of shape (pairs, 3)."""
        size = len(self.whitening)
        cosine = np.vecdot(a[:, :size], b[:, :size])
        return np.column_stack([cosine, self.model.terms(a[:, size:], b[:, size:])])

    def own_term(self, vectors: Floats) -> Floats:
        """The part of the similarity that depends on one face alone, of shape (faces,)."""
        term: Floats = self.weights[1] * self.parts(vectors, 0 * vectors)[:, 1]
        return term

    @cached_property
    def pair_weights(self) -> Floats:
        """The weight of each product a[i] * b[i] in the similarity."""
        cosine = np.full(len(self.whitening), self.weights[0])
        return np.hstack([cosine, self.weights[2] * self.model.cross_weights]).astype(np.float32)


@dataclass(frozen=True)
class NormalisedMetric:
    """The metric, less the mean of each face's highest scores against the cohort.

    A face that many strangers resemble must score higher to match. That evens out false
    matches between groups of similar-looking people, without any notion of a group.
    """

    metric: EmbeddingMetric
    cohort: Cohort

    def templates(self, embeddings: Floats) -> Floats:
        """Each face's vector, then one number: the offset that it adds to all its scores."""
        vectors = self.metric.vectors(embeddings)
        own = self.metric.own_term(vectors)
        others, their_terms = self._cohort
        count = min(LOOK_ALIKES, len(their_terms))
        highest = np.partition(vectors @ others + their_terms, -count)[:, -count:].mean(1) + own
        return np.column_stack([vectors, own - highest / 2]).astype(np.float32)

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """The normalised similarity of each pair of `templates`, of shape (pairs,)."""
        pair_term = (a[:, :-1] * b[:, :-1]) @ self.metric.pair_weights
        return np.asarray(pair_term + (a[:, -1] + b[:, -1]), float)

    @cached_property
    def _cohort(self) -> tuple[Floats, Floats]:
        """The cohort's vectors times `pair_weights`, one column a face, and their own terms."""
        vectors = self.metric.vectors(self.cohort.embeddings)
        # Stored by column, they multiply one face's vector twice as fast.
        columns = np.multiply(vectors.T, self.metric.pair_weights[:, None], order="C")
        return columns, self.metric.own_term(vectors).astype(np.float32)


def poorness(quality: Floats) -> Floats:
    """Turn rows of `Quality`'s fields into measures that rise as a photo gets worse: (faces, 6).

    The columns are a constant 1, then how small, blurred, dark, flat and turned the face is. Each
    of those five is zero for a good photo.
    """
    size, sharpness, exposure, contrast, yaw, _ = quality.T
    # A face wider than the network's crop brings no more detail.
    shortfalls = [size / 110, sharpness / 0.5, exposure / 0.5, contrast / 0.2]
    return np.column_stack(
        [np.ones(len(quality)), *-np.log(np.clip(shortfalls, 0.02, 1)), np.abs(yaw) / 45]
    )


def residual_inputs(similarity: Floats, noise: Floats) -> Floats:
    """The Gaussian process's inputs, of shape (pairs, 2): the similarity and the log noise."""
    return np.column_stack([similarity, np.log(noise)])


@dataclass(frozen=True)
class FusedMethod:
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

    @property
    def cohort(self) -> Cohort:
        return self.similarity.cohort

    def templates(self, descriptors: Descriptors) -> Floats:
        noise = self._noise(descriptors["quality"])
        return np.column_stack([self.similarity.templates(descriptors["embedding"]), noise])

    def compare(self, a: Floats, b: Floats) -> Latent:
        similarity, noise = self.similarity(a[:, :-1], b[:, :-1]), a[:, -1] + b[:, -1]
        prior_mean = self.slope * similarity + self.intercept
        mean, variance = self.residual.predict(residual_inputs(similarity, noise), prior_mean)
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

    def describe(self) -> dict[str, float | str]:
        return {
            "embedding": len(self.similarity.metric.whitening),
            "cohort": len(self.similarity.cohort.embeddings),
            "anchors": len(self.residual.weights),
        }

    def _noise(self, quality: Floats) -> Floats:
        noise: Floats = np.exp(poorness(quality) @ self.noise_weights).astype(np.float32)
        return noise
