from collections import Counter

import pytest

from gaussianface.errors import BusyError
from gaussianface.workers.fair_queue import MOST_RESERVED, FairQueue, ReservedShare, Share


def share(key):
    """Keys in capitals are in a second collection."""
    return Share("other" if key.isupper() else "default", key)


def filled(capacity, keys):
    queue = FairQueue(capacity)
    for number, key in enumerate(keys):
        assert queue.add(share(key), number) is None
    return queue


def serve(queue, count, seconds):
    """One worker takes `count` jobs, and each key sends another as soon as it has a reply."""
    served = []
    for _ in range(count):
        taken, item = queue.take()
        queue.finish(taken, seconds[taken.key])
        queue.add(taken, item)
        served.append(taken.key)
    return served


def test_keys_share_time_and_not_the_number_of_jobs():
    served = Counter(serve(filled(9, "ssssssqq"), 110, {"s": 10, "q": 1}))
    assert served == {"s": 10, "q": 100}


def test_a_key_saves_up_no_credit_while_it_is_quiet():
    queue = filled(9, "aaa")
    serve(queue, 100, {"a": 1})
    for _ in range(3):
        queue.add(share("b"), None)
    assert Counter(serve(queue, 10, {"a": 1, "b": 1})) == {"a": 5, "b": 5}


def test_keys_that_send_one_job_at_a_time_do_not_starve_a_backlog():
    served = Counter(serve(filled(9, "aaaaxy"), 30, dict.fromkeys("axy", 1)))
    assert served == dict.fromkeys("axy", 10)


def test_several_workers_are_spread_over_the_keys():
    queue = filled(9, "aaaabb")
    assert [queue.take()[1] for _ in range(4)] == [0, 4, 1, 5]


def test_a_full_queue_drops_the_floods_newest_jobs_until_shares_are_even():
    queue = filled(5, "aaaaa")
    assert [queue.add(share("b"), None) for _ in range(2)] == [4, 3]
    for key in "ab":
        with pytest.raises(BusyError):
            queue.add(share(key), None)
    assert queue.add(share("c"), None) == 2
    assert queue.accepted == 5


def test_a_running_job_is_never_displaced():
    queue = filled(2, "aa")
    queue.take(), queue.take()
    with pytest.raises(BusyError):
        queue.require_room(share("b"))


def test_a_collection_gains_no_time_by_having_more_keys():
    served = Counter(serve(filled(9, "ABCDEab"), 100, dict.fromkeys("ABCDEab", 1)))
    assert served == dict.fromkeys("ABCDE", 10) | dict.fromkeys("ab", 25)


def test_a_collection_gains_no_places_by_having_more_keys():
    queue = filled(6, "ABCDEE")
    assert [queue.add(share("a"), None) for _ in range(3)] == [5, 0, 1]
    for key in "aFG":
        with pytest.raises(BusyError):
            queue.add(share(key), None)
    assert (queue.accepted, queue.waiting) == (6, 6)


def test_a_new_key_takes_its_place_from_its_own_collection():
    queue = filled(6, "aaaAAA")
    assert queue.add(share("B"), None) == 5


def test_reserved_jobs_enter_a_full_queue_take_no_place_and_are_never_displaced():
    queue, running = filled(2, "aa"), ReservedShare("default", "challenge")
    assert [queue.add(running, "frame") for _ in range(MOST_RESERVED)] == [None] * MOST_RESERVED
    with pytest.raises(BusyError):
        queue.add(running, "frame")
    assert queue.add(share("B"), 2) == 1
    with pytest.raises(BusyError):
        queue.add(share("C"), 3)
    served = []
    while taken := queue.take():
        queue.finish(taken[0], 1)
        served.append(taken[1])
    assert Counter(served) == {"frame": MOST_RESERVED, 0: 1, 2: 1}


def test_each_running_challenge_gets_as_much_time_as_the_key_that_floods_the_queue():
    queue = filled(9, "a" * 9)
    for name in "xyz":
        queue.add(ReservedShare("default", name), name)
    assert set(Counter(serve(queue, 40, dict.fromkeys("axyz", 1))).values()) == {10}
