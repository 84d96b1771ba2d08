"""The similarity of two embeddings, and its normalisation against a cohort of strangers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.methods.joint_bayesian import JointBayesian

LOOK_ALIKES = 30  # How many of a face's highest scores against the cohort are averaged.


@dataclass(frozen=True)
class CohortEmbeddings:
    embeddings: Floats
    """Shape (faces, dimensions)."""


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

    def region_shares(self, a: Floats, b: Floats) -> Floats:
        """Each region's share of one pair's similarity: itself against the whole other face."""
        first, second = self._region_vectors(a), self._region_vectors(b)
        shares: Floats = (first * second.sum(0) + second * first.sum(0)) @ self.pair_weights / 2
        return shares

    def _region_vectors(self, regions: Floats) -> Floats:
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
    cohort: CohortEmbeddings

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
