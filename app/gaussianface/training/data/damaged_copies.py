"""Damaged copies of a set's photos, from which methods learn what damage does to their scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaussianface.features.network import Network
from gaussianface.training.data.damage import SIDE
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.drawing import clipped, smooth_noise
from gaussianface.training.data.extraction import CROP, Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.odd_damage import damaged_anyhow
from gaussianface.training.data.photo_damage import WARPED
from gaussianface.training.progress import track
from gaussianface.training.recipe import Recipe

PEOPLE_A_SET = 100


class DamagedCopies(NamedTuple):
    poor: Sequence[Faces] = ()
    """Three sets: every photo blurred, every photo dark, and every photo tiny."""
    alike: Sequence[Faces] = ()
    """Sets of strangers. All faces in a set have the same damage. They have no LBP descriptors."""
    warped: Sequence[Faces] = ()
    """One set, in which each photo has a different warp. It has only embeddings."""


def damaged_copies(dataset: Dataset, extractor: Extractor, recipe: Recipe) -> DamagedCopies:
    """The poor copies, and also the other two kinds if the recipe and the network use them."""
    poor, network = extractor.poor_copies(dataset, recipe.descriptors), extractor.pipeline.network
    if not (network and "information" in network.outputs) or recipe.descriptors.isdisjoint(
        {"embedding", "regions"}
    ):
        return DamagedCopies(poor)
    crops = extractor.extract(dataset, [CROP, "quality"])
    alike = damaged_alike(crops, network, recipe.damaged_sets, recipe.seed)
    if "fused" not in recipe.methods:
        return DamagedCopies(poor, alike)
    named = replace(dataset, name=f"{dataset.name}, {WARPED}")
    return DamagedCopies(poor, alike, [extractor.extract(named, ["embedding"], WARPED)])


def damaged_alike(faces: Faces, network: Network, sets: int, seed: int) -> list[Faces]:
    """Draw `sets` sets of strangers, and give each set one random damage, as one camera would.

    `faces` must have their crops and quality. The results have the network's descriptors, and the
    quality from before the damage.
    """
    rng, damaged = np.random.default_rng(seed), []
    for number in track(range(sets), "Damaging strangers alike", sets):
        order = rng.permutation(len(faces))
        one_each = order[np.unique(faces.people[order], return_index=True)[1]]
        some = faces.take(rng.permutation(one_each)[:PEOPLE_A_SET])
        fields = [smooth_noise(SIDE, int(rng.integers(2, 30)), rng) for _ in "rgb"]
        texture = clipped(rng.uniform(0, 255) + 40 * np.stack(fields, axis=-1))
        described = [
            network.describe(damaged_anyhow(crop, texture, np.random.default_rng([seed, number])))
            for crop in some.descriptors[CROP]
        ]
        descriptors = {name: np.stack([each[name] for each in described]) for name in described[0]}
        damaged.append(
            replace(some, descriptors=descriptors | {"quality": some.descriptors["quality"]})
        )
    return damaged
