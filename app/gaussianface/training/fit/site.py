"""Thresholds for one camera, from labelled photos of a few dozen people.

They follow the same formula as a site that measures itself, in `decision.site`. Labelled photos
also let the laxer rates be counted, and where a count asks for more than the formula, it wins.
"""

from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.decision.curve import Curve
from gaussianface.decision.policy import ONE_PERSON
from gaussianface.decision.site import HIGH_SHARE, Strangers, UsualStrangers
from gaussianface.errors import DatasetError
from gaussianface.training.fit.thresholds import allowed_false_matches

LEAST_PHOTO_PAIRS, LEAST_PERSON_PAIRS = 10, 1
"""A rate is measured if it lets this many pairs of photos, and of people, match."""
LAXEST_MEASURED = 0.1
ONE_PERSON_SHARE = 0.1
"""Two names are one person if this share of their pairs of photos pass `ONE_PERSON`."""


class ImpostorPairs(NamedTuple):
    scores: Floats
    people: Integers
    """Each pair's two people, of shape (pairs, 2)."""

    def strangers(self, usual: UsualStrangers) -> Strangers:
        """Each pair of people counts as one comparison, however many photos they have."""
        median, high = np.quantile(self.scores, [0.5, HIGH_SHARE]).tolist()
        comparisons = len(self._names()[0])
        return Strangers(usual, len(np.unique(self.people)), comparisons, median, high)

    def of_one_person(self, usual: UsualStrangers) -> Integers:
        """The pairs of names, of shape (n, 2), whose photos often score as one person's."""
        names, index = self._names()
        at_site = self.strangers(usual).score_at(ONE_PERSON.fmr, bounded=False)
        passing = self.scores >= max(at_site, usual.curve.score_at(ONE_PERSON.fmr))
        alike: Integers = names[
            np.bincount(index, passing) >= ONE_PERSON_SHARE * np.bincount(index)
        ]
        return alike

    def without_outlier(self) -> Self:
        """The most alike two people are lowered to the next two, so no one pair sets a count."""
        _, index = self._names()
        means = np.bincount(index, self.scores) / np.bincount(index)
        lowered = np.minimum(means, np.sort(means)[-2:][0]) - means
        return self._replace(scores=self.scores + lowered[index])

    def among(self, names: Integers) -> Flags:
        """Which pairs of photos belong to one of these pairs of names."""
        found: Flags = (np.sort(self.people, axis=1)[:, None] == names).all(2).any(1)
        return found

    def _names(self) -> tuple[Integers, Integers]:
        """Each pair of names once, and the place among those of each pair of photos."""
        return np.unique(np.sort(self.people, axis=1), axis=0, return_inverse=True)


def site_thresholds(
    base: Curve, usual: UsualStrangers, pairs: ImpostorPairs, rng: np.random.Generator
) -> Curve:
    """Thresholds at all of `base`'s rates, none of them laxer than its own."""
    pairs = pairs.without_outlier()
    strangers, order = pairs.strangers(usual), np.argsort(-pairs.scores)
    allowed = allowed_false_matches(pairs.people[order], rng)[-len(base.rates) :]
    counted = pairs.scores[order][np.maximum(allowed, 1) - 1]
    measured = allowed >= LEAST_PHOTO_PAIRS
    measured &= base.rates * strangers.comparisons >= LEAST_PERSON_PAIRS
    lowest = int(measured.argmax())
    if not measured.any() or base.rates[lowest] > max(LAXEST_MEASURED, base.min_fmr):
        raise DatasetError(
            f"{strangers.people} people are too few to calibrate on. Photograph two dozen "
            "or more, several times each."
        )
    site = np.array([strangers.score_at(rate, bounded=False) for rate in base.rates])
    site[:lowest] += max(0, counted[lowest] - site[lowest])
    thresholds = np.max([base.thresholds, counted, site], axis=0)
    return Curve(base.rates, thresholds, max(lowest, base.extrapolated))
