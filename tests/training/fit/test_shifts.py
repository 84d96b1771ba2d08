import numpy as np

from gaussianface.training.fit.shifts import fit_shifts

SPREADS = np.geomspace(3, 0.3, 40).astype(np.float32)


def test_a_shift_is_found_in_new_faces_and_not_in_ordinary_ones():
    rng = np.random.default_rng(0)

    def faces(count):
        return 1 + SPREADS * rng.standard_normal((count, len(SPREADS)), np.float32)

    moves, before = rng.normal(0, 0.7, (2, len(SPREADS))).astype(np.float32), faces(50)
    sets = [(before, 1 + 0.8 * (before - 1) + move) for move in moves]
    shifts = fit_shifts(faces(1000), sets)
    ordinary, moved = shifts.extents(faces(2000)), shifts.extents(faces(2000) + moves[0])
    assert np.abs(ordinary.mean(0)).max() < 0.15
    assert np.abs(ordinary.std(0) - 1).max() < 0.1
    assert moved[:, 0].mean() > 3 > 1.5 > abs(moved[:, 1].mean())
