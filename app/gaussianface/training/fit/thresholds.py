"""Measure the score at which each false-match rate holds."""

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.errors import DatasetError
from gaussianface.training.fit.tail import LOWEST_COUNTED, checked_step

RATES = np.array([float(f"{m}e{e}") for e in range(-7, 0) for m in (1, 1.5, 2, 3, 4, 5, 7)])
LEAST_FALSE_MATCHES, RESAMPLES, CONFIDENCE = 10, 100, 0.9


def measure_thresholds(
    scores: Floats, people: Integers, rng: np.random.Generator, margin: float = 1.0
) -> Curve:
    """Thresholds from impostor scores, and each pair's two people in shape (pairs, 2).

    A rate from `LOWEST_COUNTED` up is measured if at least ten pairs lie above its threshold.
    Lower rates go on from the last such threshold along the scores' tail, if that passes its check.
    """
    order = np.argsort(-scores)
    scores, counts = scores[order], allowed_false_matches(people[order], rng, margin)
    supported = (counts >= LEAST_FALSE_MATCHES) & (RATES >= LOWEST_COUNTED)
    if not supported.any():
        raise DatasetError("There are too few photos to measure any false-match rate. Add people.")
    counted = Curve(RATES[supported], scores[counts[supported] - 1].astype(float))
    step = checked_step(scores)
    return counted if step is None else counted.extended(RATES[~supported], step)


def allowed_false_matches(
    people: Integers, rng: np.random.Generator, margin: float = 1.0
) -> Integers:
    """For each of `RATES`, how many impostor pairs may match.

    `people` holds each pair's two people, with the highest-scoring pair first. Pairs that share a
    person are not independent, so people are resampled. In 90% of the resamples, the count gives a
    false-match rate of at most rate / `margin`.
    """
    (first, second), allowed = people.T, []
    for _ in range(RESAMPLES):
        weights = rng.exponential(size=people.max() + 1)
        accepted = np.cumsum(weights[first] * weights[second])
        allowed.append(np.searchsorted(accepted, RATES / margin * accepted[-1]))
    counts: Integers = np.quantile(allowed, 1 - CONFIDENCE, axis=0).astype(int)
    return counts
