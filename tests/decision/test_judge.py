"""The one function that decides."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaussianface.decision.curve import Curve
from gaussianface.decision.judge import Comparison, judge
from gaussianface.decision.policy import Policy, known_face, upgrade
from gaussianface.decision.site import Strangers, UsualStrangers
from gaussianface.decision.threshold import Measured
from gaussianface.decision.vetoes import Probe, Rival, copies_of_prints
from gaussianface.errors import FmrUnsupportedError
from gaussianface.results.liveness import Liveness
from gaussianface.training.fit.thresholds import RATES

CURVE = Curve(RATES, -np.log10(RATES))  # The threshold at 1e-3 is 3.
PLAIN, ASKED = Measured(CURVE), Policy(1e-3)
PRINT, LIVE = (Probe(liveness=Liveness.model_construct(live=each)) for each in (False, True))
VETOED = [PRINT, Probe(["different_people"])]


def ruling(score, probe=LIVE, policy=ASKED, measured=PLAIN, rivals=()):
    return judge(probe, Comparison(score, 0.1, rivals, everybody=10), policy, measured)


@pytest.mark.parametrize(
    ("score", "decision"),
    [(-0.01, "no_match"), (0, "uncertain"), (2.99, "uncertain"), (3, "match")],
)
def test_the_score_decides(score, decision):
    assert ruling(score).decision == decision
    assert bool(ruling(score)) == ruling(score).fields()["match"] == (decision == "match")


@pytest.mark.parametrize(
    "comparison",
    [None, Comparison(math.nan, 0), Comparison(math.inf, 0), Comparison(9, math.nan)],
)
def test_cannot_compare_is_a_refusal_at_any_rate(comparison):
    refused = judge(LIVE, comparison, Policy(0.9), PLAIN)
    assert (refused.decision, refused.sure, refused.lead < 0) == ("no_match", False, True)
    assert refused.fields()["probability"] == pytest.approx(0)


@given(st.floats(-50, 50), st.sampled_from(VETOED))
def test_no_score_overrides_a_veto_and_the_site_learns_nothing(score, probe):
    assert (ruling(score, probe).decision, ruling(score, probe).sure) == (probe.denial, False)


@pytest.mark.parametrize(
    ("rival", "admitted"),
    [
        (Rival(9, 0), False),
        (Rival(9, math.nan), False),
        (Rival(9, 5), True),  # One person with two ids.
        (Rival(5.4, 0), True),  # Not clearly ahead.
    ],
)
def test_a_face_that_is_clearly_anothers_is_refused(rival, admitted):
    found = ruling(4.5, rivals=[rival])
    assert found.match == found.sure == admitted
    assert found.warnings == (() if admitted else ("likelier_another_subject",))


def test_a_search_that_finds_nobody_does_not_hint_at_a_suspended_subject():
    assert ruling(1, policy=Policy(1e-3, among=9), rivals=[Rival(9, 0)]).warnings == ()


def test_overlooked_damage_asks_for_a_stricter_rate():
    poor = Probe(overlooked_damage=2)
    assert (ruling(4.9, poor).decision, ruling(4.9, poor).sure) == ("uncertain", False)
    assert ruling(4.9, poor).warnings == ("low_information",)
    assert ruling(5.1, poor).match


def test_a_door_learns_from_an_owner_whom_only_its_own_offset_refuses():
    high = Strangers(UsualStrangers.of(CURVE, 2), 30, 900, median=9, high=10)
    at_door = ruling(5, measured=PLAIN._replace(door=high))
    assert (at_door.match, at_door.sure) == (False, True)
    assert not ruling(5, measured=PLAIN._replace(enrolled=high)).sure
    assert not ruling(3.9).sure


def test_only_a_check_beside_the_verdict_may_go_below_the_lowest_rate():
    with pytest.raises(FmrUnsupportedError):
        ruling(20, policy=Policy(1e-3, among=100_000))
    assert ruling(9, policy=known_face(100_000)).threshold.score == pytest.approx(8, abs=0.01)
    assert ruling(9, policy=upgrade(0.5, None)).threshold.score == pytest.approx(5)


def test_a_copy_of_a_print_is_not_live_and_a_bystander_is():
    who = "aab"
    assert copies_of_prints([PRINT, LIVE, LIVE], lambda a, b: 1 if who[a] == who[b] else -1) == {1}
    assert copies_of_prints([LIVE, LIVE], lambda *_: 9) == set()
