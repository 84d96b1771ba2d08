"""95% intervals for error rates, which stay valid when the people or the errors are few.

Pairs that share a person are not independent, so people are resampled, and not pairs. Each resample
gives every person a random weight (the Bayesian bootstrap).

That alone would give "0 to 0" for a small set without errors. So each resample also has one
imagined case, which is an error for the upper bound and a success for the lower. With one pair a
person, this is the exact binomial interval of Clopper and Pearson.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

from gaussianface.arrays import Flags, Floats, Integers

RESAMPLES = 1000
TAIL = 0.025


def miss_interval(people: Integers, missed: Flags) -> list[float]:
    """[low, high] for the miss rate, given each genuine pair's person and whether it was missed.

    People weigh equally. The imagined case is one more person.
    """
    people = np.unique(people, return_inverse=True)[1]
    rates = np.bincount(people, missed) / np.bincount(people)
    weights = _random_weights(len(rates) + 1)
    return _interval(float(rates.mean()), rates @ weights[1:], weights[1:].sum(0), weights[0])


def false_match_intervals(people: Integers, matched: Sequence[Flags]) -> list[list[float]]:
    """[low, high] for the false-match rate at each of several thresholds.

    `people` has each impostor pair's two people, in shape (pairs, 2), and `matched` says for each
    threshold which pairs matched. The imagined case is one more pair of people, such as twins.
    """
    size = int(people.max()) + 1
    weights = _random_weights(size + 1)

    def table(pairs: Integers) -> scipy.sparse.csr_array:
        """How many of these pairs of photos each two people have."""
        ones = np.ones(len(pairs), np.float32)
        return scipy.sparse.csr_array((ones, (pairs.min(1), pairs.max(1))), shape=(size, size))

    def resampled(counts: scipy.sparse.csr_array) -> Floats:
        totals: Floats = np.einsum("pr,pr->r", counts @ weights[1:], weights[1:], dtype=float)
        return totals

    counts = table(people)
    totals, imagined = resampled(counts), weights[0] * (len(people) / counts.nnz)
    return [
        _interval(float(each.mean()), resampled(table(people[each])), totals, imagined)
        for each in matched
    ]


def _random_weights(count: int) -> Floats:
    """Shape (count, resamples). Seeded, so that the same scores give the same interval."""
    return np.random.default_rng(0).standard_exponential((count, RESAMPLES), np.float32)


def _interval(rate: float, errors: Floats, totals: Floats, imagined: Floats) -> list[float]:
    """[low, high], given each resample's weight of the errors, all cases and the imagined case."""
    low = np.quantile(errors / (totals + imagined), TAIL)
    high = np.quantile((errors + imagined) / (totals + imagined), 1 - TAIL)
    return [min(float(low), rate), min(max(float(high), rate), 1.0)]
