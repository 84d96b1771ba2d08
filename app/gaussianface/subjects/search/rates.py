"""The false-match rate of a whole search, and that of each comparison in it.

For one stranger the enrolled people are independent draws, so n comparisons at the rate p admit
with a chance of at most 1 - (1 - p)^n. That is Šidák's correction. By Jensen's inequality it also
holds if some strangers resemble more people than others do.
"""

import math

from gaussianface.errors import FmrUnsupportedError, InvalidRequestError
from gaussianface.methods.calibration import Calibration


def rate_for_each(fmr: float, subjects: int) -> float:
    return fmr if subjects <= 1 else -math.expm1(math.log1p(-fmr) / subjects)


def search_threshold(calibration: Calibration, fmr: float, subjects: int) -> float:
    if (rate := rate_for_each(fmr, subjects)) >= calibration.min_fmr or subjects <= 1:
        return calibration.threshold(rate)
    lowest = -math.expm1(subjects * math.log1p(-calibration.min_fmr))
    step = 10 ** (math.floor(math.log10(lowest)) - 2)
    lowest = float(f"{(math.floor(lowest / step) + 1) * step:.3g}")  # Rounded up, so that it works.
    if lowest >= 1:
        raise InvalidRequestError(
            f"This model supports no rate at all for a search of {subjects} subjects. "
            "Verify against one subject instead.",
            "fmr",
        )
    raise FmrUnsupportedError(lowest, f" for a search of {subjects} subjects")
