"""A threshold from a site's own scores, with and without outliers among them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gaussianface.decision.curve import Curve
from gaussianface.decision.policy import Policy
from gaussianface.decision.site import MOST_OFFSET, Strangers, UsualStrangers
from gaussianface.decision.threshold import Measured
from gaussianface.pipeline.site_calibration import usual_strangers
from gaussianface.training.fit.thresholds import RATES
from stores import shipped_bundle

CURVE = Curve(RATES, norm.isf(RATES / 2, -5, 1.6))
USUAL = UsualStrangers.of(CURVE, margin=2)
OWNERS = norm(9, 3)  # About one in 30 is missed at 1e-4, as on LFW.
SIZES = st.sampled_from([6, 10, 30])


def site(people, strangers, rng):
    """Each pair once. As at the worst real cameras, each person has a fifth of the variance."""
    own = rng.normal(size=people)
    scores = 0.2**0.5 * (own[:, None] + own) + 0.6**0.5 * rng.normal(size=(people, people))
    return np.where(np.tri(people, k=-1), strangers.mean() + strangers.std() * scores, np.nan)


def threshold(scores, fmr):
    return Measured(CURVE, Strangers.of(scores, USUAL)).threshold(Policy(fmr)).score


@pytest.mark.parametrize("margin", [1, 2, 5])
def test_the_curve_tells_how_its_strangers_scored(margin):
    usual = UsualStrangers.of(Curve(RATES, norm.isf(RATES / margin, -5, 1.6)), margin)
    assert (usual.median, usual.spread) == pytest.approx((-5, norm.ppf(0.85, 0, 1.6)))
    assert usual.reach(2e-3) == pytest.approx(norm.isf(1e-3, 0, 1.6))


def test_the_shipped_curve_gives_the_spread_that_lfw_has():
    usual = usual_strangers(shipped_bundle(), "fused")
    assert usual.spread == pytest.approx(1.54, rel=0.1)


@given(SIZES, st.floats(-7, -5), st.floats(3, 1e4), st.integers(0, 99))
def test_one_second_id_or_twin_costs_owners_at_most_two_points(people, median, likeness, seed):
    rng, costs = np.random.default_rng(seed), []
    for _ in range(40):
        scores = site(people, norm(median, 1.6), rng)
        twins = scores.copy()  # The second scores against the others as the first does.
        twins[2:, 1], twins[1, 0] = scores[2:, 0], likeness
        costs.append(OWNERS.cdf(threshold(twins, 1e-4)) - OWNERS.cdf(threshold(scores, 1e-4)))
    assert np.mean(costs) <= 0.02


@given(st.floats(-5, -3.5), st.floats(1.2, 1.9), st.integers(0, 3), st.sampled_from([1e-3, 1e-4]))
def test_thirty_people_hold_twice_the_rate_at_a_poor_camera(median, deviation, outliers, fmr):
    rng, strangers, rates = np.random.default_rng(0), norm(median, deviation), []
    for _ in range(60):
        scores = site(30, strangers, rng)
        scores[1 : 1 + outliers, 0] = rng.choice([-50, 50], outliers)
        rates.append(strangers.sf(threshold(scores, fmr)))
    assert np.mean(rates) <= 2 * fmr


@given(
    st.lists(st.sampled_from([np.nan, np.inf, -1e4, -6, -3, 0, 12, 1e4]), min_size=36, max_size=36),
    st.sampled_from([0.9, 1e-2, 1e-4]),
    st.integers(1, 99),
)
def test_any_scores_raise_a_threshold_by_0_to_3_and_a_search_asks_more(scores, fmr, subjects):
    measured = Measured(CURVE, Strangers.of(np.reshape(scores, (6, 6)), USUAL))
    own, raised = (each.threshold(Policy(fmr, subjects)) for each in (Measured(CURVE), measured))
    assert 0 == own.offset <= raised.offset == raised.score - own.score <= MOST_OFFSET + 1e-9
    assert raised.score >= measured.threshold(Policy(fmr)).score
    assert raised.score <= raised.stricter[0] <= raised.stricter[1] <= raised.stricter[2]


def test_a_calibration_and_the_site_do_not_add_up():
    strangers = Strangers.of(site(30, norm(-3, 1.6), np.random.default_rng(0)), USUAL)
    alone = Measured(CURVE, strangers).threshold(Policy(1e-3))
    calibrated = Curve(RATES, CURVE.thresholds + alone.offset + 0.1)
    assert alone.offset > 1
    assert Measured(calibrated, strangers).threshold(Policy(1e-3)).offset == 0


def test_too_few_people_set_no_offset():
    scores = np.full((5, 64), np.nan)
    for people, offset in [(0, 0), (2, 0), (3, MOST_OFFSET)]:
        scores[:people] = 3
        assert threshold(scores, 1e-3) == pytest.approx(CURVE.threshold(1e-3) + offset)
