"""Fit the metric of `fused`, and complete its cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gaussianface.methods.cohort import Cohort
from gaussianface.methods.embedding_metric import EmbeddingMetric, NormalisedMetric
from gaussianface.methods.warps import Warps
from gaussianface.models.packing import round_to_8_bits
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, impostor_pairs
from gaussianface.training.data.splits import capped
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.joint_bayesian import diagonalise, fit_covariances
from gaussianface.training.fit.last_stage import fit_probit_line
from gaussianface.training.fit.pca import partial_whitening

DIRECTIONS = 96  # Joint Bayesian's settings.
SHRINKAGE = 0.1
EM_STEPS = 10
EXTRA_IMPOSTORS = 100_000
COHORT_PHOTOS_A_PERSON = 6
COHORT_PHOTOS_A_SOURCE = 1000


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


def fit_metric(
    sample: WeightedSample,
    cohort: Cohort,
    people: int,
    held_back: Faces,
    pairs: LabelledPairs,
    warps: Warps,
) -> NormalisedMetric:
    """Fit the whitening and Joint Bayesian, then weigh cosine, X1 and X2 on held-back pairs.

    `people` counts those in the sample and the cohort together.
    """
    covariances = fit_covariances(sample.rows, sample.people, sample.weights, SHRINKAGE, EM_STEPS)
    everyone = np.vstack([sample.rows, cohort.embeddings])
    whitening = warps.ignored_by(partial_whitening(everyone, people))
    model = diagonalise(covariances, DIRECTIONS)
    model = replace(model, basis=warps.ignored_by(model.basis))
    metric = EmbeddingMetric(everyone.mean(0), whitening, model, np.ones(3))
    # Extra impostor pairs make the weights best at strict rates, which a door uses.
    extra = impostor_pairs(held_back.person_numbers, EXTRA_IMPOSTORS, np.random.default_rng(0))
    rows, same = np.vstack([pairs.rows, extra]), np.pad(pairs.same, (0, len(extra)))
    parts = metric.parts(*metric.vectors(held_back.descriptors["embedding"])[rows.T])
    weights = np.maximum(fit_probit_line(parts.astype(float), same)[0], 0)
    return NormalisedMetric(replace(metric, weights=weights), cohort)
