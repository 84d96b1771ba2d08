"""A cohort's directions, on embeddings drawn with a known structure."""

from pathlib import Path

import numpy as np
import pytest

from gaussianface.arrays import unit_length
from gaussianface.training.data.faces import Faces
from gaussianface.training.fit.cohort import make_cohort

DIMENSIONS = 256
CAMERAS = np.eye(DIMENSIONS, dtype=np.float32)[:3]


def drawn(count, seed):
    return unit_length(np.random.default_rng(seed).standard_normal((count, DIMENSIONS), np.float32))


def faces_of(embeddings):
    names = np.arange(len(embeddings)).astype(str)
    return Faces("some", [*map(Path, names)], names, {"embedding": embeddings})


def through(camera, embeddings):
    return unit_length(embeddings + 0.4 * camera + 0.3 * drawn(len(embeddings), 9))


@pytest.mark.parametrize("count", [200, 3000])
def test_new_faces_lie_far_along_a_shift_only_behind_that_camera(count):
    clean, new = drawn(count, 0), drawn(500, 1)
    alike = [faces_of(through(camera, clean[:40])) for camera in CAMERAS]
    cohort = make_cohort("embedding", faces_of(clean), [], alike)
    assert cohort.extents(new).std(0) == pytest.approx(1, abs=0.35)
    seen = np.median(cohort.extents(through(CAMERAS[0], new)), axis=0)
    assert seen[0] > 4 > 1 > np.abs(seen[1:]).max()


def test_strangers_behind_one_lens_look_no_more_alike_once_the_warps_are_gone():
    clean, warped = drawn(1000, 0), through(CAMERAS[0], drawn(500, 1))
    cohort = make_cohort("embedding", faces_of(clean), [faces_of(through(CAMERAS[0], clean))], [])
    before, after = (np.vecdot(x[::2], x[1::2]).mean() for x in (warped, cohort.vectors(warped)))
    assert after < 0.02 < 0.1 < before
