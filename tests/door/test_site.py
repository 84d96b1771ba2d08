"""From H.264 over RTSP to an event on MQTT, over TLS too, and to a card at an OSDP panel."""

import re

import pytest

from brokers import PASSWORDS
from cameras import PASSWORD
from doors import SLOW_MACHINE
from gaussianface.door.door import FAULTS
from gaussianface.door.events import Event
from osdp_devices import READER_KEY, bits_26, card
from photos import STRANGER
from servers import eventually
from sites import BADGE, CARD_NUMBERS, EVENT_SECRET, site_with

DOORS = {"lobby": {}, "side": {"osdp": True, "when_down": "badge"}, "hall": {"badge": False}}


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


def trail_of(site):
    return site.admin.get("/v1/audit").json()["entries"]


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
    eventually(lambda: site.card_readers["side"].lamp() == ("red", True))
    assert site.panels["side"].cards() == []


def test_nor_does_a_card_with_bad_parity(site):
    site.arrive("side")
    site.wait_for("side")
    before, bits = len(site.lock.events("side")), bits_26(CARD_NUMBERS[0])
    site.card_readers["side"].send(card(bits[:-1] + "10"[int(bits[-1])]))
    (event,) = eventually(lambda: site.lock.events("side")[before:])
    assert (event["reason"], event["badge"], site.panels["side"].cards()) == (
        "bad_parity",
        None,
        [],
    )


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
    assert site.panels["side"].cards() == []
    eventually(lambda: "scene_hidden" in [each["reason"] for each in trail_of(site)])
    (event,) = [e for e in site.lock.events("hall") if e["reason"] not in FAULTS]
    assert event["subject_id"] == (BADGE if event["open"] else None)


def start_turning_later(site, door):
    """Start a visit by the owner. Returns a function that lets them turn their head."""
    visitor = site.arrive(door)
    answer, visitor.wish = visitor.wish, lambda: "face_camera"

    def asked_to_turn():
        if not site.lock.last(door, "prompt"):
            site.start_visit(door)
        return (site.lock.last(door, "prompt") or "").startswith("turn")

    eventually(asked_to_turn)
    return lambda: setattr(visitor, "wish", answer)


def test_a_broker_that_is_killed_during_a_visit_opens_nothing_but_shuts_no_panel_out(site):
    before, panel = len(opens(site, "lobby")), site.panels["side"]
    panel.forget()
    turn_at_side = start_turning_later(site, "side")
    shown, turn_at_lobby = site.shown, start_turning_later(site, "lobby")
    site.daemons["broker"].kill()
    turn_at_lobby()
    turn_at_side()

    def ends(door):
        lines = site.doors.log_lines()
        return [e["reason"] for e in lines if "was dropped" in e["message"] and e["door"] == door]

    # The visit ended with the broker, and did not wait for answers to prompts that nobody saw.
    assert eventually(lambda: ends("lobby"))[-1] == "interrupted"
    reason = eventually(lambda: ends("side"))[-1]
    assert reason in {"match", *SLOW_MACHINE}
    assert panel.cards() == [shown] * (reason == "match")
    for door in ("lobby", "side"):
        site.lock.forget(door, "prompt", "status")
    site.daemons["broker"].start()
    site.wait_for("lobby")
    assert len(opens(site, "lobby")) == before
    assert site.visit("lobby")["open"]
    assert len(opens(site, "lobby")) == before + 1


@pytest.mark.parametrize("part", ["reader", "panel", "camera", "service"])
def test_a_cut_during_a_visit_passes_no_card_and_the_owners_next_passes_once(site, part):
    reader, panel = site.card_readers["side"], site.panels["side"]
    wire = {"reader": reader.wire, "panel": panel.wire}.get(part)
    panel.forget()
    turn = start_turning_later(site, "side")
    eventually(lambda: reader.lamp() == ("amber", True))
    if wire:
        wire.cut()
    else:
        site.daemons[part].kill()
    if wire is not reader.wire:  # An owner who has passed needs the reader no longer.
        turn()
    site.wait_for("side", f"{part}_down")
    turn()
    if wire:
        wire.mend()
    else:
        site.daemons[part].start()
    site.wait_for("side")
    assert panel.cards() == []
    assert site.visit("side")["open"]
    assert panel.cards() == [site.shown]
    eventually(lambda: reader.lamp() is None)


def test_no_secret_or_badge_is_logged_and_nothing_stays_on_disk(site):
    site.wait_for("lobby")
    log = site.doors.log.read_text()
    for secret in (PASSWORD.partition("#")[0], PASSWORDS["door"], site.key, BADGE, EVENT_SECRET):
        assert secret not in log
    assert not re.search(rf"\b({'|'.join(map(str, CARD_NUMBERS))})\b", log)
    assert READER_KEY.hex() not in log
    folder, ours = site.doors.log.parent, {"door.toml", "log", "output"}

    def others():
        return [file for file in folder.rglob("*") if file.is_file() and file.name not in ours]

    # An empty file marks that the service has accepted the key, which `when_down` needs.
    eventually(lambda: all(file.name.startswith("accepted-") for file in others()))
    assert [file.stat().st_size for file in others()] in ([], [0])
