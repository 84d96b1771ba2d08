"""Extend thresholds to rates too low to count, by an exponential tail that is checked first.

In such a tail the threshold rises by the same step for each tenfold fall in the rate. Scores that
are normal need ever smaller steps, so for them it errs on the strict side.
"""

import numpy as np

from gaussianface.arrays import Floats

LEAST_CHECKING_PAIRS = 30
"""The check counts pairs at the rate that this many of them should reach."""
MOST_CHECKING_RATE = 3e-5
"""A sample too small to be checked at this rate shows too little of its tail."""
MOST_EXCESS = 2.0
"""How many times the predicted count the check may find."""


def step_between(scores: Floats, high_rate: float, low_rate: float) -> float:
    """The rise of the threshold for each tenfold fall in the rate, fitted between two rates.

    `scores` are impostors', highest first.
    """
    rates = np.geomspace(low_rate, high_rate, 20)
    return -float(np.polyfit(np.log10(rates), _threshold_at(scores, rates), 1)[0])


def excess(scores: Floats, rate: float) -> float:
    """The false matches found at `rate`, over those that a tail predicts.

    That tail is fitted only on rates from ten to a hundred times higher.
    """
    predicted = _threshold_at(scores, 10 * rate) + step_between(scores, 100 * rate, 10 * rate)
    return float(np.mean(scores >= predicted) / rate)


def checked_step(scores: Floats) -> float | None:
    """The step to extrapolate by, or None if the scores are too few or their tail too heavy."""
    rate = LEAST_CHECKING_PAIRS / len(scores)
    if rate > MOST_CHECKING_RATE or excess(scores, rate) > MOST_EXCESS:
        return None
    step = max(step_between(scores, 100 * rate, 10 * rate), step_between(scores, 10 * rate, rate))
    return step if step > 0 else None


def _threshold_at(scores: Floats, rates: Floats | float) -> Floats:
    thresholds: Floats = scores[np.rint(np.multiply(rates, len(scores))).astype(int) - 1]
    return thresholds
