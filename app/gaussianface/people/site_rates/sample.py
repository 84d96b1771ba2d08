"""A sample of the enrolled faces, which serve as impostors for each other and for probes."""

from typing import NamedTuple, Self

import numpy as np

from gaussianface.arrays import Floats, Integers
from gaussianface.decision.site import Strangers
from gaussianface.storage.model_registry import Model

SAMPLE_SIZE = 64


def sampled(numbers: Integers) -> Integers:
    """The places of `SAMPLE_SIZE` of these subjects' numbers, chosen by a hash of each.

    All replicas therefore choose alike, and a new subject seldom changes a large site's sample.
    """
    hashes = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    places = np.arange(len(hashes))
    if len(hashes) > SAMPLE_SIZE:
        places = hashes.argpartition(SAMPLE_SIZE)[:SAMPLE_SIZE]
    return places[hashes[places].argsort()]


class EnrolledSample(NamedTuple):
    numbers: Integers
    """Of the subjects."""
    projected: Floats
    """One template of each, as `Model.project` gives it."""
    scores: Floats
    """Each against each, of shape (subjects, subjects). NaN marks a pair that does not count."""
    strangers: Strangers

    @classmethod
    def of(cls, model: Model, numbers: Integers, templates: Floats) -> Self:
        scores = np.full((len(numbers), len(numbers)), np.nan, np.float32)
        projected = model.project(templates) if len(numbers) else templates
        for row in range(1, len(numbers)):
            found = _impostor_scores(model, projected[row : row + 1], projected[:row])
            # Each pair counts once. Half of a person's pairs stand in their own row.
            others = np.arange(row)
            in_own_row = (row + others) % 2 == 1
            scores[row, others[in_own_row]] = found[in_own_row]
            scores[others[~in_own_row], row] = found[~in_own_row]
        return cls(numbers, projected, scores, Strangers.of(scores, model.usual))

    def scores_of(self, model: Model, projected_probe: Floats, owner: int) -> Floats:
        """The impostor scores of one owner's probe, padded with NaN to `SAMPLE_SIZE`."""
        scores = np.full(SAMPLE_SIZE, np.nan, np.float32)
        if len(others := self.projected[self.numbers != owner]):
            scores[: len(others)] = _impostor_scores(model, projected_probe, others)
        return scores


def _impostor_scores(model: Model, face: Floats, others: Floats) -> Floats:
    return model.usual.among_strangers(model.compare_projected(face, others).score)
