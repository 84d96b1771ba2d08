"""Accuracy, error rates and calibration from scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from gaussianface.arrays import Flags, Floats, Integers

CALIBRATION_BINS = 10


def accuracy(scores: Floats, same: Flags) -> float:
    """The share of pairs decided rightly at probability 0.5. A NaN score (no face) is wrong."""
    return float(np.mean(np.where(same, scores >= 0, scores < 0)))


def reliability(scores: Floats, same: Flags, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """A reliability diagram: do pairs given probability p show one person that often?

    Pairs are put in ten bins by probability. For each bin that is not empty, this gives the mean
    probability, the share of genuine pairs, and the bin's share of the weight.
    """
    probabilities = ndtr(scores)
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    claimed, genuine, total = (np.bincount(bins, weights * x) for x in (probabilities, same, 1))
    used = total > 0
    return claimed[used] / total[used], genuine[used] / total[used], total[used] / total.sum()


@dataclass(frozen=True)
class Trials:
    """Scores of genuine pairs (one person) and impostor pairs (two people)."""

    genuine: Floats
    """NaN for a pair in which a photo shows no face."""
    genuine_people: Integers
    """Each genuine pair's person, as a number."""
    impostor: Floats
    impostor_people: Integers
    """The numbers of each impostor pair's two people, of shape (pairs, 2)."""

    @property
    def genuine_weights(self) -> Floats:
        """A weight for each genuine pair. They sum to one, and give each person an equal share."""
        weights = 1 / np.bincount(self.genuine_people)[self.genuine_people]
        shares: Floats = weights / weights.sum()
        return shares

    def false_match_rate(self, threshold: float) -> float:
        return float(np.mean(self.impostor >= threshold))

    def miss_rate(self, threshold: float) -> float:
        return float(self.genuine_weights @ ~(self.genuine >= threshold))

    def balanced_accuracy(self) -> float:
        """Accuracy at probability 0.5, if genuine and impostor pairs were equally common."""
        return 1 - (self.miss_rate(0) + self.false_match_rate(0)) / 2

    def balanced(self) -> tuple[Floats, Flags, Floats]:
        """Scores, labels and weights of the scored pairs. Each kind of pair has half the weight."""
        scored = ~np.isnan(self.genuine)
        genuine = self.genuine_weights[scored] / self.genuine_weights[scored].sum()
        weights = np.concatenate([genuine, np.full(len(self.impostor), 1 / len(self.impostor))])
        scores = np.concatenate([self.genuine[scored], self.impostor])
        return scores, np.arange(len(scores)) < len(genuine), weights / 2

    def calibration_error(self) -> float:
        """The mean gap between the probability given and the share of pairs that are genuine."""
        claimed, genuine, weights = reliability(*self.balanced())
        return float(weights @ np.abs(claimed - genuine))
