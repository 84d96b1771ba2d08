import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gaussianface.decision.curve import Curve
from gaussianface.decision.rates import (
    rate_for_each,
    search_threshold,
    searchable,
    share_rate,
    share_search,
)
from gaussianface.errors import FmrUnsupportedError, InvalidRequestError
from gaussianface.training.fit.thresholds import RATES

SUPPORTED = RATES[RATES >= 2e-5]
NORMAL = Curve(SUPPORTED, norm.isf(SUPPORTED))


@pytest.mark.parametrize("shared", [0, 0.6])
def test_the_rate_holds_also_when_some_strangers_resemble_everybody(shared):
    rng = np.random.default_rng(0)
    own = np.sqrt(1 - shared**2) * rng.normal(size=(20_000, 100))
    best = (shared * rng.normal(size=(20_000, 1)) + own).max(1)
    assert 0.01 < np.mean(best >= search_threshold(NORMAL, 0.05, 100)) <= 0.053


@given(st.integers(1, 300_000))
def test_the_lowest_rate_that_is_named_works(subjects):
    with pytest.raises(FmrUnsupportedError) as caught:
        search_threshold(NORMAL, 1e-9, subjects)
    assert search_threshold(NORMAL, caught.value.min_fmr, subjects) >= NORMAL.thresholds[1]


def test_a_vast_gallery_supports_no_rate():
    with pytest.raises(InvalidRequestError, match="no rate at all"):
        search_threshold(NORMAL, 0.5, 10**7)


@given(st.integers(1, 40), st.integers(1, 300), st.sampled_from([2e-5, 1e-3, 0.04]))
def test_an_older_bundle_never_stops_a_search_and_the_whole_rate_holds(served, older, lowest):
    rates = RATES[lowest <= RATES]
    groups = {"served": (NORMAL, served), "older": (Curve(rates, norm.isf(rates)), older)}
    covered = searchable(2e-3, groups)
    thresholds = {n: search_threshold(groups[n][0], 2e-3, sum(covered.values())) for n in covered}
    assert "served" in thresholds
    passes = [norm.cdf(threshold) ** groups[name][1] for name, threshold in thresholds.items()]
    assert 1 - np.prod(passes) <= 2e-3 * (1 + 1e-9)
    if "older" not in thresholds:
        assert thresholds["served"] == search_threshold(NORMAL, 2e-3, served)


@pytest.mark.parametrize("rate", [1e-6, 1e-8, 1e-10])
def test_an_extended_threshold_errs_on_the_strict_side_of_a_normal_tail(rate):
    assert norm.isf(rate) <= NORMAL.score_at(rate) < 1.25 * norm.isf(rate)


@given(st.integers(1, 20), st.integers(1, 2000), st.integers(1, 60))
def test_an_older_model_costs_the_served_one_no_face(faces, new, old):
    served, older = (SimpleNamespace(min_fmr=rate) for rate in (1e-7, 2e-5))
    shares = share_search(1e-3, faces, {"new": (served, new), "old": (older, old)})
    assert len(shares) == share_rate(1e-3, faces, new, served.min_fmr)[0]
    assert 1 - math.prod(1 - rate for rate, _ in shares) == pytest.approx(1e-3)
    for rate, models in shares:
        size, lowest = (new + old, older) if "old" in models else (new, served)
        assert rate_for_each(rate, size) >= lowest.min_fmr


def test_an_older_model_gets_the_largest_faces_that_the_rate_allows():
    groups = {"new": (SimpleNamespace(min_fmr=1e-7), 1), "old": (SimpleNamespace(min_fmr=2e-5), 17)}
    shares = share_search(1e-3, 3, groups)
    assert [models for _, models in shares] == [["new", "old"], ["new", "old"], ["new"]]
