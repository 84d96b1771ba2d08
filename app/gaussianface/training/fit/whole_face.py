"""Fit `jb` and `2d-jb`."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gaussianface.arrays import unit_length
from gaussianface.methods.whole_face import JointBayesianMethod, WholeFace
from gaussianface.models.packing import round_to_16_bits
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs
from gaussianface.training.data.weighted_sample import SOURCES_WORTHS, WeightedSample
from gaussianface.training.fit.deciders import fit_decider
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.last_stage import fit_residual, line_evidence
from gaussianface.training.fit.pca import fit_window_pca
from gaussianface.training.recipe import Recipe

CELL_COMPONENTS = 48  # Kept by each cell's PCA.
EM_STEPS = 10


def fit_whole_face(
    learnt: Sequence[Faces], held_back: Faces, pairs: LabelledPairs, recipe: Recipe
) -> WholeFace:
    """Fit what `jb` and `2d-jb` share: both PCA steps, and Joint Bayesian.

    `learnt` is the target, then the sources. Of the `SOURCES_WORTHS`, the one with the highest
    evidence on the held-back pairs is kept.
    """
    cells, reduced = fit_window_pca(WeightedSample.of(learnt, "cells").rows, CELL_COMPONENTS)
    reduced = reduced.reshape(len(reduced), -1)
    size = min(recipe.pca, len(reduced) - 1, reduced.shape[1])
    *_, axes = randomized_svd(reduced, size, n_oversamples=50, n_iter=2, random_state=recipe.seed)
    axes = round_to_16_bits(np.ascontiguousarray(axes.T))
    vectors = unit_length(reduced @ axes) if recipe.unit_length else reduced @ axes

    def fit(worth: float) -> WholeFace:
        rows, people, weights = WeightedSample.of(learnt, None, worth).at_depth(recipe.depth)
        covariances = fit_covariances(vectors[rows], people, weights, recipe.shrinkage, EM_STEPS)
        return WholeFace(
            cells, axes, diagonalise(covariances, recipe.directions), recipe.unit_length
        )

    def evidence(whole_face: WholeFace) -> float:
        templates = whole_face.project(held_back.descriptors["cells"])
        return line_evidence(whole_face.model.terms(*templates[pairs.rows.T]), pairs.same)

    return max(map(fit, SOURCES_WORTHS if learnt[1:] else SOURCES_WORTHS[:1]), key=evidence)


def fit_joint_bayesian(
    whole_face: WholeFace, held_back: Faces, pairs: LabelledPairs, decider: str | None
) -> JointBayesianMethod:
    """Fit `2d-jb` with this decider, or `jb` without one, on pairs of held-back faces."""
    mixing = np.eye(2) if decider else np.ones((2, 1))
    templates = whole_face.project(held_back.descriptors["cells"])
    points = whole_face.model.terms(*templates[pairs.rows.T]) @ mixing
    fitted = fit_decider(decider or "lr", points, pairs.same)
    residual = fit_residual(points, pairs.same, fitted(points))
    return JointBayesianMethod(whole_face, mixing, fitted, residual)
