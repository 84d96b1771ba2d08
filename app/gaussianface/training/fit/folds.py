"""Cross-fitting: each person's pairs are measured by a metric that was fitted without them.

A metric scores its own training people too well, so later stages must not learn from those scores.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.gp.dgplvm import Domain
from gaussianface.methods.base import FACES_AT_ONCE, pair_batches
from gaussianface.methods.patch_metric import LocalMetric
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, balanced_pairs

MOST_FOLDS = 4

Measure: TypeAlias = Callable[[LocalMetric, Floats, Floats], Floats]
"""Takes a metric and two arrays of its templates, and gives one row for each pair."""


class Part(NamedTuple):
    """Balanced pairs of some people, with the templates from a metric that has not seen them."""

    metric: LocalMetric
    templates: Floats
    pairs: LabelledPairs
    domain: int = 0
    """0 for the target, then the sources."""
    fold: int = 0

    def measured(self, measure: Measure) -> Domain:
        sides = (self.templates[rows.T] for rows in pair_batches(self.pairs.rows, self.templates))
        return Domain(
            np.concatenate([measure(self.metric, *each) for each in sides]), self.pairs.same
        )


def joined(domains: Sequence[Domain]) -> Domain:
    return Domain(*map(np.concatenate, zip(*domains, strict=True)))


def patch_templates(metric: LocalMetric, descriptor: Floats) -> Floats:
    shares = np.array_split(descriptor, len(descriptor) // FACES_AT_ONCE + 1)
    return np.concatenate([*map(metric.project, shares)])


def cross_fitted(
    domains: Sequence[Faces],
    descriptor: str,
    fit: Callable[[Flags], LocalMetric],
    most_pairs: int,
    rng: np.random.Generator,
) -> list[Part]:
    """A part for each fold of each domain. `fit` takes a mask over all the domains' photos."""
    repeated = min(np.count_nonzero(np.bincount(each.person_numbers) > 1) for each in domains)
    count, parts = int(np.clip(repeated // 2, 2, MOST_FOLDS)), []
    folds = [_ranks(each.person_numbers) % count for each in domains]
    for fold in range(count):
        metric = fit(np.concatenate(folds) != fold)
        for domain, faces in enumerate(domains):
            rows = np.flatnonzero(folds[domain] == fold)
            people = np.unique(faces.people[rows], return_inverse=True)[1]
            templates = patch_templates(metric, faces.descriptors[descriptor][rows])
            pairs = balanced_pairs(people, most_pairs // count, rng)
            parts.append(Part(metric, templates, pairs, domain, fold))
    return parts


def _ranks(people: Integers) -> Integers:
    """Each row's person, numbered from the most photographed, so that folds are alike in size."""
    ranks: Integers = np.argsort(np.argsort(-np.bincount(people), kind="stable"))[people]
    return ranks
