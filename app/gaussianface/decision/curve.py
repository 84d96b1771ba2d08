"""A method's threshold for each false-match rate."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import FmrUnsupportedError, InvalidRequestError
from gaussianface.results.verdicts import ThresholdBasis


@dataclass(frozen=True)
class Curve:
    rates: Floats
    """The supported false-match rates, lowest first."""
    thresholds: Floats
    """For each rate, the score that strangers reach no more often."""
    extrapolated: int = 0
    """How many of the lowest rates come from a fitted tail. The rest were counted."""

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(
            np.array(fields["rates"]), np.array(fields["thresholds"]), fields["extrapolated"]
        )

    def as_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @property
    def min_fmr(self) -> float:
        return float(self.rates[0])

    @property
    def min_measured_fmr(self) -> float:
        return float(self.rates[self.extrapolated])

    def threshold(self, fmr: float) -> float:
        """The threshold for a verdict, never below 0. Raises if the rate is not supported."""
        if not 0 < fmr < 1:
            raise InvalidRequestError("The false-match rate must lie between 0 and 1.", "fmr")
        if fmr < self.min_fmr:
            raise FmrUnsupportedError(self.min_fmr)
        return max(0.0, self.score_at(fmr))

    def score_at(self, rate: float) -> float:
        """The score that strangers reach at any rate. One between two listed rates gets the higher.

        Below `min_fmr` it is an estimate, which goes on rising as over the last two decades.
        """
        if rate >= (lowest := self.min_fmr):
            return float(self.thresholds[np.searchsorted(self.rates, rate, "right") - 1])
        laxer = min(100.001 * lowest, (1 + lowest) / 2)  # Rounding must not miss a listed rate.
        step = (self.score_at(lowest) - self.score_at(laxer)) / math.log10(laxer / lowest)
        return self._beyond(rate, step)

    def extended(self, lower_rates: Floats, step: float) -> Self:
        """The curve with these rates added, rising by `step` for each tenfold fall in the rate."""
        beyond = [self._beyond(rate, step) for rate in lower_rates]
        rates, thresholds = np.append(lower_rates, self.rates), np.append(beyond, self.thresholds)
        return type(self)(rates, thresholds, self.extrapolated + len(beyond))

    def basis(self, threshold: float) -> ThresholdBasis:
        """Whether one of these thresholds lies beyond the last that was counted."""
        return "extrapolated" if threshold > self.threshold(self.min_measured_fmr) else "measured"

    def _beyond(self, rate: float, step: float) -> float:
        """An exponential tail. It is too strict for normally distributed scores, and so is safe."""
        return float(self.thresholds[0]) + step * math.log10(self.min_fmr / rate)
