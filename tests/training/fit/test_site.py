"""A site's thresholds, on simulated cameras whose true rates are known."""

import numpy as np
import pytest
from scipy.stats import norm

from gaussianface.decision.curve import Curve
from gaussianface.decision.site import UsualStrangers
from gaussianface.errors import DatasetError
from gaussianface.training.fit.site import ImpostorPairs, site_thresholds
from gaussianface.training.fit.thresholds import RATES

BASE = Curve(RATES, norm.isf(RATES), extrapolated=14)


def calibrated(shift, spread, people=30, photos=4, seed=0, twins=0):
    """Strangers score shift + spread x N(0, 1). Half the variance belongs to the two people."""
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(people, 1)).repeat(photos**2, axis=0)
    likeness = rng.normal(size=(people, people))[*pairs.T]
    scores = shift + spread * (likeness + rng.normal(size=len(pairs))) / 2**0.5
    scores[: photos**2] += twins
    return site_thresholds(BASE, UsualStrangers.of(BASE, 1), ImpostorPairs(scores, pairs), rng)


@pytest.mark.parametrize(("shift", "spread"), [(1, 1), (0.5, 1.5), (2, 0.7)])
@pytest.mark.parametrize("rate", [1e-2, 1e-4, 1e-6])
def test_rates_hold_on_a_worse_camera_even_beyond_what_was_counted(shift, spread, rate):
    thresholds = [calibrated(shift, spread, seed=seed).threshold(rate) for seed in range(8)]
    true_rates = norm.sf(thresholds, shift, spread)
    assert np.mean(true_rates <= 2 * rate) >= 0.85
    if spread >= 1:  # Nor are they needlessly strict.
        assert np.median(true_rates) > rate / 30


@pytest.mark.parametrize("people", [12, 30])
def test_one_pair_of_twins_moves_no_threshold_far(people):
    plain, twins = (
        np.mean([calibrated(1, 1, people, seed=n, twins=more).threshold(1e-4) for n in range(4)])
        for more in (0, 10)
    )
    assert twins - plain < 0.4


def test_a_kinder_camera_loosens_nothing_and_loses_no_rate():
    site = calibrated(-2, 0.8)
    assert np.array_equal(site.thresholds, BASE.thresholds)
    assert site.min_fmr == BASE.min_fmr


def test_many_photos_of_few_people_do_not_count_as_measuring_a_low_rate():
    site = calibrated(1, 1, people=12, photos=30)
    assert site.min_measured_fmr == 0.02
    assert site.basis(site.threshold(1e-3)) == "extrapolated"
    assert np.all(np.diff(site.thresholds) <= 0)


def test_a_handful_of_people_is_refused():
    with pytest.raises(DatasetError, match="4 people are too few"):
        calibrated(1, 1, people=4, photos=30)
