"""Fit what lies between a method's similarity and its score: the allowance, and a probit line."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

from gaussianface.arrays import Flags, Floats
from gaussianface.features.descriptors import LBP
from gaussianface.gp.laplace import probit
from gaussianface.methods.allowance import Allowance
from gaussianface.methods.base import Method, compare_pairs
from gaussianface.methods.cohort import Cohort, Similarity, likeness
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.normalised import Normalised
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, balanced_pairs
from gaussianface.training.fit.last_stage import fit_linear_classifier, fit_probit_line
from gaussianface.training.measure.scoring import templates_of

# These are for cosines. They were chosen on LFW's training people, ORL and the uniform sets, clean
# and damaged. A lens matters less to LBP.
COHORT_WEIGHT, DAMAGE_WEIGHT, SHIFT_WEIGHT, SHIFT_WEIGHT_ON_LBP = 1.0, 0.45, 0.06, 0.035
USUAL_DAMAGE, USUAL_SHIFT, NOISE = 0.2, 1.5, 0.5
MOST_PAIRS = 12_000
SOURCES_SHARE = 0.06  # The sources' pairs together, as a share of the target's.


def fit_fused(
    cohort: Cohort, target: Faces, sources: Sequence[Faces], rng: np.random.Generator
) -> FusedMethod:
    """The labels set only the curve from s to a probability.

    The target sets its shape. The sources help to set where it crosses 0.5, since one person's
    photos score lower in other sets than in the target alone.
    """
    allowance = _allowance(cohort, 1, SHIFT_WEIGHT)
    points: list[Floats] = []
    labels: list[Flags] = []
    for faces in (target, *sources):
        most = round(SOURCES_SHARE * len(labels[0]) / len(sources)) if labels else MOST_PAIRS
        pairs = balanced_pairs(faces.person_numbers, max(most, 2), rng)
        vectors = cohort.vectors(faces.embeddings("embedding"))
        allowed = _allowed(allowance, likeness(vectors, cohort.columns), "embedding", faces, pairs)
        points.append(np.vecdot(*vectors[pairs.rows.T]) - allowed)
        labels.append(pairs.same)
    classifier, same = fit_linear_classifier(points[0][:, None], labels[0]), np.concatenate(labels)
    means = classifier.predict(np.concatenate(points)[:, None]).mean
    shift = float(minimize_scalar(lambda shift: -probit(means + shift, same).value).x)
    return FusedMethod(allowance, replace(classifier, intercept=classifier.intercept + shift))


def normalised(
    method: Method, similarity: Similarity, cohort: Cohort, faces: Faces, pairs: LabelledPairs
) -> Normalised:
    """Give a fitted method the allowance. It must not have learnt from `faces`' people."""
    embeddings, (a, b) = faces.embeddings(descriptor := method.needs[0]), pairs.rows.T
    first, second = similarity.factors(embeddings)
    spread = float(np.vecdot(first[a], second[b]).std())
    scale = spread / float(np.vecdot(*cohort.vectors(embeddings)[pairs.rows.T]).std())
    shift_weight = SHIFT_WEIGHT_ON_LBP if descriptor in LBP else SHIFT_WEIGHT
    allowance = _allowance(cohort, scale, shift_weight)
    c = likeness(first, similarity.factors(cohort.embeddings)[1].T)
    templates = templates_of(method, faces)
    means = compare_pairs(method, templates, pairs.rows).mean
    gain = float(means.std()) / spread
    points = means / gain - _allowed(allowance, c, descriptor, faces, pairs)
    (slope,), intercept = fit_probit_line(points[:, None], pairs.same)
    shape = np.array(templates.shape[1:])
    return Normalised(method, shape, similarity, allowance, gain, float(slope), intercept)


def _allowance(cohort: Cohort, scale: float, shift_weight: float) -> Allowance:
    """`scale` is the similarity's spread over the cosine's. c is in the similarity's own units."""
    weights = COHORT_WEIGHT, scale * DAMAGE_WEIGHT, scale * shift_weight
    return Allowance(cohort, *weights, USUAL_DAMAGE, USUAL_SHIFT, NOISE)


def _allowed(
    allowance: Allowance, c: Floats, descriptor: str, faces: Faces, pairs: LabelledPairs
) -> Floats:
    embeddings, information = faces.embeddings(descriptor), faces.descriptors["information"]
    return allowance(*allowance.conditions(c, embeddings, information)[pairs.rows.T])
