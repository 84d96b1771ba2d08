"""The false-match rate of a whole reply, and that of each comparison in it.

For one stranger the enrolled people are independent draws, so n comparisons at the rate p admit
with a chance of at most 1 - (1 - p)^n. That is Šidák's correction. By Jensen's inequality it also
holds if some strangers resemble more people than others do.
"""

import math
from collections.abc import Mapping

from gaussianface.decision.curve import Curve
from gaussianface.errors import FmrUnsupportedError, InvalidRequestError


def rate_for_each(fmr: float, subjects: int) -> float:
    """The rate p for each of n comparisons that gives `fmr` in all: 1 - (1 - fmr)^(1/n)."""
    return fmr if subjects <= 1 else -math.expm1(math.log1p(-fmr) / subjects)


def share_rate(fmr: float, faces: int, subjects: int, min_fmr: float) -> tuple[int, float]:
    """How many of a photo's faces can be compared with `subjects` people each, and at what rate.

    The faces share `fmr`. The smallest are left out until no comparison needs less than `min_fmr`.
    """
    while faces > 1 and rate_for_each(rate_for_each(fmr, faces), subjects) < min_fmr:
        faces -= 1
    return faces, rate_for_each(fmr, faces)


def search_threshold(curve: Curve, fmr: float, subjects: int) -> float:
    if (rate := rate_for_each(fmr, subjects)) >= curve.min_fmr or subjects <= 1:
        return curve.threshold(rate)
    lowest = -math.expm1(subjects * math.log1p(-curve.min_fmr))
    step = 10 ** (math.floor(math.log10(lowest)) - 2)
    lowest = float(f"{(math.floor(lowest / step) + 1) * step:.3g}")  # Rounded up, so that it works.
    if lowest >= 1:
        raise InvalidRequestError(
            f"This model supports no rate at all for a search of {subjects} subjects. "
            "Verify against one subject instead.",
            "fmr",
        )
    raise FmrUnsupportedError(lowest, f" for a search of {subjects} subjects")


def searchable(fmr: float, groups: Mapping[str, tuple[Curve, int]]) -> dict[str, int]:
    """The models that one search can cover at this rate, each with its number of subjects.

    The first model is always searched. A later one is left out if, with its subjects counted, the
    rate for each comparison would be lower than it or one before it supports.
    """
    kept: dict[str, int] = {}
    lowest = 0.0
    for model_id, (curve, size) in groups.items():
        with_this = max(lowest, curve.min_fmr)
        if not kept or rate_for_each(fmr, sum(kept.values()) + size) >= with_this:
            kept[model_id], lowest = size, with_this
    return kept


def share_search(
    fmr: float, faces: int, groups: Mapping[str, tuple[Curve, int]]
) -> list[tuple[float, list[str]]]:
    """For each face that a search can compare: its share of `fmr`, and the models that it covers.

    The first model gets as many faces as it would alone. Each later one then gets the largest faces
    for which enough of the rate is left. So an older model never costs another's subjects a face.
    """
    (first_id, (first, size)), *later = groups.items()
    count, lowest = share_rate(fmr, faces, size, first.min_fmr)[0], first.min_fmr
    comparisons, models = [size] * count, [[first_id] for _ in range(count)]
    for model_id, (curve, size) in later:
        with_this = max(lowest, curve.min_fmr)
        for face in range(count):
            if rate_for_each(fmr, sum(comparisons) + size) >= with_this:
                comparisons[face] += size
                models[face].append(model_id)
                lowest = with_this
    if len(set(comparisons)) == 1:
        return [(rate_for_each(fmr, count), ids) for ids in models]
    for_each = math.log1p(-fmr) / sum(comparisons)
    return [(-math.expm1(n * for_each), ids) for n, ids in zip(comparisons, models, strict=True)]
