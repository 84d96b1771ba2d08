"""The score at which each false-match rate was measured to hold."""

from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import FmrUnsupportedError, InvalidRequestError

DEFAULT_FMR = 1e-3


@dataclass(frozen=True)
class Calibration:
    rates: Floats
    """Rising."""
    thresholds: Floats

    @property
    def min_fmr(self) -> float:
        return float(self.rates[0])

    def threshold(self, fmr: float) -> float:
        """A rate between two measured ones gets the stricter threshold."""
        if not 0 < fmr < 1:
            raise InvalidRequestError("The false-match rate must lie between 0 and 1.", "fmr")
        if fmr < self.min_fmr:
            raise FmrUnsupportedError(self.min_fmr)
        return max(0.0, float(self.thresholds[np.searchsorted(self.rates, fmr, "right") - 1]))
