"""What strangers gain from being common faces, or from being damaged or photographed alike.

    allowance(a, b) = cohort_weight × (c(a) + c(b)) / 2
                    + damage_weight × max(0, min(lost(a), lost(b)) − usual_damage)
                    + shift_weight × max(0, shift(a, b) − usual_shift)

A face that many strangers resemble has a high c, and must score higher to match. That evens out
false matches between groups of people, without any notion of a group. The second term is 0
unless both photos are damaged. The third is for a steep camera, a lens or a pair of glasses, which
leaves a plausible face, so that nothing counts as lost. shift(a, b) is the furthest that both faces
lie along any one of the cohort's shifts.
"""

from dataclasses import dataclass, replace

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.gp.posterior import Latent
from gaussianface.methods.cohort import Cohort

LEAST_BETWEEN_FRAMES = 1.5, -4.0  # As in `Method`, for the methods that have this allowance.


def lost(information: Floats) -> Floats:
    """√(1 - information²): the length of the part of a unit embedding that is not identity."""
    length: Floats = np.sqrt(np.clip(1 - np.square(information), 0, 1))
    return length


@dataclass(frozen=True)
class Allowance:
    cohort: Cohort
    cohort_weight: float
    damage_weight: float
    shift_weight: float
    usual_damage: float
    usual_shift: float
    noise: float
    """A photo adds noise × lost² to the variance."""

    @property
    def width(self) -> int:
        """How many numbers `conditions` gives a face."""
        return 2 + int(self.cohort.shifts.shape[1])

    @property
    def between_frames(self) -> "Allowance":
        """One try's frames always share a camera, so a shift says nothing of them.

        Damage counts for more, since two people in like masks must not pass for one.
        """
        return replace(self, damage_weight=1.5 * self.damage_weight, shift_weight=0)

    def conditions(self, c: Floats, embeddings: Floats, information: Floats) -> Floats:
        """All that the allowance needs of each face, in one row: c, lost, and then w."""
        return np.column_stack([c, lost(information), self.cohort.extents(embeddings)])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """The allowance for each pair of `conditions`."""
        damage = np.maximum(np.minimum(a[:, 1], b[:, 1]), self.usual_damage)
        shift = np.minimum(a[:, 2:], b[:, 2:]).max(1, initial=self.usual_shift)
        return np.asarray(
            self.cohort_weight * (a[:, 0] + b[:, 0]) / 2
            + self.damage_weight * (damage - self.usual_damage)
            + self.shift_weight * (shift - self.usual_shift),
            float,
        )

    def with_noise(self, latent: Latent, a: Floats, b: Floats) -> Latent:
        return Latent(latent.mean, latent.variance + self.noise * (a[:, 1] ** 2 + b[:, 1] ** 2))
