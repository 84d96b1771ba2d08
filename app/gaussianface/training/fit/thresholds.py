"""Measure the score at which each false-match rate holds."""

from collections.abc import Sequence

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.errors import DatasetError
from gaussianface.methods.calibration import Calibration

RATES = np.array([float(f"{m}e{e}") for e in range(-7, 0) for m in (1, 1.5, 2, 3, 4, 5, 7)])
LEAST_FALSE_MATCHES, RESAMPLES, CONFIDENCE = 10, 100, 0.9


def measure_thresholds(
    scores: Floats, people: Integers, rng: np.random.Generator, margin: float = 1.0
) -> Calibration:
    """From impostor scores, and the two people of each pair in an array of shape (n, 2).

    Pairs that share a person are not independent, so it is people who are resampled. Each
    threshold holds its rate, divided by `margin`, in 90% of the resamples. A rate is supported
    only if at least ten of the measured pairs lie above its threshold.
    """
    order = np.argsort(-scores)
    scores, (first, second) = scores[order], people[order].T
    allowed = []
    for _ in range(RESAMPLES):
        weights = rng.exponential(size=people.max() + 1)
        accepted = np.cumsum(weights[first] * weights[second])
        allowed.append(np.searchsorted(accepted, RATES / margin * accepted[-1]))
    counts = np.quantile(allowed, 1 - CONFIDENCE, axis=0).astype(int)
    supported = counts >= LEAST_FALSE_MATCHES
    if not supported.any():
        raise DatasetError("There are too few photos to measure any false-match rate. Add people.")
    return Calibration(RATES[supported], scores[counts[supported] - 1].astype(float))


def strictest(calibrations: Sequence[Calibration]) -> Calibration:
    """Thresholds that hold in all of several conditions, at the rates that all support."""
    count = min(len(each.rates) for each in calibrations)
    return Calibration(
        RATES[-count:], np.max([c.thresholds[-count:] for c in calibrations], axis=0)
    )
