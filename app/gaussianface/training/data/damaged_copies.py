"""Damaged copies of a set's photos, for the cohort and for the thresholds."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Floats, Pixels
from gaussianface.errors import DatasetError
from gaussianface.features.descriptors import GRIDS, Descriptors, describe, stacked
from gaussianface.features.face_pipeline import FacePipeline
from gaussianface.imaging.aligned_face import AlignedFace
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME
from gaussianface.imaging.geometry import to_grey
from gaussianface.results import Quality
from gaussianface.training.data.cache import cached_map, digest
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import CROP, DESCRIPTOR_VERSION, Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.odd_damage import damaged_anyhow, random_texture
from gaussianface.training.data.splits import capped, thinned
from gaussianface.training.recipe import Recipe

PEOPLE_A_SET, LEAST_PEOPLE, MOST_POOR_PHOTOS = 40, 200, 600


class DamagedCopies(NamedTuple):
    poor: Sequence[Faces] = ()
    """Three sets of the same photos: blurred, dark and tiny."""
    alike: Sequence[Faces] = ()
    """Sets of strangers. All faces in a set have the same damage."""


def damaged_copies(dataset: Dataset, extractor: Extractor, recipe: Recipe) -> DamagedCopies:
    """Only plain features need sets that are damaged alike, since they have no allowance."""
    names = recipe.descriptors
    some = thinned(dataset, MOST_POOR_PHOTOS, np.random.default_rng(recipe.seed))
    poor = extractor.poor_copies(some, names)
    if GRIDS.keys().isdisjoint(names):
        return DamagedCopies(poor)
    cameras, others = sets_alike(dataset, extractor, names, recipe)
    return DamagedCopies(poor, cameras + others)


def sets_alike(
    dataset: Dataset, extractor: Extractor, names: Collection[str], recipe: Recipe
) -> tuple[list[Faces], list[Faces]]:
    """Sets of strangers: one for each simulated camera, and others with random damage.

    With few people there are none, since a shift cannot be told from their own identities.
    """
    if dataset.people_count < LEAST_PEOPLE:
        return [], []
    crops = extractor.extract(dataset, [CROP, "quality", "information"], quiet=True)
    alike = damaged_alike(crops, extractor, names, recipe.damaged_sets, recipe.seed)
    return through_cameras(dataset, crops, extractor, names, recipe), alike


def damaged_alike(
    faces: Faces, extractor: Extractor, names: Collection[str], sets: int, seed: int
) -> list[Faces]:
    """Draw `sets` sets of strangers, and give each set's aligned faces one random damage.

    `faces` must have their crops and quality. The results keep the quality from before the damage.
    """
    rng, pipeline = np.random.default_rng(seed), extractor.pipeline
    models = digest(b"".join(pipeline.files.values()))
    drawn = [(_strangers(faces, rng), random_texture(rng)) for _ in range(sets)]
    jobs = [
        (some.descriptors[CROP], some.descriptors["quality"], texture, (seed, number))
        for number, (some, texture) in enumerate(drawn)
    ]
    described = cached_map(
        extractor.cache_folder,
        f"alike {DESCRIPTOR_VERSION} {sorted(names)} {models}",
        partial(_described_with_damage, pipeline, names),
        jobs,
        "Damaging strangers alike",
        sum(len(some) for some, _ in drawn),
    )
    return [replace(x, descriptors=each) for (x, _), each in zip(drawn, described, strict=True)]


def _described_with_damage(
    pipeline: FacePipeline,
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
        described.append(describe(AlignedFace(grey, crop, Quality(*quality)), names, pipeline))
    return stacked(described)


def through_cameras(
    dataset: Dataset, faces: Faces, extractor: Extractor, names: Collection[str], recipe: Recipe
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
            sets.append(extractor.extract(some, names, number))
    return sets


def _strangers(faces: Faces, rng: np.random.Generator) -> Faces:
    """One photo each of `PEOPLE_A_SET` people, drawn at random."""
    rows = faces.rows_of(capped(replace(faces, descriptors={}), rng, 1).paths)
    return faces.take(rng.permutation(rows)[:PEOPLE_A_SET])
