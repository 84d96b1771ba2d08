"""Fit each method's allowance for damage, from clean pairs and damaged pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.gp.posterior import Latent
from gaussianface.methods.base import Method, batches
from gaussianface.methods.damage_aware import Allowance, DamageAware, TypicalTemplate
from gaussianface.methods.damage_model import DamageModel, lost
from gaussianface.methods.embedding_metric import NormalisedMetric
from gaussianface.methods.fused import FusedMethod
from gaussianface.methods.warps import Warps
from gaussianface.training.data.damaged_copies import DamagedCopies
from gaussianface.training.data.faces import Faces
from gaussianface.training.data.pairs import LabelledPairs, impostor_pairs
from gaussianface.training.fit.damage import Compared, fit_damage_model
from gaussianface.training.fit.last_stage import fit_residual
from gaussianface.training.measure.scoring import templates_of

MOST_STRANGERS = 30_000  # Pairs in each condition.


@dataclass(frozen=True)
class Conditions:
    """The held-back faces and balanced pairs of them, with damaged copies."""

    clean: Faces
    pairs: LabelledPairs
    copies: DamagedCopies

    def fit(
        self,
        needs: Sequence[str],
        read: Callable[[Faces], tuple[Floats, Floats]],
        compare: Callable[[Floats, Floats], Latent],
    ) -> tuple[DamageModel, Compared]:
        """Fit a `DamageModel`. Returns it, and the clean pairs as they were compared.

        `read` gives a set's templates and faults, and `compare` scores two arrays of templates.
        `needs` names the descriptors that `read` uses; sets that lack one are left out.
        """
        rng = np.random.default_rng(0)

        def compared(
            sides: Sequence[tuple[Floats, Floats]], rows: Integers, same: Flags
        ) -> Compared:
            (first, first_faults), (second, second_faults) = sides
            parts = [compare(first[at[:, 0]], second[at[:, 1]]) for at in batches(rows, first)]
            latent = Latent(*np.concatenate(parts, axis=1))
            return Compared(latent, first_faults[rows[:, 0]], second_faults[rows[:, 1]], same)

        sets = [
            self.clean,
            *self.copies.poor,
            *(x for x in self.copies.alike if x.descriptors.keys() >= {*needs}),
        ]
        readings, strangers, balanced = [*map(read, sets)], [], []
        for faces, reading in zip(sets, readings, strict=True):
            rows = impostor_pairs(faces.person_numbers, MOST_STRANGERS, rng)
            strangers += (
                [compared([reading] * 2, rows, np.zeros(len(rows), bool))] if len(rows) else []
            )
        poor = range(1, len(self.copies.poor) + 1)
        for sides in [(0, 0), *((0, each) for each in poor), *((each, each) for each in poor)]:
            rows = np.column_stack(
                [
                    sets[s].rows_of(self.clean.paths)[self.pairs.rows[:, i]]
                    for i, s in enumerate(sides)
                ]
            )
            if (kept := rows.min(1) >= 0).any():
                balanced.append(
                    compared([readings[s] for s in sides], rows[kept], self.pairs.same[kept])
                )
        return fit_damage_model(balanced[0], balanced[1:], strangers), balanced[0]


def fit_fused_by_information(
    metric: NormalisedMetric, warps: Warps, conditions: Conditions
) -> FusedMethod:
    """Fit `fused` for a network that gives each photo's information."""
    damage, clean = conditions.fit(
        FusedMethod.needs,
        lambda x: (
            metric.templates(x.descriptors["embedding"]),
            lost(warps.information(x.descriptors["embedding"], x.descriptors["information"])),
        ),
        lambda a, b: Latent(metric(a, b), np.zeros(len(a))),
    )
    mean = damage.adjust(clean.latent, clean.a, clean.b).mean
    return FusedMethod(metric, warps, damage, fit_residual(mean[:, None], clean.same, mean))


def allowing_for_damage(method: Method, conditions: Conditions) -> DamageAware:
    """Wrap a fitted method in an allowance for damage, fitted under `conditions`."""
    ordinary = templates_of(method, conditions.clean)
    squares = np.square(ordinary.reshape(len(ordinary), -1)).mean(1)
    typical = TypicalTemplate(np.array(ordinary.shape[1:]), float(np.median(squares)))

    def read(faces: Faces) -> tuple[Floats, Floats]:
        templates = templates_of(method, faces)
        return templates, typical.faults(templates, faces.descriptors)

    damage, _ = conditions.fit([*method.needs, "quality", "information"], read, method.compare)
    return DamageAware(method, Allowance(typical, damage))
