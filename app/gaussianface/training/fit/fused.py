"""Fit `fused`: its metric, the noise that poor photos add, and its Gaussian process residual."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from gaussianface.arrays import Flags, Floats
from gaussianface.gp.laplace import probit
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.fused import (
    EmbeddingMetric,
    FusedMethod,
    NormalisedMetric,
    poorness,
    residual_inputs,
)
from gaussianface.packing import halved
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, impostor_pairs
from gaussianface.training.data.splits import capped
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.last_stage import fit_probit_line, fit_residual

DIRECTIONS = 96  # This and the next two are Joint Bayesian's.
SHRINKAGE = 0.1
EM_STEPS = 10
WHITENING_POWER = 0.25  # 0.5 would whiten fully.
WHITENING_FLOOR = 0.1  # Added to each variance, as a share of their mean.
EXTRA_IMPOSTORS = 100_000
COHORT_PHOTOS_A_PERSON = 6
COHORT_PHOTOS_A_SOURCE = 1000
# Few people in easy photos say little about noise, so its weights start from a prior.
NOISE_PRIOR = np.array([-4.0, 1.0, 1.0, 0.5, 0.5, 0.5])


class _ComparedPairs(NamedTuple):
    similarity: Floats
    poorness: Floats
    """Of both photos, in shape (pairs, 2, measures)."""
    same: Flags


def with_source_faces(cohort: Cohort, sources: Sequence[Faces], rng: np.random.Generator) -> Cohort:
    """Add some of each source's embeddings to the cohort.

    Strangers in one harsh light, or all in sunglasses, score as alike unless the cohort has such
    photos. A person's own photos in the cohort lower their scores, so only a few of each are added.
    """
    embeddings = (
        capped(each, rng, COHORT_PHOTOS_A_PERSON).descriptors["embedding"] for each in sources
    )
    samples = (halved(rng.permutation(each)[:COHORT_PHOTOS_A_SOURCE]) for each in embeddings)
    return Cohort(np.vstack([cohort.embeddings, *samples]))


def fit_fused(
    sample: WeightedSample,
    cohort: Cohort,
    held_back: Faces,
    pairs: LabelledPairs,
    poor: Sequence[Faces],
) -> FusedMethod:
    """Fit the metric on `sample`, and everything after it on `pairs` of the held-back faces.

    `poor` holds degraded copies of the held-back photos, one set for each kind of degradation.
    """
    metric = NormalisedMetric(_fit_metric(sample, cohort, held_back, pairs), cohort)

    def compare(*sets: Faces) -> _ComparedPairs:
        """The held-back pairs, with the first photo from one set and the second from the other."""
        rows = np.array(
            [sets[side].rows_of(held_back.paths)[pairs.rows[:, side]] for side in (0, 1)]
        )
        present = rows.min(0) >= 0
        sides = [sets[side].take(rows[side, present]).descriptors for side in (0, 1)]
        return _ComparedPairs(
            metric(*(metric.templates(side["embedding"]) for side in sides)),
            np.stack([poorness(side["quality"]) for side in sides], axis=1),
            pairs.same[present],
        )

    clean = compare(held_back, held_back)
    mixed = [compare(first, copies) for copies in poor for first in (held_back, copies)]
    all_pairs = _ComparedPairs(*map(np.concatenate, zip(clean, *mixed, strict=True)))
    (slope,), intercept = fit_probit_line(clean.similarity[:, None], clean.same)
    noise_weights = _fit_noise(
        slope * all_pairs.similarity + intercept, all_pairs.poorness, all_pairs.same
    )
    inputs = residual_inputs(clean.similarity, np.exp(clean.poorness @ noise_weights).sum(1))
    residual = fit_residual(inputs, clean.same, slope * clean.similarity + intercept)
    return FusedMethod(metric, float(slope), intercept, noise_weights, residual)


def _fit_metric(
    sample: WeightedSample, cohort: Cohort, held_back: Faces, pairs: LabelledPairs
) -> EmbeddingMetric:
    """Fit the whitening and Joint Bayesian, then weigh cosine, X1 and X2 on held-back pairs."""
    covariances = fit_covariances(sample.rows, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
    # Whitening in part damps the directions along which whole groups of people differ.
    everyone = np.vstack([sample.rows, cohort.embeddings])
    variances, axes = np.linalg.eigh(np.cov(everyone.T))
    whitening = axes * (variances + WHITENING_FLOOR * variances.mean()) ** -WHITENING_POWER
    metric = EmbeddingMetric(
        everyone.mean(0),
        whitening.astype(np.float32),
        diagonalise(covariances, DIRECTIONS),
        np.ones(3),
    )
    # Many impostors move the fit to the strict rates at which a door works.
    extra = impostor_pairs(held_back.person_numbers, EXTRA_IMPOSTORS, np.random.default_rng(0))
    rows, same = np.vstack([pairs.rows, extra]), np.pad(pairs.same, (0, len(extra)))
    parts = metric.parts(*metric.vectors(held_back.descriptors["embedding"])[rows.T])
    return replace(metric, weights=np.maximum(fit_probit_line(parts.astype(float), same)[0], 0))


def _fit_noise(mean: Floats, poorness: Floats, same: Flags) -> Floats:
    """The most probable `noise_weights`, given each pair's latent mean, poorness and label.

    Only the constant's weight may be negative, so that a worse photo never adds less noise.
    """

    def loss(weights: Floats) -> tuple[float, Floats]:
        noises = np.exp(poorness @ weights)
        variance = 1 + noises.sum(1)
        likelihood = probit(mean / np.sqrt(variance), same)
        variance_gradient = likelihood.slope * mean / (2 * variance**1.5)
        gradient = np.einsum("n,ns,nsw->w", variance_gradient, noises, poorness)
        from_prior = weights - NOISE_PRIOR
        return from_prior @ from_prior / 2 - likelihood.value, gradient + from_prior

    bounds = [(-8, 2)] + [(0, 4)] * (len(NOISE_PRIOR) - 1)
    weights: Floats = minimize(loss, NOISE_PRIOR, jac=True, bounds=bounds).x
    return weights
