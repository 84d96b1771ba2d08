"""Make a cohort from unlabelled faces and damaged copies of them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import DatasetError
from gaussianface.methods.cohort import Cohort
from gaussianface.models.packing import round_to_8_bits, round_to_16_bits
from gaussianface.training.data.damaged_copies import sets_alike
from gaussianface.training.data.datasets import Dataset
from gaussianface.training.data.extraction import Extractor
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.photo_damage import WARPED
from gaussianface.training.recipe import Recipe

MOST_FACES, WARPED_ONE_IN, COPIES_KEPT_ONE_IN = 5000, 5, 3
WARP_DIRECTIONS = 8  # Each further one removes identity too, and adds misses.
# The variance in every direction gains this multiple of the mean variance. With few faces it gains
# more: FLOOR_FOR_FEW × (dimensions / faces)².
FLOOR, FLOOR_FOR_FEW = 0.2, 30


def gather_cohorts(
    strangers: Dataset, extractor: Extractor, descriptors: Collection[str], recipe: Recipe
) -> dict[str, Cohort]:
    """A cohort for each descriptor, which is `embedding` or `patches`."""
    step = len(strangers.paths) // (MOST_FACES + 1) + 1
    clean = extractor.extract(strangers.of_photos(set(strangers.paths[::step])), descriptors)
    found, warped = strangers.of_photos(set(clean.paths)), []
    with suppress(DatasetError):  # The warps left no face that can be found.
        some = replace(found.of_photos(set(found.paths[::WARPED_ONE_IN])), name="Warped faces")
        warped.append(extractor.extract(some, descriptors, WARPED))
    cameras, others = sets_alike(found, extractor, descriptors, recipe)
    return {
        name: make_cohort(name, clean, warped + cameras, cameras + others) for name in descriptors
    }


def make_cohort(
    descriptor: str, clean: Faces, warped: Sequence[Faces], alike: Sequence[Faces]
) -> Cohort:
    """`warped` and `alike` are copies of `clean`'s faces. A set in `alike` shares one damage.

    Damaged photos resemble each other whoever they show, so the cohort holds some of those too.
    """
    embeddings = clean.embeddings(descriptor)
    centred = embeddings - (centre := embeddings.mean(0))

    def moves(copies: Faces) -> Floats:
        """What is left of each copy once its part along the original is gone."""
        before, after = centred[clean.rows_of(copies.paths)], copies.embeddings(descriptor) - centre
        along = np.vecdot(after, before) / (np.vecdot(before, before) + 1e-9)
        left: Floats = after - before * along[:, None]
        return left

    by_warps = np.vstack([centred[:0], *map(moves, warped)])
    warps = np.linalg.svd(by_warps, full_matrices=False)[2][:WARP_DIRECTIONS].T.copy()
    means = np.vstack([centred[:0], *(moves(each).mean(0) for each in alike)])
    copies = [each.embeddings(descriptor)[::COPIES_KEPT_ONE_IN] for each in alike]
    everyone = round_to_8_bits(np.vstack([embeddings, *copies]))
    return Cohort(everyone, centre, warps, _discriminants(centred, means))


def _discriminants(centred: Floats, shifts: Floats) -> Floats:
    """Fisher's direction for each shift, scaled so that good photos have a deviation of 1 on it."""
    covariance = centred.T @ centred / len(centred)
    multiple = max(FLOOR, FLOOR_FOR_FEW * (len(covariance) / len(centred)) ** 2)
    floor = (multiple * covariance.diagonal().mean() + 1e-9) * np.eye(len(covariance))
    directions = np.linalg.solve(covariance + floor, shifts.T)
    scaled: Floats = round_to_16_bits(directions / ((centred @ directions).std(0) + 1e-9))
    return scaled
