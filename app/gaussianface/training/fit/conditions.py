"""Fit each method's allowance for damage, from clean pairs and damaged pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method, pair_batches
from gaussianface.methods.damage_aware import (
    Allowance,
    DamageAware,
    TypicalTemplate,
    shift_vectors,
)
from gaussianface.methods.damage_model import DamageModel, lost
from gaussianface.methods.embedding_metric import NormalisedMetric
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.shifts import Shifts
from gaussianface.methods.warps import Warps
from gaussianface.training.data.damaged_copies import MANY_PEOPLE, DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, impostor_pairs
from gaussianface.training.fit.damage import Compared, fit_damage_model
from gaussianface.training.fit.last_stage import fit_residual
from gaussianface.training.fit.shifts import fit_shifts
from gaussianface.training.measure.scoring import templates_of

MOST_STRANGERS = 20_000  # Pairs in each condition.
# Uniform sets raise the thresholds by about a deviation of strangers' scores. Damage may use this
# much of that, so that poor photos do not pay twice.
SLACK = 0.55
POOR_INFORMATION, RELATED = 0.95, 0.4
# The faults from `poorness` only add noise. All simulated portraits are of one size, and the fit
# would take that size for a sign of damage.
MEASURED_FAULTS = 5
COPY_GAIN = 20.0


class Reading(NamedTuple):
    """What a method makes of a set of faces. Each array has one row a face."""

    templates: Floats
    faults: Floats
    vectors: Floats
    """The vectors on which shifts are measured."""


@dataclass(frozen=True)
class Conditions:
    """The held-back faces and balanced pairs of them, with damaged copies."""

    clean: Faces
    pairs: LabelledPairs
    copies: DamagedCopies
    originals: Faces
    """Includes every face of which `copies` has a copy."""
    uniform: Sequence[Faces] = ()
    """Sets of people who were photographed alike. The thresholds must hold on them too."""
    cohort_is_the_target: bool = False
    """If so, the cohort does not even out the groups of people that the target has few of."""

    def fit(
        self,
        read: Callable[[Faces], Reading],
        compare: Callable[[Floats, Floats], Latent],
        noise_only: int = 0,
    ) -> tuple[DamageModel, Compared]:
        """Fit a `DamageModel`. Returns it, and the clean pairs as they were compared.

        `compare` scores two arrays of the templates that `read` gives.
        """
        alike = [each for each in self.copies.alike if len(each) > 1]
        sets = [self.clean, *self.copies.poor, *alike]
        readings, first_alike = [*map(read, sets)], len(sets) - len(alike)
        shifts = self._shifts(read, readings[0], alike, readings[first_alike:])
        extents = [shifts.extents(each.vectors) for each in readings]
        for column in range(len(shifts)):
            extents[first_alike + column][:, _withheld(extents[0], column, alike[column])] = 0

        def compared(sides: Sequence[int], rows: Integers, same: Flags) -> Compared:
            first, second = (readings[side].templates for side in sides)
            parts = [compare(first[at[:, 0]], second[at[:, 1]]) for at in pair_batches(rows, first)]
            a, b = (
                np.hstack([readings[side].faults, extents[side]], dtype=np.float32)[at]
                for side, at in zip(sides, rows.T, strict=True)
            )
            return Compared(Latent(*np.concatenate(parts, axis=1)), a, b, same)

        rng, strangers, balanced = np.random.default_rng(0), [], []
        for side, faces in enumerate(sets):
            if len(rows := impostor_pairs(faces.person_numbers, MOST_STRANGERS, rng)):
                strangers.append(compared((side, side), rows, np.zeros(len(rows), bool)))
        poor = range(1, first_alike)
        for sides in [(0, 0), *((0, each) for each in poor), *((each, each) for each in poor)]:
            rows = np.column_stack(
                [
                    sets[side].rows_of(self.clean.paths)[at]
                    for side, at in zip(sides, self.pairs.rows.T, strict=True)
                ]
            )
            if (kept := rows.min(1) >= 0).any():
                balanced.append(compared(sides, rows[kept], self.pairs.same[kept]))
        slack = SLACK if self.uniform else 0.0
        model = fit_damage_model(balanced[0], balanced[1:], strangers, shifts, slack, noise_only)
        return model, balanced[0]

    def _shifts(
        self,
        read: Callable[[Faces], Reading],
        clean: Reading,
        alike: Sequence[Faces],
        damaged: Sequence[Reading],
    ) -> Shifts:
        if not alike or len(set(self.clean.people)) < MANY_PEOPLE:
            return Shifts()
        paths = sorted({path for each in alike for path in each.paths})
        originals = self.originals.take(self.originals.rows_of(paths))
        before = read(originals).vectors
        sets = [
            (before[originals.rows_of(faces.paths)], after.vectors)
            for faces, after in zip(alike, damaged, strict=True)
        ]
        return fit_shifts(clean.vectors, sets)


def _withheld(ordinary: Floats, own: int, faces: Faces) -> Flags:
    """The directions without which a damaged set is judged. `ordinary` are clean faces' extents.

    New damage has no direction of its own, so each set does without its own. A poor set also does
    without the related ones, so that its lost information alone covers damage of a new kind.
    """
    standard = (ordinary - ordinary.mean(0)) / (ordinary.std(0) + 1e-9)
    related = standard.T @ standard[:, own] / len(standard) >= RELATED
    poor = np.median(faces.descriptors["information"]) < POOR_INFORMATION
    withheld: Flags = (np.arange(len(related)) == own) | (poor & related)
    return withheld


def fit_fused(metric: NormalisedMetric, warps: Warps, conditions: Conditions) -> FusedMethod:
    """Fit the allowance and the last stage of `fused`."""

    def read(faces: Faces) -> Reading:
        embeddings, information = (faces.descriptors[name] for name in FusedMethod.needs)
        faults = lost(warps.information(embeddings, information))
        return Reading(metric.templates(embeddings), faults, embeddings)

    damage, clean = conditions.fit(read, lambda a, b: Latent(metric(a, b), np.zeros(len(a))))
    mean = damage.adjust(clean.latent, clean.a, clean.b).mean
    return FusedMethod(metric, warps, damage, fit_residual(mean[:, None], clean.same, mean))


def allowing_for_damage(method: Method, conditions: Conditions) -> DamageAware:
    """Wrap a fitted method in an allowance for damage, fitted under `conditions`."""
    ordinary = templates_of(method, conditions.clean)
    squares = np.square(ordinary.reshape(len(ordinary), -1)).mean(1)
    typical = TypicalTemplate(np.array(ordinary.shape[1:]), float(np.median(squares)))

    def read(faces: Faces) -> Reading:
        templates = templates_of(method, faces)
        faults = typical.faults(templates, faces.descriptors)
        return Reading(templates, faults, shift_vectors(method, templates))

    damage, _ = conditions.fit(read, method.compare, MEASURED_FAULTS)
    return DamageAware(method, Allowance(typical, damage, COPY_GAIN))


def with_new_allowance(method: Method, conditions: Conditions) -> Method:
    """The method with its allowance fitted again. One that has none is returned as it is."""
    if isinstance(method, FusedMethod):
        return fit_fused(method.similarity, method.warps, conditions)
    if isinstance(method, DamageAware):
        return allowing_for_damage(method.inner, conditions)
    return method


def without_shifts(method: Method) -> Method:
    """The method as it scores under a camera that is like none that it has met."""

    def blind(damage: DamageModel) -> DamageModel:
        shifts = replace(damage.shifts, deviations=damage.shifts.deviations + np.inf)
        return replace(damage, shifts=shifts)

    if isinstance(method, FusedMethod):
        return replace(method, damage=blind(method.damage))
    if isinstance(method, DamageAware):
        allowance = replace(method.allowance, damage=blind(method.allowance.damage))
        return replace(method, allowance=allowance)
    return method
