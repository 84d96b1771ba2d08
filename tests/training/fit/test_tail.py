"""Thresholds for rates too low to count."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from gaussianface import Verifier
from gaussianface.decision.curve import Curve
from gaussianface.models.bundle import Bundle
from gaussianface.training.fit import tail, thresholds
from gaussianface.training.fit.thresholds import RATES, measure_thresholds
from photos import ONE, TWO

PEOPLE = np.column_stack(np.triu_indices(1500, 1))


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(thresholds, "RESAMPLES", 10)


def scores_of(distribution, count):
    return distribution.rvs(count, random_state=np.random.default_rng(0))


def calibrated(scores):
    return measure_thresholds(scores, PEOPLE[: len(scores)], np.random.default_rng(0))


@pytest.mark.parametrize("truth", [stats.norm(), stats.logistic()], ids=["normal", "logistic"])
def test_extrapolated_thresholds_hold_without_being_far_too_strict(truth):
    calibration = calibrated(scores_of(truth, len(PEOPLE)))
    assert calibration.min_fmr == 1e-7
    assert calibration.min_measured_fmr >= 10 / len(PEOPLE)
    assert np.all(np.diff(calibration.thresholds) <= 0)
    for rate in (1e-6, 1e-7):
        assert rate / 100 < truth.sf(calibration.threshold(rate)) < 2 * rate


def test_the_milder_part_predicts_the_count_beyond_it():
    scores = -np.sort(-scores_of(stats.logistic(), 5_000_000))
    assert 0.5 < tail.excess(scores, 1e-5) < 2


def test_few_pairs_or_a_hidden_cluster_of_look_alikes_extrapolate_nothing():
    scores = scores_of(stats.norm(), len(PEOPLE))
    assert calibrated(scores[:200_000]).extrapolated == 0
    scores[::11_000] += 6
    assert calibrated(scores).extrapolated == 0


def test_one_person_under_two_names_moves_no_threshold_far():
    scores = scores_of(stats.norm(), len(PEOPLE))
    before = calibrated(scores).thresholds
    scores[:12] += 12
    assert calibrated(scores).thresholds == pytest.approx(before, abs=0.6)


def test_a_verdict_and_the_card_say_what_is_extrapolated(tmp_path):
    shipped, calibration = Bundle.load(), Curve(RATES, -np.log10(RATES), extrapolated=14)
    methods, curves = {"fused": shipped.methods["fused"]}, {"fused": calibration}
    replace(shipped, methods=methods, curves=curves).save(tmp_path / "long")
    verifier = Verifier.load(tmp_path / "long")
    assert (verifier.card.min_fmr, verifier.card.min_measured_fmr) == (
        {"fused": 1e-7},
        {"fused": 1e-5},
    )
    verdicts = [verifier.verify(ONE, TWO, fmr=rate) for rate in (1e-5, 9e-6)]
    assert [each.threshold_basis for each in verdicts] == ["measured", "extrapolated"]


def test_released_thresholds_were_all_counted_and_no_rate_is_lost_since(release):
    shipped = Bundle.load().curves
    for name, released in release.bundle.curves.items():
        assert shipped[name].min_fmr <= released.min_fmr == released.min_measured_fmr
