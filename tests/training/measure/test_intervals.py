import numpy as np
import pytest
from scipy.stats import binomtest, norm

from gaussianface.training.measure.intervals import false_match_intervals, miss_interval


def impostor_people(count, photos):
    people = np.repeat(np.arange(count), photos)
    pairs = people[np.column_stack(np.triu_indices(len(people), 1))]
    return pairs[pairs[:, 0] != pairs[:, 1]]


@pytest.mark.parametrize(("misses", "count"), [(0, 102), (1, 102), (30, 102), (5, 5), (0, 1)])
def test_with_one_pair_a_person_it_is_the_exact_binomial_interval(misses, count):
    exact = binomtest(misses, count).proportion_ci()
    found = miss_interval(np.arange(count), np.arange(count) < misses)
    assert found == pytest.approx(exact, rel=0.12, abs=2e-4)


def test_more_photos_of_the_same_people_do_not_narrow_an_interval():
    few, many = (
        miss_interval(np.repeat(np.arange(10), n), np.zeros(10 * n, bool)) for n in (1, 45)
    )
    assert few == many
    few, many = (
        false_match_intervals(pairs, [np.zeros(len(pairs), bool)])[0]
        for pairs in (impostor_people(20, 1), impostor_people(20, 5))
    )
    assert few == pytest.approx(many)
    assert few[0] == 0
    assert few[1] >= binomtest(0, 190).proportion_ci().high


@pytest.mark.parametrize("matched", [False, True])
def test_two_people_say_almost_nothing(matched):
    pairs = impostor_people(2, 3)
    ((low, high),) = false_match_intervals(pairs, [np.full(len(pairs), matched)])
    assert low <= matched <= high
    assert high - low > 0.9


@pytest.mark.parametrize("rate", [0.002, 0.05])
def test_intervals_cover_the_true_rates_when_some_people_err_more(rate):
    rng, threshold = np.random.default_rng(0), norm.isf(rate)
    genuine, impostor = np.repeat(np.arange(25), 6), impostor_people(25, 3)
    intervals = []
    for _ in range(150):  # Both kinds of score are standard normal, in part through the person.
        own, alike = rng.normal(size=25), rng.normal(size=(25, 25))
        missed = 0.8 * own[genuine] + 0.6 * rng.normal(size=len(genuine)) > threshold
        scores = 0.3 * own[impostor].sum(1) + 0.6 * alike[*impostor.T]
        scores += np.sqrt(0.46) * rng.normal(size=len(impostor))
        (false_matches,) = false_match_intervals(impostor, [scores > threshold])
        intervals.append([miss_interval(genuine, missed), false_matches])
    low, high = np.moveaxis(intervals, -1, 0)
    assert np.mean((low <= rate) & (rate <= high), axis=0).min() >= 0.95
    assert np.median(high, axis=0).max() < 0.3


def test_a_large_set_gives_a_narrow_interval():
    pairs = impostor_people(600, 1)
    matched = np.random.default_rng(0).random(len(pairs)) < 0.01
    ((low, high),) = false_match_intervals(pairs, [matched])
    assert 0.008 < low < 0.01 < high < 0.012
