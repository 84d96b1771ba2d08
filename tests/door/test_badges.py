from types import SimpleNamespace

import pytest

from gaussianface.door import badges as module
from gaussianface.door.badges import Badges, Read, read_lines
from gaussianface.door.cards import Card


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    return clock


def read(badges, payload, **flags):
    badges.offer(payload, **flags)
    taken = badges.take(0)
    return taken and taken.badge


@pytest.mark.parametrize("payload", [b"1042", b"1042\r\n", b" 1042 ", b"\xef\xbb\xbf1042"])
def test_a_readers_padding_is_dropped(payload):
    assert read(Badges("a"), payload) == "1042"


@pytest.mark.parametrize("payload", [b"", b"\xff", b"..", b"../1042", b"10\n42", b"1" * 10**6])
def test_what_is_no_id_starts_nothing(payload):
    assert read(Badges("a"), payload) is None


def test_a_retained_read_is_ignored_and_a_late_one_is_marked(clock):
    badges = Badges("a")
    assert read(badges, b"1042", retained=True) is None
    badges.offer(b"1042")
    clock.now += 4
    assert badges.take(0).is_late


def test_a_badge_that_is_held_on_the_reader_counts_once(clock):
    badges = Badges("a")
    assert read(badges, b"1042") == "1042"
    badges.offer(b"1042")
    assert not badges.another_was_read
    badges.finish(rest_seconds=5)
    for _ in range(60):
        clock.now += 1
        assert read(badges, b"1042") is None
    clock.now += 6
    assert read(badges, b"1042") == "1042"


def test_other_badges_wait_for_their_events_and_each_counts_once():
    badges = Badges("a")
    read(badges, b"1")
    badges.offer(b"2")
    badges.offer(b"3")
    badges.offer(b"3")
    assert badges.another_was_read
    badges.finish(rest_seconds=5)
    assert (badges.take(0).badge, badges.take(0).badge, badges.take(0)) == ("2", "3", None)


def test_typed_lines_name_their_door_if_there_are_several(clock):
    doors = {"a": Badges("a"), "b": Badges("b")}
    read_lines([b"b Ann Lee\n", b"1042\n", b"\n"], doors)
    assert (doors["a"].take(0), doors["b"].take(0).badge) == (None, "Ann Lee")


def test_another_card_with_the_same_number_ends_the_first_ones_visit(clock):
    badges, planted, owners = Badges("a"), Card(b"\x01", 8), Card(b"\x02", 8)
    badges.add(Read("1042", 0, planted))
    badges.take(0)
    badges.add(Read("1042", 0, planted))
    assert not badges.another_was_read
    badges.add(Read("1042", 0, owners))
    assert badges.take(0).card == owners
