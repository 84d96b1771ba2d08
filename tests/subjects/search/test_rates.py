import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gaussianface.errors import FmrUnsupportedError, InvalidRequestError
from gaussianface.methods.calibration import Calibration
from gaussianface.subjects.search.rates import search_threshold
from gaussianface.training.fit.thresholds import RATES

SUPPORTED = RATES[RATES >= 2e-5]
NORMAL = Calibration(SUPPORTED, norm.isf(SUPPORTED))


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
