"""Spoilt copies of a set's photos, from which methods learn what damage does to their scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaussianface.features.network import Network
from gaussianface.training.data.damage import SIDE
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.degradations import WARPED
from gaussianface.training.data.drawing import clipped, smooth_noise
from gaussianface.training.data.extraction import CROP, Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.odd_damage import damaged_anyhow
from gaussianface.training.progress import track
from gaussianface.training.recipe import Recipe

PEOPLE_A_SET = 100


class SpoiltCopies(NamedTuple):
    poor: Sequence[Faces] = ()
    """One set for each kind of degradation."""
    alike: Sequence[Faces] = ()
    """Sets of strangers, each spoilt in exactly one way. They have no LBP descriptors."""
    warped: Sequence[Faces] = ()
    """Each photo under a warp of its own. They have only embeddings."""


def spoilt_copies(dataset: Dataset, extractor: Extractor, recipe: Recipe) -> SpoiltCopies:
    """Poor copies of the photos, and the other kinds if the recipe and the network can use them."""
    poor, network = extractor.poor_copies(dataset, recipe.descriptors), extractor.pipeline.network
    if not (network and "information" in network.outputs) or recipe.descriptors.isdisjoint(
        {"embedding", "regions"}
    ):
        return SpoiltCopies(poor)
    crops = extractor.extract(dataset, [CROP, "quality"])
    alike = spoilt_alike(crops, network, recipe.damaged_sets, recipe.seed)
    if "fused" not in recipe.methods:
        return SpoiltCopies(poor, alike)
    named = replace(dataset, name=f"{dataset.name}, {WARPED}")
    return SpoiltCopies(poor, alike, [extractor.extract(named, ["embedding"], WARPED)])


def spoilt_alike(faces: Faces, network: Network, sets: int, seed: int) -> list[Faces]:
    """Sets of strangers, each under one random damage, as one camera spoils everybody.

    `faces` need their crops and quality. The results have the network's descriptors, and the
    quality from before the damage.
    """
    rng, spoilt = np.random.default_rng(seed), []
    for number in track(range(sets), "Spoiling strangers alike", sets):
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
        spoilt.append(
            replace(some, descriptors=descriptors | {"quality": some.descriptors["quality"]})
        )
    return spoilt
