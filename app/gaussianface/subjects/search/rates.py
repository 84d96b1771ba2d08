"""The false-match rate of a whole search, and that of each comparison in it.

For one stranger the enrolled people are independent draws, so n comparisons at the rate p admit
with a chance of at most 1 - (1 - p)^n. That is Šidák's correction. By Jensen's inequality it also
holds if some strangers resemble more people than others do.
"""

import math
from collections.abc import Mapping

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


def search_thresholds(
    fmr: float, groups: Mapping[str, tuple[Calibration, int]]
) -> dict[str, float]:
    """Each model's threshold in one search, given its calibration and its number of subjects.

    The first model is always searched. A later one is left out if, with its subjects counted, the
    rate for each comparison would be lower than it or one before it supports.
    """
    kept: dict[str, Calibration] = {}
    total = 0
    for model_id, (calibration, size) in groups.items():
        lowest = max(each.min_fmr for each in (calibration, *kept.values()))
        if not kept or rate_for_each(fmr, total + size) >= lowest:
            kept[model_id], total = calibration, total + size
    return {model_id: search_threshold(each, fmr, total) for model_id, each in kept.items()}


def extended_threshold(calibration: Calibration, rate: float) -> float:
    """The threshold at any rate. Below `min_fmr` it goes on rising as over the last two decades.

    That is an estimate, so it may raise a bar but never decides whether a try matches.
    """
    if rate >= (lowest := calibration.min_fmr):
        return calibration.threshold(rate)
    strictest, laxer = calibration.threshold(lowest), min(100 * lowest, (1 + lowest) / 2)
    slope = (strictest - calibration.threshold(laxer)) / math.log(laxer / lowest)
    return strictest + slope * math.log(lowest / rate)
