"""The one interface by which patches of any features are compared, and plain LBP's patches."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.features.descriptors import GRIDS
from gaussianface.features.lbp import join_quadrants
from gaussianface.methods.joint_bayesian import JointBayesian
from gaussianface.methods.whole_face import WindowPca


def patch_vectors(reduced_quadrants: Floats) -> Floats:
    """From (faces, quadrants, d) to unit vectors of shape (faces, patches, 4d), row by row."""
    grid, faces = GRIDS["quadrants"], len(reduced_quadrants)
    patches = join_quadrants(reduced_quadrants.reshape(faces, grid.rows, grid.columns, -1), grid)
    return unit_length(patches.reshape(faces, -1, patches.shape[-1]))


class LocalMetric(ABC):
    """Compares two faces patch by patch. Patches come row by row, five in each."""

    reads: str
    """The name of the descriptor that `project` takes."""
    terms: ClassVar[int] = 0
    """How many leading numbers of a joint vector add up to its similarity, if any do."""

    @abstractmethod
    def project(self, descriptor: Floats, /) -> Floats:
        """Templates, of shape (faces, patches, numbers)."""

    @abstractmethod
    def similarities(self, a: Floats, b: Floats) -> Floats:
        """Section 5.1's similarity vector for pairs of templates, of shape (pairs, patches)."""

    @abstractmethod
    def joint_vectors(self, a: Floats, b: Floats) -> Floats:
        """Section 5.2's joint vectors, of shape (pairs, patches, orders, dimensions)."""


@dataclass(frozen=True)
class PatchMetric(LocalMetric):
    """For plain LBP: a PCA for each quadrant's histogram, then Joint Bayesian for each patch."""

    quadrants: WindowPca
    models: JointBayesian

    reads = "quadrants"


def joint_similarity(joint: Floats, terms: int = 0) -> Floats:
    """Recover the similarities from the joint vectors of a metric with these `terms`.

    Without terms, the vectors are format 1's: a scaled sum, and then a scaled difference.
    """
    if terms:
        return np.asarray(joint[..., :terms].sum(-1))
    total, difference = np.split(joint, 2, axis=-1)
    similarity: Floats = (np.vecdot(total, total) - np.vecdot(difference, difference)) / 4
    return similarity
