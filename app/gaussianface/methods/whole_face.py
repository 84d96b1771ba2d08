"""`jb` and `2d-jb`: Joint Bayesian on the LBP histograms of the whole face."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.features.descriptors import Descriptors
from gaussianface.gp.posterior import Latent, Posterior
from gaussianface.methods.base import Method, shares_of_mean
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
class WholeFace:
    """PCA cell by cell, then PCA over the whole face, then Joint Bayesian.

    The two PCA steps take a third of the space that a single matrix would.
    """

    cells: WindowPca
    axes: Floats
    model: JointBayesian
    unit_length: bool
    """Whether the vector is scaled to unit length before Joint Bayesian."""

    def project(self, cells: Floats) -> Floats:
        """From histograms of shape (faces, cells, bins) to templates: (faces, directions)."""
        vectors = self.cells.reduce(cells).reshape(len(cells), -1) @ self.axes
        return self.model.project(unit_length(vectors) if self.unit_length else vectors)

    def parts(self, cells: Floats) -> Floats:
        """One face's template as a sum over its cells, of shape (cells, directions)."""
        reduced = self.cells.reduce(cells)[0]
        each = np.einsum("ck,ckd->cd", reduced, self.axes.reshape(*reduced.shape, -1))
        length = np.linalg.norm(each.sum(0)) if self.unit_length else 1
        return self.model.project(len(each) * each / length) / len(each)


@dataclass(frozen=True)
class JointBayesianMethod(Method):
    """`jb` or `2d-jb`. The decider gives the prior mean; a Gaussian process adds a residual."""

    whole_face: WholeFace
    mixing: Floats
    """From (X1, X2) to the decider's inputs: their sum for `jb`, both for `2d-jb`."""
    decider: Decider
    residual: Posterior

    needs: ClassVar[tuple[str, ...]] = ("cells",)
    most_pairs: ClassVar[int] = 10_000_000

    def templates(self, descriptors: Descriptors) -> Floats:
        return self.whole_face.project(descriptors["cells"])

    def compare(self, a: Floats, b: Floats) -> Latent:
        points = self.whole_face.model.terms(a, b).astype(np.float64) @ self.mixing
        return self.residual.predict(points, self.decider(points))

    def evidence(self, a: Descriptors, b: Descriptors) -> Floats:
        return shares_of_mean(self.compare, *(self.whole_face.parts(x["cells"]) for x in (a, b)))

    def describe(self) -> dict[str, float | str]:
        return {
            "pca_size": self.whole_face.axes.shape[1],
            "directions": len(self.whole_face.model.ratios),
            "decider": self.decider.name,
            "anchors": len(self.residual.weights),
        }
