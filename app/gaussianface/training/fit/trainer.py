"""Fit a recipe's methods to faces. Parts that methods share are fitted once."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from gaussianface.errors import DatasetError
from gaussianface.methods.base import Method
from gaussianface.methods.cohort import Cohort
from gaussianface.methods.local_metrics import SummedMetric
from gaussianface.methods.patches import OnPatches
from gaussianface.methods.whole_face import SummedFace, WeightedTerms, WholeFace
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, balanced_pairs
from gaussianface.training.data.splits import capped, hold_back
from gaussianface.training.fit.allowance import fit_fused, normalised
from gaussianface.training.fit.patches import PatchTrainer
from gaussianface.training.fit.whole_face import fit_joint_bayesian, fit_whole_face
from gaussianface.training.recipe import Recipe

MOST_HELD_BACK_PAIRS = 6000
LEAST_SOURCE_PEOPLE = 4


def split_target(target: Faces, rng: np.random.Generator) -> tuple[Faces, Faces, LabelledPairs]:
    """The faces to learn from, the faces that are held back, and balanced pairs of those."""
    learnt, held_back = hold_back(target, rng)
    return learnt, held_back, balanced_pairs(held_back.person_numbers, MOST_HELD_BACK_PAIRS, rng)


def unknown_to_fused(target: Faces, held_back: Faces, own_cohort: bool) -> Faces:
    """`fused` learns nothing of any person, so the whole target can calibrate and measure it.

    With `own_cohort`, its cohort holds the faces of those who are not held back.
    """
    return held_back if own_cohort else capped(target, np.random.default_rng(0))


class Trainer:
    """Holds back some of the target's people, and fits methods on the rest and the sources."""

    def __init__(
        self,
        target: Faces,
        sources: Sequence[Faces],
        recipe: Recipe,
        cohorts: Mapping[str, Cohort],
        own_cohort: bool = False,
    ) -> None:
        """`cohorts` has one for each of `recipe.embeddings`. `own_cohort`: one is the target's."""
        for source in sources:
            if np.count_nonzero(np.bincount(source.person_numbers) > 1) < LEAST_SOURCE_PEOPLE:
                raise DatasetError(
                    f"The source {source.name} needs {LEAST_SOURCE_PEOPLE} people "
                    "with two or more usable photos."
                )
        rng = np.random.default_rng(recipe.seed)
        self.recipe, self._cohorts = recipe, cohorts
        learnt, self.held_back, self._pairs = split_target(target, rng)
        self._learnt = [learnt, *(capped(source, rng) for source in sources)]
        self.for_fused = unknown_to_fused(target, self.held_back, own_cohort)

    def fit(self, name: str) -> Method:
        """Fit the method with this public name."""
        fitters: dict[str, Callable[[], Method]] = {
            "jb": lambda: self._on_whole_face(None),
            "2d-jb": lambda: self._on_whole_face(self.recipe.decider),
            "bc": lambda: self._on_patches(self.patches.bc()),
            "fe": lambda: self._on_patches(self.patches.fe()),
            "fe-bc": lambda: self._on_patches(self.patches.fe_bc()),
            "fe-bc-net": lambda: self._on_patches(self.regions.fe_bc()),
            "fused": self._fused,
        }
        # Fitting alternates small products in NumPy's and SciPy's thread pools. Their idle
        # threads spin, which on a busy machine makes it many times slower than one thread.
        with threadpool_limits(1):
            return fitters[name]()

    def _on_whole_face(self, decider: str | None) -> Method:
        method = fit_joint_bayesian(self.whole_face, self.held_back, self._pairs, decider)
        if not isinstance(face := method.whole_face, SummedFace):
            return method  # Plain features have no embedding, so they stay as they were published.
        own, cross = method.mixing @ method.decider.outer_slope
        terms = WeightedTerms(face, float(np.clip(own / max(cross, 1e-9), 0, 2)))
        return normalised(method, terms, self._cohorts["patches"], self.held_back, self._pairs)

    def _on_patches(self, method: OnPatches) -> Method:
        if not isinstance(metric := method.metric, SummedMetric):
            return method
        cohort = self._cohorts["patches" if metric.reads == "patches" else "embedding"]
        return normalised(method, metric, cohort, self.held_back, self._pairs)

    def _fused(self) -> Method:
        rng = np.random.default_rng(self.recipe.seed)
        return fit_fused(self._cohorts["embedding"], self.for_fused, self._learnt[1:], rng)

    @cached_property
    def whole_face(self) -> WholeFace:
        return fit_whole_face(*self._data, self._cohorts.get("patches"))

    @cached_property
    def patches(self) -> PatchTrainer:
        if self.recipe.features == "plain":
            return PatchTrainer.on_plain_lbp(*self._data)
        return PatchTrainer.on_summed(*self._data, "patches", self._cohorts["patches"])

    @cached_property
    def regions(self) -> PatchTrainer:
        return PatchTrainer.on_summed(*self._data, "regions", self._cohorts["embedding"])

    @property
    def _data(self) -> tuple[Sequence[Faces], Faces, LabelledPairs, Recipe]:
        return self._learnt, self.held_back, self._pairs, self.recipe
