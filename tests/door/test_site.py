"""From H.264 over RTSP to an event on MQTT, over TLS too, with every part real."""

import pytest

from brokers import PASSWORDS
from cameras import PASSWORD
from gaussianface.door.door import FAULTS
from gaussianface.door.events import Event
from photos import STRANGER
from servers import eventually
from sites import BADGE, EVENT_SECRET, site_with

DOORS = {"lobby": {}, "side": {}, "hall": {"badge": False}}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with site_with(tmp_path_factory.mktemp("site"), DOORS) as site:
        yield site


@pytest.fixture
def site(running):
    yield running
    for door in DOORS:
        running.leave(door)


def opens(site, door):
    return [event for event in site.lock.events(door) if event["open"]]


def test_the_owner_opens_the_door_and_is_prompted(site):
    site.arrive("lobby")
    event = site.visit("lobby")
    assert (event["open"], event["subject_id"], event["door"]) == (True, BADGE, "lobby")
    assert Event(**event).signed(EVENT_SECRET).signature == event["signature"]
    assert {"face_camera", "turn_left"} <= {*site.lock.texts("lobby", "prompt")}
    eventually(lambda: site.lock.last("lobby", "prompt") == "")


def test_a_stranger_with_the_owners_badge_does_not(site):
    site.arrive("side", STRANGER)
    event = site.visit("side")
    assert (event["open"], event["reason"], event["subject_id"]) == (False, "no_match", BADGE)


def test_a_video_and_a_retained_badge_open_nothing_while_a_lingerer_makes_one_event(site):
    site.wait_for("lobby")
    before = site.lock.events("lobby")
    site.arrive("lobby")
    site.reader.badge("lobby", BADGE, retain=True)
    site.arrive("hall")
    site.arrive("side", on_a_tablet=True).wish = lambda: "sweep"
    eventually(lambda: [e for e in site.lock.events("hall") if e["reason"] not in FAULTS])
    assert site.visit("side")["reason"] == "scene_hidden"
    assert (opens(site, "side"), site.lock.events("lobby")) == ([], before)
    (event,) = [e for e in site.lock.events("hall") if e["reason"] not in FAULTS]
    assert event["subject_id"] == (BADGE if event["open"] else None)


@pytest.mark.parametrize("part", ["camera", "broker", "service"])
def test_a_part_that_is_killed_during_a_visit_opens_nothing_and_the_next_visit_works(site, part):
    visitor, before = site.arrive("lobby"), len(opens(site, "lobby"))
    answer, visitor.wish = visitor.wish, lambda: "face_camera"

    def asked_to_turn():
        if not site.lock.last("lobby", "prompt"):
            site.start_visit("lobby")
        return (site.lock.last("lobby", "prompt") or "").startswith("turn")

    eventually(asked_to_turn)
    dropped = site.doors.log.read_text().count("was dropped")
    site.daemons[part].kill()
    visitor.wish = lambda: "sweep"
    if part == "broker":
        eventually(lambda: site.doors.log.read_text().count("was dropped") > dropped)
        # The visit ended with the broker, and did not wait for answers to prompts that nobody saw.
        lost = [line for line in site.doors.log_lines() if "was dropped" in line["message"]]
        assert lost[-1]["reason"] == "interrupted"
        site.lock.forget("lobby", "prompt", "status")
    else:
        site.wait_for("lobby", f"{part}_down")
    visitor.wish = answer
    site.daemons[part].start()
    site.wait_for("lobby")
    assert len(opens(site, "lobby")) == before
    assert site.visit("lobby")["open"]
    assert len(opens(site, "lobby")) == before + 1


def test_no_secret_or_badge_is_logged_and_nothing_is_written(site):
    site.wait_for("lobby")
    log = site.doors.log.read_text()
    for secret in (PASSWORD.partition("#")[0], PASSWORDS["door"], site.key, BADGE, EVENT_SECRET):
        assert secret not in log
    assert {file.name for file in site.doors.log.parent.iterdir()} == {"door.toml", "log", "output"}
