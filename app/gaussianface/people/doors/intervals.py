"""95% intervals for a door's figures, which come from a few people's many visits."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from statistics import median

from gaussianface.results.doors import Estimate, Share

Z = 1.96


def share_of(outcomes: Iterable[tuple[Hashable, int, int]]) -> Share | None:
    """Each outcome is a person, a count and a total. None if there is no total.

    This is Wilson's interval, for as many independent trials as would give the variance between
    the people. If none or all of the trials counted, each person is one trial.
    """
    people: dict[Hashable, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for person, count, total in outcomes:
        people[person] = people[person][0] + count, people[person][1] + total
    count, total = (sum(each[part] for each in people.values()) for part in (0, 1))
    if not total:
        return None
    share, trials = count / total, float(len(people))
    if 0 < count < total and len(people) > 1:
        variance = sum((own - share * tried) ** 2 for own, tried in people.values()) / total**2
        trials = total / max(1, total * variance / (share * (1 - share)))
    middle = (share + Z**2 / (2 * trials)) / (1 + Z**2 / trials)
    reach = Z * math.sqrt(share * (1 - share) / trials + (Z / (2 * trials)) ** 2)
    reach /= 1 + Z**2 / trials
    low, high = max(0, min(share, middle - reach)), min(1, max(share, middle + reach))
    return Share(count=count, total=total, value=share, low=low, high=high)


def median_of(values: Sequence[float]) -> Estimate | None:
    """Between two of the values, chosen by rank. Under six values give no interval."""
    if not values:
        return None
    ordered, count = sorted(values), len(values)
    if count < 6:
        return Estimate(value=median(ordered), low=None, high=None)
    rank = max(1, math.floor((count + 1 - Z * math.sqrt(count)) / 2))
    return Estimate(value=median(ordered), low=ordered[rank - 1], high=ordered[-rank])
