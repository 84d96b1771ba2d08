"""Fit the metrics that compare patches: plain LBP's, and that of patches that add up."""

from dataclasses import astuple, replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gaussianface.arrays import Floats
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.joint_bayesian import JointBayesian
from gaussianface.methods.local_metrics import KINDS, DecorrelatedPatchMetric, Kinds, SummedMetric
from gaussianface.methods.patch_metric import patch_vectors
from gaussianface.models.packing import round_to_16_bits
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.pca import fit_window_pca

QUADRANT_COMPONENTS = 40  # Kept by each quadrant's PCA.
DIRECTIONS = 64  # Joint Bayesian's settings, for each patch.
SHRINKAGE = 0.15
EM_STEPS = 1
COMMON_DIRECTIONS = 100
# For patches that add up to an embedding. Each direction adds 30 numbers to a template.
SUMMED_DIRECTIONS, SUMMED_SHRINKAGE = 256, 0.3
# A template with this many is small enough to store, but misses a third more genuine pairs.
STORED_DIRECTIONS = 120


class PatchMetricFitter:
    """Fits the PCA and the kinds once, as they need no labels. `fit` then takes any people."""

    def __init__(self, quadrants: Floats) -> None:
        self._pca, reduced = fit_window_pca(quadrants, QUADRANT_COMPONENTS)
        self._patches = patch_vectors(reduced)
        self._kinds = fit_kinds(self._patches)

    def fit(self, sample: WeightedSample) -> DecorrelatedPatchMetric:
        """`sample.rows` holds row numbers of the quadrants."""
        patches = self._patches[sample.rows.astype(int)]
        covariances = (
            fit_covariances(patch, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
            for patch in np.moveaxis(patches, 1, 0)
        )
        each = [astuple(diagonalise(each, DIRECTIONS)) for each in covariances]
        mean, basis, ratios = map(np.array, zip(*each, strict=True))
        models = JointBayesian(mean, round_to_16_bits(basis), ratios)
        common = _common_variation(replace(sample, rows=models.project(patches)))
        return DecorrelatedPatchMetric(self._pca, models, common, self._kinds)


def _common_variation(sample: WeightedSample) -> Floats:
    """The main directions in which one person's templates vary, over all patches together.

    Direction i is scaled by sqrt(1 - (s_last / s_i)²), where s is its spread. Removing it then
    leaves about as much variation along it as along the last direction.
    """
    deviations = sample.within_people()
    count = min(COMMON_DIRECTIONS, len(deviations) // 4 + 1)
    _, spreads, axes = randomized_svd(deviations, count, n_iter=2, random_state=0)
    common: Floats = round_to_16_bits(axes * np.sqrt(1 - (spreads[-1] / spreads[:, None]) ** 2))
    return common


class SummedMetricFitter:
    """As `PatchMetricFitter`, for the encoding's patches or the network's regions."""

    def __init__(self, reads: str, patches: Floats, cohort: Cohort, stored: bool) -> None:
        """`stored` says that subjects may be enrolled with this metric."""
        self._directions = STORED_DIRECTIONS if stored else SUMMED_DIRECTIONS
        self._reads, self._cohort, self._kinds = reads, cohort, fit_kinds(patches)
        self._vectors = cohort.vectors(patches.sum(1))
        means = patches.mean(0)
        self._means = means + (cohort.centre - means.sum(0)) / len(means)

    def fit(self, sample: WeightedSample) -> SummedMetric:
        """The whitening is Joint Bayesian's basis, in which one person's photos vary evenly."""
        vectors = self._vectors[sample.rows.astype(int)]
        covariances = fit_covariances(
            vectors, sample.people, sample.weights, SUMMED_SHRINKAGE, EM_STEPS
        )
        model = diagonalise(covariances, self._directions)
        whitening = self._cohort.without_warps(model.basis.T).T
        return SummedMetric(self._reads, self._means, round_to_16_bits(whitening), self._kinds)


def fit_kinds(patches: Floats) -> Kinds:
    flat = patches.reshape(len(patches), -1)
    _, spreads, axes = randomized_svd(
        flat - (centre := flat.mean(0)), KINDS, n_iter=3, random_state=0
    )
    return Kinds(centre, (axes.T / spreads * len(flat) ** 0.5).astype(np.float32))
