"""Damaged copies of a set's photos, from which methods learn what damage does to their scores."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.features.descriptors import Descriptors, describe, stacked
from gaussianface.features.network import Network
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME
from gaussianface.imaging.geometry import to_grey
from gaussianface.results import Quality
from gaussianface.training.data.cache import cached_map, digest
from gaussianface.training.data.damage import SIDE
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.drawing import clipped, smooth_noise
from gaussianface.training.data.extraction import CROP, DESCRIPTOR_VERSION, Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.odd_damage import damaged_anyhow
from gaussianface.training.data.photo_damage import WARPED
from gaussianface.training.data.splits import capped, thinned
from gaussianface.training.recipe import Recipe

PEOPLE_A_SET, MOST_POOR_PHOTOS = 50, 600
MANY_PEOPLE = 200  # Among fewer, a camera's shift cannot be told from their own identities.


class DamagedCopies(NamedTuple):
    poor: Sequence[Faces] = ()
    """Three sets of the same photos: blurred, dark and tiny."""
    alike: Sequence[Faces] = ()
    """Sets of strangers. All faces in a set have the same damage."""
    warped: Sequence[Faces] = ()
    """One set, in which each photo has a different warp. It has only embeddings."""


def damaged_copies(
    dataset: Dataset, extractor: Extractor, recipe: Recipe, warps: bool = True
) -> DamagedCopies:
    """The poor copies, and also the other two kinds if the recipe uses them."""
    names = recipe.descriptors
    some = thinned(dataset, MOST_POOR_PHOTOS, np.random.default_rng(recipe.seed))
    poor = extractor.poor_copies(some, names)
    many = dataset.people_count >= MANY_PEOPLE
    if not (many or names & {"embedding", "regions"}):
        return DamagedCopies(poor)
    crops = extractor.extract(dataset, [CROP, "quality", "information"])
    alike = damaged_alike(crops, extractor, names, recipe.damaged_sets, recipe.seed)
    if many:
        alike += through_cameras(dataset, crops, extractor, recipe)
    if not (warps and "fused" in recipe.methods):
        return DamagedCopies(poor, alike)
    named = replace(dataset, name=f"{dataset.name}, {WARPED}")
    return DamagedCopies(poor, alike, [extractor.extract(named, ["embedding"], WARPED)])


def damaged_alike(
    faces: Faces, extractor: Extractor, names: Collection[str], sets: int, seed: int
) -> list[Faces]:
    """Draw `sets` sets of strangers, and give each set's aligned faces one random damage.

    `faces` must have their crops and quality. The results keep the quality from before the damage.
    """
    rng, network = np.random.default_rng(seed), extractor.pipeline.network
    drawn = [(_strangers(faces, rng), random_texture(rng)) for _ in range(sets)]
    jobs = [
        (some.descriptors[CROP], some.descriptors["quality"], texture, (seed, number))
        for number, (some, texture) in enumerate(drawn)
    ]
    described = cached_map(
        extractor.cache_folder,
        f"alike {DESCRIPTOR_VERSION} {sorted(names)} {digest(network.onnx if network else b'')}",
        partial(_described_with_damage, network, names),
        jobs,
        "Damaging strangers alike",
        sum(len(some) for some, _ in drawn),
    )
    return [replace(x, descriptors=each) for (x, _), each in zip(drawn, described, strict=True)]


def random_texture(rng: np.random.Generator) -> Pixels:
    """A smooth picture of the crop's size, for damage that covers a part of the face."""
    fields = [smooth_noise(SIDE, int(rng.integers(2, 30)), rng) for _ in "rgb"]
    return clipped(rng.uniform(0, 255) + 40 * np.stack(fields, axis=-1))


def _described_with_damage(
    network: Network | None,
    names: Collection[str],
    crops: Pixels,
    qualities: Floats,
    texture: Pixels,
    seed: tuple[int, int],
) -> Descriptors:
    described = []
    for clean, quality in zip(crops, qualities, strict=True):
        crop = damaged_anyhow(clean, texture, np.random.default_rng(seed))
        grey = to_grey(PAPER_FRAME.cut(crop, NETWORK_FRAME.landmarks))
        described.append(describe(AlignedFace(grey, crop, Quality(*quality)), names, network))
    return stacked(described)


def through_cameras(
    dataset: Dataset, faces: Faces, extractor: Extractor, recipe: Recipe
) -> list[Faces]:
    """One set of strangers for each simulated camera, from the better half of the photos."""
    information = faces.descriptors["information"].ravel()
    best = faces.take(information >= np.median(information))
    rng, sets = np.random.default_rng(recipe.seed), []
    for number in range(recipe.cameras):
        some = replace(
            dataset.of_photos(set(_strangers(best, rng).paths)), name=f"Simulated camera {number}"
        )
        with suppress(DatasetError):  # The camera left no face that can be found.
            sets.append(extractor.extract(some, recipe.descriptors, number))
    return sets


def _strangers(faces: Faces, rng: np.random.Generator) -> Faces:
    """One photo each of `PEOPLE_A_SET` people, drawn at random."""
    rows = faces.rows_of(capped(replace(faces, descriptors={}), rng, 1).paths)
    return faces.take(rng.permutation(rows)[:PEOPLE_A_SET])
