"""The rule for `attention`, and the intervals, on simulated tries."""

import numpy as np

from gaussianface.people.doors.intervals import median_of, share_of
from gaussianface.people.doors.refusals import refusing_owners
from gaussianface.people.doors.tries import Try


def tries(*made, gap=20):
    """Each is a person, a reason and any warnings."""
    return [
        Try(gap * n, "key", "verify" if uid else "identify", uid, why, why, more, 1, None, None)
        for n, (uid, why, *more) in enumerate(made)
    ]


def owners(count, reason="match", *warnings):
    return [(f"owner-{number}", reason, *warnings) for number in range(count)]


def test_one_person_cannot_raise_it_however_they_are_refused():
    for refusal in (("no_match", "dark"), ("timed_out",), ("scene_hidden",), ("uncertain",)):
        assert not refusing_owners(tries(*owners(3), *[("target", *refusal)] * 40, gap=700))
    for reason in ("no_match", "uncertain", "not_live", "scene_hidden", "not_found"):
        assert not refusing_owners(tries(*[(None, reason)] * 40))
    assert not refusing_owners(tries(*owners(20, "no_match", "turned_away", "blurred")))
    dim = owners(8, "match", "dark") + owners(8, "no_match", "dark")
    assert not refusing_owners(tries(*dim))


def test_refusals_that_go_on_all_day_are_not_one_strangers():
    assert not refusing_owners(tries(*owners(20, "no_match")))
    assert refusing_owners(tries(*owners(20, "no_match"), gap=300)).cause == "no_match"


def test_second_tries_hide_nothing_and_a_mended_door_recovers():
    bad = [(f"tall-{n}", *outcome) for n in range(5) for outcome in (("uncertain",), ("match",))]
    assert refusing_owners(tries(*owners(10), *bad)) == ("uncertain", 5, 15)
    assert not refusing_owners(tries(*owners(30, "no_match", "dark"), *owners(27)))


def test_the_intervals_cover_the_truth_though_people_differ_and_come_again():
    rng, shares, medians = np.random.default_rng(0), [], []
    for _ in range(400):
        passes = rng.binomial(15, rng.beta(4, 1, 25))
        share = share_of((person, int(count), 15) for person, count in enumerate(passes))
        shares.append(share.low <= 0.8 <= share.high)
        seconds = median_of(rng.lognormal(0, 0.5, 25).tolist())
        medians.append(seconds.low <= 1 <= seconds.high)
    assert 0.92 <= np.mean(shares) <= 0.98
    assert 0.92 <= np.mean(medians) <= 0.995
