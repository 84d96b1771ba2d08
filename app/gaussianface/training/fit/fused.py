"""Fit `fused`: its metric, the noise that poor photos add, and its Gaussian process residual."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Flags, Floats
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.embedding_metric import EmbeddingMetric, NormalisedMetric
from gaussianface.methods.fused_by_quality import FusedByQuality, residual_inputs
from gaussianface.methods.poorness import poorness
from gaussianface.methods.warps import Warps
from gaussianface.models.packing import round_to_8_bits
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, impostor_pairs
from gaussianface.training.data.splits import capped
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.damage import most_probable_noise
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.last_stage import fit_probit_line, fit_residual
from gaussianface.training.fit.pca import partial_whitening

DIRECTIONS = 96  # Joint Bayesian's settings.
SHRINKAGE = 0.1
EM_STEPS = 10
EXTRA_IMPOSTORS = 100_000
COHORT_PHOTOS_A_PERSON = 6
COHORT_PHOTOS_A_SOURCE = 1000
# A small set of easy photos says little about noise, so the noise weights have a prior.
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
    samples = (
        round_to_8_bits(rng.permutation(each)[:COHORT_PHOTOS_A_SOURCE]) for each in embeddings
    )
    return Cohort(np.vstack([cohort.embeddings, *samples]))


def fit_fused(
    metric: NormalisedMetric,
    held_back: Faces,
    pairs: LabelledPairs,
    poor: Sequence[Faces],
) -> FusedByQuality:
    """Fit `fused` for a network that gives no information, on `pairs` of the held-back faces.

    `poor` holds the blurred, the dark and the tiny copies of the held-back photos.
    """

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
    mean = slope * all_pairs.similarity + intercept
    noise_weights = most_probable_noise(mean, all_pairs.poorness, all_pairs.same, NOISE_PRIOR, 0)
    inputs = residual_inputs(clean.similarity, np.exp(clean.poorness @ noise_weights).sum(1))
    residual = fit_residual(inputs, clean.same, slope * clean.similarity + intercept)
    return FusedByQuality(metric, float(slope), intercept, noise_weights, residual)


def fit_metric(
    sample: WeightedSample,
    cohort: Cohort,
    people: int,
    held_back: Faces,
    pairs: LabelledPairs,
    warps: Warps | None = None,
) -> NormalisedMetric:
    """Fit the whitening and Joint Bayesian, then weigh cosine, X1 and X2 on held-back pairs.

    `people` counts those in the sample and the cohort together.
    """
    covariances = fit_covariances(sample.rows, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
    everyone = np.vstack([sample.rows, cohort.embeddings])
    whitening, model = partial_whitening(everyone, people), diagonalise(covariances, DIRECTIONS)
    if warps:
        whitening = warps.ignored_by(whitening)
        model = replace(model, basis=warps.ignored_by(model.basis))
    metric = EmbeddingMetric(everyone.mean(0), whitening, model, np.ones(3))
    # Extra impostor pairs make the weights best at strict rates, which a door uses.
    extra = impostor_pairs(held_back.person_numbers, EXTRA_IMPOSTORS, np.random.default_rng(0))
    rows, same = np.vstack([pairs.rows, extra]), np.pad(pairs.same, (0, len(extra)))
    parts = metric.parts(*metric.vectors(held_back.descriptors["embedding"])[rows.T])
    weights = np.maximum(fit_probit_line(parts.astype(float), same)[0], 0)
    return NormalisedMetric(replace(metric, weights=weights), cohort)
