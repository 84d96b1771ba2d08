"""Measure the step by which `Curve.extended` goes on to rates too low to count, and check it.

In an exponential tail, the threshold rises by the same step for each tenfold fall in the rate.
"""

import numpy as np

from gaussianface.arrays import Floats

LEAST_CHECKING_PAIRS = 30
LOWEST_COUNTED = 3e-5
"""Rarer scores often come from one person under two names. A sample that cannot check this rate is
too small to extrapolate from."""
MOST_EXCESS = 2.0
"""The check fails if it finds more than this many times the predicted false matches."""


def step_between(scores: Floats, high_rate: float, low_rate: float) -> float:
    """The rise of the threshold for each tenfold fall in the rate, fitted between two rates.

    `scores` are impostors', highest first.
    """
    rates = np.geomspace(low_rate, high_rate, 20)
    return -float(np.polyfit(np.log10(rates), _threshold_at(scores, rates), 1)[0])


def excess(scores: Floats, rate: float) -> float:
    """The false matches found at `rate`, divided by the number that an exponential tail predicts.

    That tail is fitted only on rates from ten to a hundred times higher.
    """
    predicted = _threshold_at(scores, 10 * rate) + step_between(scores, 100 * rate, 10 * rate)
    return float(np.mean(scores >= predicted) / rate)


def checked_step(scores: Floats) -> float | None:
    """The step to extrapolate by, or None if the scores are too few or their tail too heavy."""
    rate = LOWEST_COUNTED
    if rate * len(scores) < LEAST_CHECKING_PAIRS or excess(scores, rate) > MOST_EXCESS:
        return None
    step = max(step_between(scores, 100 * rate, 10 * rate), step_between(scores, 10 * rate, rate))
    return step if step > 0 else None


def _threshold_at(scores: Floats, rates: Floats | float) -> Floats:
    thresholds: Floats = scores[np.rint(np.multiply(rates, len(scores))).astype(int) - 1]
    return thresholds
