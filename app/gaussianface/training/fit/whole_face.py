"""Fit `jb` and `2d-jb`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gaussianface.arrays import Floats, unit_length
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.joint_bayesian import JointBayesian
from gaussianface.methods.whole_face import JointBayesianMethod, PlainFace, SummedFace, WholeFace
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
COHORT_WORTH = 1000  # The cohort weighs as much as this many of the target's photos.


class Reduced(NamedTuple):
    """A fitted PCA, and the vectors that it gives."""

    make: Callable[[JointBayesian, bool], WholeFace]
    labelled: Floats
    cohort: Floats


def fit_whole_face(
    learnt: Sequence[Faces],
    held_back: Faces,
    pairs: LabelledPairs,
    recipe: Recipe,
    cohort: Cohort | None,
) -> WholeFace:
    """Fit what `jb` and `2d-jb` share: the PCA, and Joint Bayesian.

    `learnt` is the target, then the sources. Of the `SOURCES_WORTHS`, the one with the highest
    evidence on the held-back pairs is kept. Without the encoding's `cohort`, it reads plain LBP.
    """
    make, labelled, others = _summed(learnt, recipe, cohort) if cohort else _plain(learnt, recipe)
    if recipe.unit_length:
        labelled, others = unit_length(labelled), unit_length(others)

    def fit(worth: float) -> WholeFace:
        rows, people, weights = WeightedSample.of(learnt, None, worth).at_depth(recipe.depth)
        # Each of the cohort's faces is one more person, so that a few people fill all directions.
        covariances = fit_covariances(
            np.vstack([labelled[rows], others]),
            np.append(people, len(weights) + np.arange(len(others))),
            np.append(weights, np.full(len(others), COHORT_WORTH) / max(len(others), 1)),
            recipe.shrinkage,
            EM_STEPS,
        )
        return make(diagonalise(covariances, recipe.directions), recipe.unit_length)

    def evidence(whole_face: WholeFace) -> float:
        templates = whole_face.project(held_back.descriptors[whole_face.reads])
        return line_evidence(whole_face.model.terms(*templates[pairs.rows.T]), pairs.same)

    return max(map(fit, SOURCES_WORTHS if learnt[1:] else SOURCES_WORTHS[:1]), key=evidence)


def _summed(learnt: Sequence[Faces], recipe: Recipe, cohort: Cohort) -> Reduced:
    labelled = np.vstack([faces.embeddings("patches") for faces in learnt]) - cohort.centre
    others = cohort.embeddings - cohort.centre
    most = min(recipe.pca, len(cohort.centre) - cohort.warps.shape[1])
    axes = _principal_axes(cohort.without_warps(np.vstack([labelled, others])), most, recipe)
    return Reduced(partial(SummedFace, axes, centre=cohort.centre), labelled @ axes, others @ axes)


def _plain(learnt: Sequence[Faces], recipe: Recipe) -> Reduced:
    cells, reduced = fit_window_pca(WeightedSample.of(learnt, "cells").rows, CELL_COMPONENTS)
    reduced = reduced.reshape(len(reduced), -1)
    vectors = reduced @ (axes := _principal_axes(reduced, recipe.pca, recipe))
    return Reduced(partial(PlainFace, axes, cells=cells), vectors, vectors[:0])


def _principal_axes(rows: Floats, most: int, recipe: Recipe) -> Floats:
    size = min(most, len(rows) - 1, rows.shape[1])
    *_, axes = randomized_svd(rows, size, n_oversamples=50, n_iter=2, random_state=recipe.seed)
    rounded: Floats = round_to_16_bits(np.ascontiguousarray(axes.T))
    return rounded


def fit_joint_bayesian(
    whole_face: WholeFace, held_back: Faces, pairs: LabelledPairs, decider: str | None
) -> JointBayesianMethod:
    """Fit `2d-jb` with this decider, or `jb` without one, on pairs of held-back faces."""
    mixing = np.eye(2) if decider else np.ones((2, 1))
    templates = whole_face.project(held_back.descriptors[whole_face.reads])
    points = whole_face.model.terms(*templates[pairs.rows.T]) @ mixing
    fitted = fit_decider(decider or "lr", points, pairs.same)
    residual = fit_residual(points, pairs.same, fitted(points))
    return JointBayesianMethod(whole_face, mixing, fitted, residual)
