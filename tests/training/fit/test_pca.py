"""Whitening, on embeddings drawn with a known structure."""

import numpy as np
import pytest

from gaussianface.arrays import unit_length
from gaussianface.training.fit.pca import partial_whitening

DIMENSIONS = 128


def whitened(embeddings, people):
    return unit_length((embeddings - embeddings.mean(0)) @ partial_whitening(embeddings, people))


def test_the_few_people_that_it_is_fitted_on_still_look_like_themselves():
    rng = np.random.default_rng(0)
    identities = rng.normal(size=(12, 1, DIMENSIONS))
    photos = identities + 0.5 * rng.normal(size=(12, 2, DIMENSIONS))
    whitening = partial_whitening(np.repeat(identities[:, 0], 4, axis=0), people=12)
    before, after = (
        np.vecdot(*unit_length(x).swapaxes(0, 1)) for x in (photos, photos @ whitening)
    )
    assert after.mean() == pytest.approx(before.mean(), abs=0.1)


def test_among_many_people_those_of_one_group_look_less_alike():
    rng = np.random.default_rng(0)
    groups = np.repeat(rng.normal(size=(5, DIMENSIONS)), 600, axis=0)
    faces = unit_length(0.5 * groups + rng.normal(size=groups.shape))
    before, after = (np.vecdot(x[::2], x[1::2]) for x in (faces, whitened(faces, len(faces))))
    assert after.mean() < 0.5 * before.mean()
