"""Metrics whose joint vectors are a few terms of a patch's similarity, and the kind of face.

Such a vector is the same in both orders of the photos, and means the same in every patch and in
every fold of cross-fitting. So one codebook serves them all.
"""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.methods.cohort import Similarity
from gaussianface.methods.patch_metric import LocalMetric, PatchMetric, patch_vectors

KINDS = 4
DIRECTION_GROUPS = (0, 2, 4, 8, 16, 32, 48)  # Where each group of a patch's directions starts.
DIMENSION_GROUPS = 4  # Of the embedding.
OWN_SHARE = 0.7  # Of X1. With the common variation gone, it would count for too much in full.


@dataclass(frozen=True)
class Kinds:
    """The leading principal components of whole faces, such as pose, light and build."""

    centre: Floats
    axes: Floats
    """Shape (patches x numbers, KINDS), scaled to give unit variance."""

    def appended(self, templates: Floats, patches: Floats) -> Floats:
        """Add the kind of each face in `patches` to the end of every row of its template."""
        kinds = (patches.reshape(len(patches), -1) - self.centre) @ self.axes
        rows = np.broadcast_to(kinds[:, None], (*templates.shape[:2], KINDS))
        return np.concatenate([templates, rows], axis=-1, dtype=np.float32)


def with_kinds(terms: Floats, a: Floats, b: Floats) -> Floats:
    """Joint vectors: the terms, then the pair's mean kind and how far apart its kinds are."""
    first, second = a[..., -KINDS:], b[..., -KINDS:]
    return np.concatenate([terms, (first + second) / 2, np.abs(first - second)], -1)[:, :, None]


@dataclass(frozen=True)
class DecorrelatedPatchMetric(PatchMetric):
    """Joint Bayesian for each patch, once the variation that patches have in common is removed.

    A turn of the head or a lamp changes all patches together. Left in, it would count in each.
    """

    common: Floats
    """Shape (directions of variation, patches x directions). Their lengths say how much goes."""
    kinds: Kinds

    terms = 2 * len(DIRECTION_GROUPS)

    def project(self, quadrants: Floats) -> Floats:
        return self.project_patches(patch_vectors(self.quadrants.reduce(quadrants)))

    def project_patches(self, patches: Floats) -> Floats:
        projected = self.models.project(patches)
        common = projected.reshape(len(patches), -1) @ self.common.T @ self.common
        return self.kinds.appended(projected - common.reshape(projected.shape), patches)

    def similarities(self, a: Floats, b: Floats) -> Floats:
        own, cross = np.moveaxis(self.models.terms(a[..., :-KINDS], b[..., :-KINDS]), -1, 0)
        similarities: Floats = OWN_SHARE * own + cross
        return similarities

    def joint_vectors(self, a: Floats, b: Floats) -> Floats:
        first, second, models = a[..., :-KINDS], b[..., :-KINDS], self.models
        directions = np.searchsorted(DIRECTION_GROUPS, np.arange(first.shape[-1]), "right") - 1
        groups = np.eye(len(DIRECTION_GROUPS), dtype=np.float32)[directions]
        own = (first * first + second * second) * (OWN_SHARE * models.own_weights)
        terms = [each @ groups for each in (own, first * second * models.cross_weights)]
        return with_kinds(np.concatenate(terms, -1), a, b)


@dataclass(frozen=True)
class SummedMetric(LocalMetric, Similarity):
    """For patches that add up to an embedding: the encoding's, or the network's regions.

    Each is compared with the whole of the other face. Those similarities add up to the cosine of
    the whitened embeddings, times the number of patches.
    """

    reads: str
    means: Floats
    """Shape (patches, dimensions)."""
    whitening: Floats
    kinds: Kinds

    terms = DIMENSION_GROUPS

    def project(self, patches: Floats) -> Floats:
        whitened = (patches - self.means) @ self.whitening
        lengths = np.linalg.norm(whitened.sum(1), axis=-1)[:, None, None]
        return self.kinds.appended(whitened / (lengths + 1e-9), patches)

    def similarities(self, a: Floats, b: Floats) -> Floats:
        similarities: Floats = self._terms(a, b).sum(-1)
        return similarities

    def joint_vectors(self, a: Floats, b: Floats) -> Floats:
        return with_kinds(self._terms(a, b), a, b)

    def factors(self, embeddings: Floats) -> tuple[Floats, Floats]:
        whitened = unit_length((embeddings - self.means.sum(0)) @ self.whitening)
        return whitened, whitened

    def _terms(self, a: Floats, b: Floats) -> Floats:
        shape = *a.shape[:2], DIMENSION_GROUPS, -1
        first, second = (each[..., :-KINDS].reshape(shape) for each in (a, b))
        both = np.vecdot(first, second.sum(1)[:, None]) + np.vecdot(second, first.sum(1)[:, None])
        terms: Floats = both * (a.shape[1] / 2)
        return terms
