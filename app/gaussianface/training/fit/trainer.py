"""Fit a recipe's methods to faces. Parts that methods share are fitted once."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.whole_face import WholeFace
from gaussianface.models.packing import round_to_8_bits
from gaussianface.training.data.damaged_copies import DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, balanced_pairs
from gaussianface.training.data.splits import capped, hold_back
from gaussianface.training.data.weighted_sample import WeightedSample
from gaussianface.training.fit.conditions import (
    Conditions,
    allowing_for_damage,
    fit_fused,
)
from gaussianface.training.fit.fused import fit_metric, with_source_faces
from gaussianface.training.fit.patches import PatchTrainer
from gaussianface.training.fit.warps import fit_warps
from gaussianface.training.fit.whole_face import fit_joint_bayesian, fit_whole_face
from gaussianface.training.recipe import Recipe

MOST_HELD_BACK_PAIRS = 6000
LEAST_SOURCE_PEOPLE = 4
MOST_COHORT = 5000


def split_target(target: Faces, rng: np.random.Generator) -> tuple[Faces, Faces, LabelledPairs]:
    """The faces to learn from, the faces that are held back, and balanced pairs of those."""
    learnt, held_back = hold_back(target, rng)
    return learnt, held_back, balanced_pairs(held_back.person_numbers, MOST_HELD_BACK_PAIRS, rng)


class Trainer:
    """Holds back some of the target's people, and fits methods on the rest and the sources."""

    def __init__(
        self,
        target: Faces,
        sources: Sequence[Faces],
        recipe: Recipe,
        cohort: Cohort | None = None,
    ) -> None:
        for source in sources:
            if np.count_nonzero(np.bincount(source.person_numbers) > 1) < LEAST_SOURCE_PEOPLE:
                raise DatasetError(
                    f"The source {source.name} needs {LEAST_SOURCE_PEOPLE} people "
                    "with two or more usable photos."
                )
        rng = np.random.default_rng(recipe.seed)
        self.recipe, self._cohort = recipe, cohort
        self._target = target
        self.copies = DamagedCopies()
        """Copies of the target's photos, from which methods learn what damage does."""
        self.uniform: Sequence[Faces] = ()
        learnt, self.held_back, self._pairs = split_target(target, rng)
        self._learnt = [learnt, *(capped(source, rng) for source in sources)]

    def fit(self, name: str) -> Method:
        """Fit the method with this public name."""
        fitters: dict[str, Callable[[], Method]] = {
            "jb": lambda: self._allowing(self.joint_bayesian(None)),
            "2d-jb": lambda: self._allowing(self.joint_bayesian(self.recipe.decider)),
            "bc": lambda: self._allowing(self.patches.bc()),
            "fe": lambda: self._allowing(self.patches.fe()),
            "fe-bc": lambda: self._allowing(self.patches.fe_bc()),
            "fe-bc-net": lambda: self._allowing(self.regions.fe_bc()),
            "fused": self._fused,
        }
        # Fitting alternates small products in NumPy's and SciPy's thread pools. Their idle
        # threads spin, which on a busy machine makes it many times slower than one thread.
        with threadpool_limits(1):
            return fitters[name]()

    def joint_bayesian(self, decider: str | None) -> Method:
        """Fit `2d-jb` with this decider, or `jb` without one."""
        return fit_joint_bayesian(self.whole_face, self.held_back, self._pairs, decider)

    def _fused(self) -> Method:
        sample = WeightedSample.of(self._learnt, "embedding")
        cohort = self._cohort or Cohort(
            round_to_8_bits(sample.rows[:: len(sample.rows) // MOST_COHORT + 1])
        )
        cohort = with_source_faces(
            cohort, self._learnt[1:], np.random.default_rng(self.recipe.seed)
        )
        people = len(sample.weights) + (len(self._cohort.embeddings) if self._cohort else 0)
        everyone = np.vstack([sample.rows, cohort.embeddings])
        warps = fit_warps(self._target, self.copies.warped, everyone)
        metric = fit_metric(sample, cohort, people, self.held_back, self._pairs, warps)
        return fit_fused(metric, warps, self.conditions())

    def _allowing(self, method: Method) -> Method:
        return allowing_for_damage(method, self.conditions())

    def conditions(self) -> Conditions:
        return Conditions(
            self.held_back,
            self._pairs,
            self.copies,
            self._target,
            self.uniform,
            cohort_is_the_target=self._cohort is None,
        )

    @cached_property
    def whole_face(self) -> WholeFace:
        return fit_whole_face(self._learnt, self.held_back, self._pairs, self.recipe)

    @cached_property
    def patches(self) -> PatchTrainer:
        return PatchTrainer.on_lbp(self._learnt, self.held_back, self._pairs, self.recipe)

    @cached_property
    def regions(self) -> PatchTrainer:
        return PatchTrainer.on_regions(self._learnt, self.held_back, self._pairs, self.recipe)
