"""A threshold from a site's own scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gaussianface.decision.curve import Curve
from gaussianface.pipeline.decisions import threshold_for
from gaussianface.pipeline.site_tail import SiteTail

RATES = np.array([1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1])
BUNDLE = Curve(RATES, norm.isf(RATES, -3))


@pytest.mark.parametrize("rate", [0.1, 1e-2, 1e-3, 1e-5])
@pytest.mark.parametrize("people", [8, 30])
def test_the_rate_holds_where_strangers_score_higher_than_the_bundle_expects(rate, people):
    rng, strangers = np.random.default_rng(0), norm(1, 1.5)
    sites = (SiteTail.of(strangers.rvs((people, people), rng)) for _ in range(100))
    thresholds = [threshold_for(BUNDLE, rate, tails=[each]).score for each in sites]
    assert strangers.sf(BUNDLE.threshold(rate)) > 5 * rate
    assert strangers.sf(thresholds).mean() <= 1.1 * rate


@given(st.floats(-20, 20), st.floats(0, 5), st.sampled_from([0.9, 1e-2, 1e-4]), st.integers(1, 99))
def test_a_site_never_lowers_a_threshold_and_a_search_asks_more(median, spread, rate, subjects):
    tails = [SiteTail(30, 900, median, median + spread)]
    own, raised = (threshold_for(BUNDLE, rate, subjects, each) for each in ([], tails))
    assert raised.site_margin == raised.score - own.score >= own.site_margin == 0
    assert raised.score >= threshold_for(BUNDLE, rate, 1, tails).score
    assert raised.score <= raised.stricter[0] <= raised.stricter[1] <= raised.stricter[2]


def test_too_few_people_set_no_margin():
    scores = np.full((5, 64), np.nan)
    assert SiteTail.of(scores).threshold(1e-3) == 0
    scores[:2] = 3
    assert SiteTail.of(scores).threshold(1e-3) == 0
    scores[2] = 3
    assert SiteTail.of(scores).threshold(1e-3) == 3
