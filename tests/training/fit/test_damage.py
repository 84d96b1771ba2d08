"""The allowance for damage, on a model of embeddings in which a fault is shared or not."""

import numpy as np
import pytest

from gaussianface.gp.posterior import Latent
from gaussianface.methods.shifts import Shifts
from gaussianface.training.fit.damage import Compared, fit_damage_model
from gaussianface.training.measure.metrics import reliability

CLEAN, DAMAGED, PAIRS = (0.02, 0.15), (0.5, 0.7), 20_000


def pairs(rng, first, second, genuine_share, shared=1):
    """Cosines of unit embeddings. `shared` is the cosine between their faults."""
    a, b = (rng.uniform(*each, PAIRS) for each in (first, second))
    same = np.arange(PAIRS) < genuine_share * PAIRS
    identity = rng.normal(0.5 * same, 0.1) * np.sqrt((1 - a * a) * (1 - b * b))
    return Compared(
        Latent(identity + shared * a * b, np.zeros(PAIRS)), a[:, None], b[:, None], same
    )


@pytest.fixture(scope="module")
def score():
    rng = np.random.default_rng(0)
    model = fit_damage_model(
        pairs(rng, CLEAN, CLEAN, 0.5),
        [pairs(rng, first, DAMAGED, 0.5, shared=0) for first in (CLEAN, DAMAGED)],
        [pairs(rng, each, each, 0) for each in (CLEAN, DAMAGED)],
        Shifts(),
    )

    def of(*kind):
        new = pairs(rng, *kind)
        return model.adjust(new.latent, new.a, new.b).score

    return of


def test_strangers_damaged_alike_are_kept_out_and_damaged_owners_are_not(score):
    threshold = np.quantile(score(CLEAN, CLEAN, 0), 0.999)
    assert np.mean(score(DAMAGED, DAMAGED, 0) >= threshold) < 2e-3
    assert np.mean(score(CLEAN, DAMAGED, 1) >= threshold) > 0.7


def test_the_noise_of_poor_photos_leaves_clean_pairs_calibrated(score):
    same = np.arange(PAIRS) < PAIRS / 2
    claimed, genuine, weights = reliability(score(CLEAN, CLEAN, 0.5), same, np.ones(PAIRS))
    assert weights @ np.abs(claimed - genuine) < 0.005
