"""`jb` and `2d-jb`: Joint Bayesian on one vector for the whole face."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.base import Method, shares_of_mean
from gaussianface.methods.cohort import Similarity
from gaussianface.methods.decider import Decider
from gaussianface.methods.joint_bayesian import JointBayesian, multiply_each


@dataclass(frozen=True)
class WindowPca:
    """A PCA for each window of the face."""

    means: Floats
    """Shape (windows, bins)."""
    axes: Floats
    """Shape (windows, bins, components)."""

    def reduce(self, histograms: Floats) -> Floats:
        """From histograms of shape (faces, windows, bins) to (faces, windows, components)."""
        return multiply_each(histograms - self.means, self.axes)


@dataclass(frozen=True)
class WholeFace(ABC):
    """A PCA of the whole face, and then Joint Bayesian."""

    axes: Floats
    model: JointBayesian
    unit_length: bool
    """Whether the vector is scaled to unit length before Joint Bayesian."""

    reads: ClassVar[str]
    """The name of the descriptor that it takes, whose shape is (faces, places, numbers)."""

    @abstractmethod
    def vectors(self, descriptor: Floats) -> Floats:
        """The faces' principal components, of shape (faces, components)."""

    @abstractmethod
    def vector_parts(self, places: Floats) -> Floats:
        """One face's `vectors` as a sum over its places, of shape (places, components)."""

    def project(self, descriptor: Floats) -> Floats:
        """Templates, of shape (faces, directions)."""
        vectors = self.vectors(descriptor)
        return self.model.project(unit_length(vectors) if self.unit_length else vectors)

    def parts(self, places: Floats) -> Floats:
        """One face's template as a sum over its places, of shape (places, directions)."""
        each = self.vector_parts(places)
        length = np.linalg.norm(each.sum(0)) if self.unit_length else 1
        return self.model.project(len(each) * each / length) / len(each)


@dataclass(frozen=True)
class SummedFace(WholeFace):
    """On the learnt encoding, whose patches add up to an embedding."""

    centre: Floats

    reads = "patches"

    def vectors(self, descriptor: Floats) -> Floats:
        vectors: Floats = (descriptor.sum(1) - self.centre) @ self.axes
        return vectors

    def vector_parts(self, places: Floats) -> Floats:
        parts: Floats = (places - self.centre / len(places)) @ self.axes
        return parts


@dataclass(frozen=True)
class WeightedTerms(Similarity):
    """own_share × X1 + X2: the straight line that is nearest to a decider."""

    face: SummedFace
    own_share: float

    def factors(self, embeddings: Floats) -> tuple[Floats, Floats]:
        templates, model = self.face.project(embeddings[:, None]), self.face.model
        own = np.square(templates) @ (self.own_share * model.own_weights)
        ones = np.ones_like(own)
        first = np.column_stack([templates * model.cross_weights, own, ones])
        return first, np.column_stack([templates, ones, own])


@dataclass(frozen=True)
class PlainFace(WholeFace):
    """On plain LBP. A PCA for each cell comes first, which takes a third of the space."""

    cells: WindowPca

    reads = "cells"

    def vectors(self, descriptor: Floats) -> Floats:
        vectors: Floats = self.cells.reduce(descriptor).reshape(len(descriptor), -1) @ self.axes
        return vectors

    def vector_parts(self, places: Floats) -> Floats:
        reduced = self.cells.reduce(places[None])[0]
        parts: Floats = np.einsum("ck,ckd->cd", reduced, self.axes.reshape(*reduced.shape, -1))
        return parts


@dataclass(frozen=True)
class JointBayesianMethod(Method):
    """`jb` or `2d-jb`. The decider gives the prior mean; a Gaussian process adds a residual."""

    whole_face: WholeFace
    mixing: Floats
    """From (X1, X2) to the decider's inputs: their sum for `jb`, both for `2d-jb`."""
    decider: Decider
    residual: Posterior

    most_pairs: ClassVar[int] = 10_000_000

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.whole_face.reads,)

    def templates(self, descriptors: Descriptors) -> Floats:
        return self.whole_face.project(descriptors[self.whole_face.reads])

    def compare(self, a: Floats, b: Floats) -> Latent:
        points = self.whole_face.model.terms(a, b).astype(np.float64) @ self.mixing
        return self.residual.predict(points, self.decider(points))

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        parts = (self.whole_face.parts(each[self.whole_face.reads][0]) for each in (a, b))
        return shares_of_mean(self.compare, *parts)

    def describe(self) -> dict[str, float | str]:
        return {
            "pca_size": self.whole_face.axes.shape[1],
            "directions": len(self.whole_face.model.ratios),
            "decider": self.decider.name,
            "anchors": len(self.residual.weights),
        }
