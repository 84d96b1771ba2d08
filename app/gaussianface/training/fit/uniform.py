"""Raise a method's thresholds until they hold among strangers who are photographed alike.

Thresholds are measured on the target, whose photos differ in camera, light and kind of person.
In one studio or at one door, all strangers' scores are higher by about a constant.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaussianface.decision.curve import Curve
from gaussianface.defaults import DEFAULT_FMR
from gaussianface.methods.base import Method
from gaussianface.training.data.damaged_copies import DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.measure.scoring import impostor_scores, templates_of

RATE = 1e-3  # Below it, one person who is listed twice would decide a set's threshold.
LEAST_MATCHES = 20  # A set is judged at a rate at which this many of its pairs of photos match.
TOLERANCE, LEAST_PEOPLE_FOR_FUSED = 1.5, 100
SHARE_OF_PAIRS = 0.1  # Of the pairs that a method scores in a minute, for each set.
# The rise for the photos that training lacked, in deviations of strangers' scores.
WITHOUT_UNIFORM_SET, WITHOUT_UNLABELLED_FACES = 0.75, 1.75


class PhotographedAlike(NamedTuple):
    """The strangers among whom the thresholds must hold too."""

    copies: DamagedCopies
    uniform: Sequence[Faces] = ()


def raised_for(
    curve: Curve, method: Method, alike: PhotographedAlike, deviation: float, own_cohort: bool
) -> Curve:
    """The thresholds, raised by the most that any one set needs.

    `deviation` is the standard deviation of the target's strangers' scores. `own_cohort` says that
    the method's cohort is from the target, and so lacks the groups that the target has few of.

    Each poor set must hold the asked rate, and so must the sets damaged alike, taken together. A
    uniform set may reach `TOLERANCE` times the rate. `fused` must hold the rate itself there. But
    only large sets raise it, since among a dozen people, one pair of look-alikes is the whole tail.
    """
    is_fused = "embedding" in method.needs
    least, tolerance = (LEAST_PEOPLE_FOR_FUSED, 1) if is_fused else (2, TOLERANCE)
    large = [each for each in alike.uniform if len(set(each.people)) >= least]
    rises = [_rise(curve, method, [each], tolerance) for each in large]
    rises += [_rise(curve, method, [each], 1) for each in alike.copies.poor]
    rises.append(_rise(curve, method, alike.copies.alike, 1))
    # A bundle that cannot serve a door's rates is left as it was measured.
    if curve.min_fmr <= DEFAULT_FMR:
        rises.append(deviation * WITHOUT_UNIFORM_SET * (not large))
        rises.append(deviation * WITHOUT_UNLABELLED_FACES * own_cohort)
    return replace(curve, thresholds=curve.thresholds + max(0, *rises))


def _rise(curve: Curve, method: Method, sets: Sequence[Faces], tolerance: float) -> float:
    """How much higher these sets' threshold is, at the lowest rate that they can show."""
    rng, most = np.random.default_rng(0), int(SHARE_OF_PAIRS * method.most_pairs)
    of_each = [
        impostor_scores(method, templates_of(method, faces), faces.person_numbers, rng, most)[0]
        for faces in sets
        if len(set(faces.people)) > 1
    ]
    if not of_each:
        return 0
    lowest = max(RATE, LEAST_MATCHES / len(scores := np.concatenate(of_each)))
    at = min(int(np.searchsorted(curve.rates, lowest)), len(curve.rates) - 1)
    needed = np.quantile(scores, max(0, 1 - tolerance * curve.rates[at]))
    return float(needed - curve.thresholds[at])
