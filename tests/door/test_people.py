"""A door without badges gives each person one visit."""

import pytest

from calls import enrol
from doors import BEHIND, LEFT, MIDDLE, RIGHT, ROOM, person, sweeping
from photos import STRANGER, TWO, orl_people

PHOTOS_ALONE = {"badge": False, "liveness": "off", "allow_photos_and_videos": True}


@pytest.fixture(scope="module")
def colleague(service):
    photos = orl_people(4)["s2"]
    enrol(service, "colleague", photos[0]).raise_for_status()
    yield photos[0]
    service.delete("/v1/subjects/colleague")


def who(events):
    return [event.subject_id if event.open else event.reason for event in events]


def test_somebody_who_lingers_makes_one_visit_until_they_have_been_away(stage):
    def scene(now):
        place = MIDDLE if now < 6 else RIGHT
        return ROOM if 4 < now < 6 or 9 < now < 13 else person(place=place.swaying(now))

    door = stage(scene, **PHOTOS_ALONE)
    assert who(door.watch(until=13)) == ["1042"]
    assert who(door.watch(until=15)) == ["1042"]


@pytest.mark.parametrize("gap", [0, 2])
def test_the_next_in_a_queue_gets_a_visit_in_the_same_place(stage, colleague, gap):
    def scene(now):
        return ROOM if 3 < now < 3 + gap else person(TWO if now <= 3 else colleague)

    assert who(stage(scene, **PHOTOS_ALONE).watch(until=8)) == ["1042", "colleague"]


def test_two_abreast_get_one_event_each(stage, colleague):
    def scene(now):
        return person(TWO, sweeping(now), LEFT, person(colleague, sweeping(now - 0.7), RIGHT))

    assert sorted(who(stage(scene, badge=False).watch(until=10))) == ["1042", "colleague"]


def test_somebody_who_only_looks_on_gives_way_and_is_not_used_up(stage):
    def scene(now):
        onlooker = person(STRANGER, 0, RIGHT._replace(unit=42).swaying(now, 2))
        return person(TWO, sweeping(now - 1), LEFT, onlooker)

    door = stage(scene, badge=False)
    assert who(door.watch(until=2)) == ["1042"]
    assert [each.served for each in door.doorway.people.in_view] == [False, True]


def test_a_poster_a_distant_face_and_a_passer_by_start_nothing(stage):
    poster = person(STRANGER, 0, LEFT)

    def scene(now):
        place = BEHIND._replace(unit=14) if now < 2 else MIDDLE._replace(x=250 * (now - 2))
        return person(place=place, behind=poster)

    assert stage(scene, poster, **PHOTOS_ALONE).watch(until=5) == []


def test_an_empty_doorway_is_not_sent_to_the_service(stage, service):
    door = stage(lambda _: ROOM, badge=False)
    before = len(service.log_lines())
    door.watch(until=25)
    assert len(service.log_lines()) - before <= 1  # The last request may be logged late.
