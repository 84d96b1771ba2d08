"""Thresholds for one camera, from a few dozen people and from what the bundle knows already.

The site's photos show how high its strangers score, but only at lax rates. The bundle's own
thresholds, measured on thousands of people, give the shape of the tail beyond those.
"""

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.errors import DatasetError
from gaussianface.training.fit.thresholds import allowed_false_matches

LEAST_PHOTO_PAIRS, LEAST_PERSON_PAIRS = 10, 1
"""A rate is measured if it lets this many pairs of photos, and of people, match."""
LAXEST_ANCHOR = 0.1


def site_thresholds(
    base: Curve, scores: Floats, people: Integers, rng: np.random.Generator
) -> Curve:
    """Thresholds at all of `base`'s rates, none of them laxer than its own.

    `scores` are those of the site's impostor pairs, and `people` has each pair's two people.
    """
    order = np.argsort(-scores)
    allowed = allowed_false_matches(people[order], rng)[-len(base.rates) :]
    counted = scores[order][np.maximum(allowed, 1) - 1]
    person_pairs = len(np.unique(np.sort(people, axis=1), axis=0))
    measured = (allowed >= LEAST_PHOTO_PAIRS) & (base.rates * person_pairs >= LEAST_PERSON_PAIRS)
    anchor = int(measured.argmax())
    if not measured.any() or base.rates[anchor] > max(LAXEST_ANCHOR, base.min_fmr):
        raise DatasetError(
            f"{len(np.unique(people))} people are too few to calibrate on. Photograph two dozen "
            "or more, several times each."
        )
    rise = _spread(base.thresholds[measured], counted[measured]) * (
        base.thresholds - base.thresholds[anchor]
    )
    beyond = np.where(measured, -np.inf, counted[anchor] + rise)
    thresholds = np.max([base.thresholds, counted, beyond], axis=0)
    return Curve(base.rates, thresholds, max(anchor, base.extrapolated))


def _spread(base: Floats, site: Floats) -> float:
    """The range of the site's thresholds divided by that of the bundle's, and at least 1."""
    return max(1.0, float(np.ptp(site) / np.ptp(base))) if np.ptp(base) > 0 else 1.0
