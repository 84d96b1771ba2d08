"""A threshold from the impostor scores that a site has measured for itself.

With the scores' median m and their 97th percentile h, the threshold for a rate p is m + z(h - m).
If scores were normal, z would be x = Φ⁻¹(1 - p) / Φ⁻¹(0.97). Real tails are heavier, so z = x^1.37,
which is 1.97 at one in 1,000 and 2.55 at one in 10,000, as on LFW.
"""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats

HIGH_SHARE, TAIL_POWER = 0.97, 1.37
LEAST_PEOPLE, LEAST_COMPARISONS = 3, 15
FEW_PEOPLE = 1.5  # A few people understate the tail, so z is multiplied by 1 + 1.5 / people.


class SiteTail(NamedTuple):
    people: int
    comparisons: int
    median: float
    high: float
    """The 97th percentile."""

    @classmethod
    def of(cls, scores: Floats) -> Self:
        """`scores` has one row a person, and NaN wherever no comparison counts."""
        counted = ~np.isnan(scores)
        if not counted.any():
            return cls(0, 0, 0, 0)
        median, high = np.quantile(scores[counted].astype(float), [0.5, HIGH_SHARE]).tolist()
        return cls(int((counted.any(1)).sum()), int(counted.sum()), median, high)

    @property
    def enough(self) -> bool:
        return self.people >= LEAST_PEOPLE and self.comparisons >= LEAST_COMPARISONS

    def threshold(self, rate: float) -> float:
        """The score that this site's strangers reach at `rate`; 0 until `enough` is measured."""
        if not self.enough:
            return 0
        normal = NormalDist()
        x = max(0, normal.inv_cdf(rate) / normal.inv_cdf(1 - HIGH_SHARE))
        z: float = max(x, x**TAIL_POWER) * (1 + FEW_PEOPLE / self.people)
        return self.median + z * (self.high - self.median)
