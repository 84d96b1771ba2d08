"""How high a site's strangers score, from a few of their scores and the shape of the curve.

With the median m and the 85th percentile h of n scores:

    spread = w × min((h − m) / usual, 1.5) + (1 − w),   where w = n / (n + 30)
    score  = m + spread × reach(rate),                  at most 3 above the bundle's threshold

`usual` is h − m among the bundle's own strangers, and `reach` is how far their scores go above
their median at half the rate. One pair of twins moves neither m nor h by much.
"""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.decision.curve import Curve

HIGH_SHARE = 0.85
LEAST_PEOPLE, LEAST_COMPARISONS = 3, 15
PRIOR_COMPARISONS = 30
"""The usual spread weighs as much as this many of the site's scores."""
MOST_SPREAD, MOST_OFFSET = 1.5, 3.0
SAFETY = 2
"""A site aims at the rate divided by this, since its estimate comes from few people."""
ONE_PERSON_RATE = 1e-7
"""A score that strangers reach this seldom comes from one person under two ids."""

_DEVIATIONS = NormalDist().inv_cdf


class UsualStrangers(NamedTuple):
    """How strangers scored in a bundle's training. Any bundle's curve tells that."""

    curve: Curve
    """Before any calibration for a site."""
    margin: float
    """The curve's threshold for a rate is what strangers reached at that rate divided by this."""
    median: float
    spread: float
    """From their median to their 85th percentile."""

    @classmethod
    def of(cls, curve: Curve, margin: float) -> Self:
        """The middle of the scores is close to normal, so two points of the curve give both."""
        (low, at_low), (high, at_high) = (
            (curve.score_at(rate), _DEVIATIONS(1 - rate / margin)) for rate in (0.5, 0.15)
        )
        deviation = max((high - low) / (at_high - at_low), 1e-6)
        return cls(curve, margin, low - at_low * deviation, _DEVIATIONS(HIGH_SHARE) * deviation)

    def among_strangers(self, scores: Floats) -> Floats:
        """The scores of different ids, with NaN wherever two of them are one person's."""
        return np.where(scores < self.curve.score_at(ONE_PERSON_RATE), scores, np.nan)

    def like(self, scores: Floats, other: "UsualStrangers") -> Floats:
        """The scores that stand among these strangers where `scores` stood among the `other`."""
        return self.median + (scores - other.median) * (self.spread / other.spread)

    def reach(self, rate: float) -> float:
        return self.curve.score_at(rate * self.margin / SAFETY) - self.median


class Strangers(NamedTuple):
    """How different people have scored against each other at a site."""

    usual: UsualStrangers
    people: int
    comparisons: int
    median: float = 0
    high: float = 0
    """The 85th percentile."""

    @classmethod
    def of(cls, scores: Floats, usual: UsualStrangers) -> Self:
        """`scores` has one row a person, and NaN wherever there is no comparison."""
        if not (counted := np.isfinite(scores)).any():
            return cls(usual, 0, 0)
        median, high = np.quantile(scores[counted].astype(float), [0.5, HIGH_SHARE]).tolist()
        return cls(usual, int(counted.any(1).sum()), int(counted.sum()), median, high)

    @property
    def enough(self) -> bool:
        return self.people >= LEAST_PEOPLE and self.comparisons >= LEAST_COMPARISONS

    def score_at(self, rate: float, *, bounded: bool = True) -> float:
        """The score that the site's strangers reach at `rate`.

        The bounds keep whatever is enrolled from locking everybody out. `calibrate` lifts them,
        since an admin has said who is who in its photos.
        """
        seen = (self.high - self.median) / self.usual.spread
        weight = self.comparisons / (self.comparisons + PRIOR_COMPARISONS)
        spread = weight * min(seen, MOST_SPREAD) + 1 - weight
        if not bounded:
            return self.median + max(spread, seen) * self.usual.reach(rate)
        most = max(0, self.usual.curve.score_at(rate)) + MOST_OFFSET
        return min(self.median + spread * self.usual.reach(rate), most)
