"""A method's threshold for each false-match rate."""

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
        """The threshold, never below 0. A rate between two listed ones gets the stricter."""
        if not 0 < fmr < 1:
            raise InvalidRequestError("The false-match rate must lie between 0 and 1.", "fmr")
        if fmr < self.min_fmr:
            raise FmrUnsupportedError(self.min_fmr)
        return max(0.0, float(self.thresholds[np.searchsorted(self.rates, fmr, "right") - 1]))

    def basis(self, threshold: float) -> ThresholdBasis:
        """Whether one of these thresholds lies beyond the last that was counted."""
        return "extrapolated" if threshold > self.threshold(self.min_measured_fmr) else "measured"
