from collections import Counter

import pytest

from gaussianface.errors import BusyError
from gaussianface.workers.fair_queue import FairQueue


def filled(capacity, keys):
    queue = FairQueue(capacity)
    for number, key in enumerate(keys):
        assert queue.add(key, number) is None
    return queue


def serve(queue, count, seconds):
    """One worker takes `count` jobs, and each key sends another as soon as it has a reply."""
    served = []
    for _ in range(count):
        key, item = queue.take()
        queue.finish(key, seconds[key])
        queue.add(key, item)
        served.append(key)
    return served


def test_keys_share_time_and_not_the_number_of_jobs():
    served = Counter(serve(filled(9, "ssssssqq"), 110, {"s": 10, "q": 1}))
    assert served == {"s": 10, "q": 100}


def test_a_key_saves_up_no_credit_while_it_is_quiet():
    queue = filled(9, "aaa")
    serve(queue, 100, {"a": 1})
    for _ in range(3):
        queue.add("b", None)
    assert Counter(serve(queue, 10, {"a": 1, "b": 1})) == {"a": 5, "b": 5}


def test_keys_that_send_one_job_at_a_time_do_not_starve_a_backlog():
    served = Counter(serve(filled(9, "aaaaxy"), 30, dict.fromkeys("axy", 1)))
    assert served == dict.fromkeys("axy", 10)


def test_several_workers_are_spread_over_the_keys():
    queue = filled(9, "aaaabb")
    assert [queue.take() for _ in range(4)] == [("a", 0), ("b", 4), ("a", 1), ("b", 5)]


def test_a_full_queue_drops_the_floods_newest_jobs_until_shares_are_even():
    queue = filled(5, "aaaaa")
    assert [queue.add("b", None) for _ in range(2)] == [4, 3]
    for key in "ab":
        with pytest.raises(BusyError):
            queue.add(key, None)
    assert queue.add("c", None) == 2
    assert queue.accepted == 5


def test_a_running_job_is_never_displaced():
    queue = filled(2, "aa")
    queue.take(), queue.take()
    with pytest.raises(BusyError):
        queue.require_room("b")
