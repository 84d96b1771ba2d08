"""Find the direction in which each kind of damage moves a face's vector."""

from collections.abc import Sequence

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.methods.shifts import Shifts
from gaussianface.models.packing import round_to_8_bits

MOST_FACES = 2000
FLOOR = 1.0  # Added to the variance in every direction, as a multiple of the mean variance.


def fit_shifts(ordinary: Floats, sets: Sequence[tuple[Floats, Floats]]) -> Shifts:
    """One direction for each set, which is the same faces' vectors before and after one damage.

    The direction is Fisher's discriminant: the shift, divided by the covariance of `ordinary`
    faces. Half of those give the covariance. The other half give the spread along each direction,
    which the first half would understate.
    """
    ordinary = ordinary[:MOST_FACES]
    centre = ordinary.mean(0)
    shifts = np.column_stack([_shift(before - centre, after - centre) for before, after in sets])
    first, second = ordinary[::2] - centre, ordinary[1::2]
    # Woodbury's identity solves for (covariance + floor) in the space of the faces.
    gram = first @ first.T + FLOOR * len(first) * first.var(0).mean() * np.eye(len(first))
    directions = shifts - first.T @ np.linalg.solve(gram, first @ shifts)
    directions = round_to_8_bits(directions / (np.abs(directions).max(0) + 1e-9))
    return Shifts(directions, centre @ directions, (second @ directions).std(0) + 1e-9)


def _shift(before: Floats, after: Floats) -> Floats:
    """The mean of what is left of `after` once its least-squares multiple of `before` is gone."""
    shift: Floats = (after - before * np.vdot(before, after) / np.vdot(before, before)).mean(0)
    return shift
