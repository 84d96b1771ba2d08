"""Accuracy, error rates and calibration from scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from gaussianface.arrays import Flags, Floats, Integers

CALIBRATION_BINS, RESAMPLES = 10, 200


def accuracy(scores: Floats, same: Flags) -> float:
    """At probability 0.5. A pair without a score, for want of a face, counts as wrong."""
    return float(np.mean(np.where(same, scores >= 0, scores < 0)))


def reliability(scores: Floats, same: Flags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the probability scale in use: mean claim, share genuine, and weight."""
    probabilities = ndtr(scores)
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    claimed, genuine, total = (np.bincount(bins, weights * x) for x in (probabilities, same, 1))
    used = total > 0
    return claimed[used] / total[used], genuine[used] / total[used], total[used] / total.sum()


@dataclass(frozen=True)
class Trials:
    """Scores of genuine and impostor pairs. A genuine pair without a face scores NaN."""

    genuine: Floats
    genuine_people: Integers
    impostor: Floats
    impostor_people: Integers
    """Shape (n, 2)."""

    @property
    def genuine_weights(self) -> Floats:
        """They sum to one, and weigh people equally however many photos each has."""
        weights = 1 / np.bincount(self.genuine_people)[self.genuine_people]
        shares: Floats = weights / weights.sum()
        return shares

    def false_match_rate(self, threshold: float) -> float:
        return float(np.mean(self.impostor >= threshold))

    def miss_rate(self, threshold: float) -> float:
        return float(self.genuine_weights @ ~(self.genuine >= threshold))

    def balanced_accuracy(self) -> float:
        return 1 - (self.miss_rate(0) + self.false_match_rate(0)) / 2

    def balanced(self) -> tuple[Floats, Flags, Floats]:
        """Scores, labels and weights at even odds, of the pairs that have a score."""
        scored = ~np.isnan(self.genuine)
        genuine = self.genuine_weights[scored] / self.genuine_weights[scored].sum()
        weights = np.concatenate([genuine, np.full(len(self.impostor), 1 / len(self.impostor))])
        scores = np.concatenate([self.genuine[scored], self.impostor])
        return scores, np.arange(len(scores)) < len(genuine), weights / 2

    def calibration_error(self) -> float:
        claimed, genuine, weights = reliability(*self.balanced())
        return float(weights @ np.abs(claimed - genuine))

    def intervals(self, threshold: float) -> tuple[list[float], list[float]]:
        """95% intervals of the false-match and miss rates, by resampling people."""
        rng = np.random.default_rng(0)
        size = max(self.impostor_people.max(), self.genuine_people.max()) + 1
        pairs = np.bincount(self.impostor_people.ravel(), minlength=size) / 2
        first, second = self.impostor_people[self.impostor >= threshold].T
        shares, missed = self.genuine_weights, ~(self.genuine >= threshold)
        rates = []
        for weights in rng.exponential(size=(RESAMPLES, size)):
            all_pairs = (pairs @ weights) ** 2 / pairs.sum()
            miss_rate = np.average(missed, weights=shares * weights[self.genuine_people])
            rates.append((weights[first] @ weights[second] / all_pairs, miss_rate))
        false_matches, misses = np.quantile(rates, [0.025, 0.975], axis=0).T.tolist()
        return false_matches, misses
