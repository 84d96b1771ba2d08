"""Raise a method's thresholds until they hold among strangers who are photographed alike.

Thresholds are measured on the target, whose photos differ in camera, light and kind of person.
In one studio or at one door, all strangers' scores are higher by about a constant.
"""

from dataclasses import replace

import numpy as np

from gaussianface.decision.curve import Curve
from gaussianface.methods.base import Method
from gaussianface.training.data.damaged_copies import MANY_PEOPLE
from gaussianface.training.data.faces import Faces
from gaussianface.training.fit.conditions import Conditions, without_shifts
from gaussianface.training.measure.scoring import impostor_scores, templates_of

RATE = 1e-3  # Below it, one person who is listed twice would decide a set's threshold.
LEAST_PERSON_PAIRS = 3
TOLERANCE = 2.0
TOLERANCE_WITH_COHORT, LEAST_PEOPLE_WITH_COHORT = 1.6, 100
SHARE_OF_PAIRS = 0.1  # Of the pairs that a method scores in a minute, for each set.
# What `fused` rises by for the photos that training lacked, in deviations of strangers' scores.
WITHOUT_UNIFORM_SET, WITHOUT_UNLABELLED_FACES = 0.75, 1.75


def raised_for(
    calibration: Curve, method: Method, conditions: Conditions, deviation: float
) -> Curve:
    """The thresholds, raised by the most that any one set needs.

    `deviation` is the standard deviation of the held-back strangers' scores.

    A poor set must hold the asked rate. A uniform set is scored without the method's shifts,
    which might happen to cover it, and may then reach the tolerance times the rate.

    A cohort already evens out groups of people, so a method with one is raised only by large sets.
    Among a dozen people, one pair of look-alikes would be its whole tail.
    """
    least, tolerance = 2, TOLERANCE
    if method.cohort:
        least, tolerance = LEAST_PEOPLE_WITH_COHORT, TOLERANCE_WITH_COHORT
    large = [each for each in conditions.uniform if len(set(each.people)) >= least]
    rises = [_rise(calibration, without_shifts(method), x, tolerance) for x in large]
    rises += [_rise(calibration, method, each, 1) for each in conditions.copies.poor]
    # A bundle of fewer people cannot serve a door's rates, so it is left as it was measured.
    if method.cohort and len(set(conditions.clean.people)) >= MANY_PEOPLE:
        if not large:
            rises.append(WITHOUT_UNIFORM_SET * deviation)
        if conditions.cohort_is_the_target:
            rises.append(WITHOUT_UNLABELLED_FACES * deviation)
    return replace(calibration, thresholds=calibration.thresholds + max(0, 0, *rises))


def _rise(calibration: Curve, method: Method, faces: Faces, tolerance: float) -> float:
    """How much higher the set's threshold is, at the lowest rate that its people can show."""
    if (people := len(set(faces.people))) < 2:
        return 0
    lowest = max(RATE, LEAST_PERSON_PAIRS / (people * (people - 1) / 2))
    at = min(int(np.searchsorted(calibration.rates, lowest)), len(calibration.rates) - 1)
    templates, most = templates_of(method, faces), int(SHARE_OF_PAIRS * method.most_pairs)
    scores, _ = impostor_scores(
        method, templates, faces.person_numbers, np.random.default_rng(0), most
    )
    needed = np.quantile(scores, max(0, 1 - tolerance * calibration.rates[at]))
    return float(needed - calibration.thresholds[at])
