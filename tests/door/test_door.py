"""What a door publishes: an event for each badge, in time, and signed."""

import hashlib
import json
import time
from types import SimpleNamespace

import pytest

from gaussianface.client import ServiceError
from gaussianface.door import badges as badges_module
from gaussianface.door import door as module
from gaussianface.door.badges import Badges
from gaussianface.door.events import Event, StandardOutput
from gaussianface.door.settings import DoorSettings


def run_door(whoami, capfd):
    """`whoami` gets the door, and must stop it. Returns the events."""
    camera = SimpleNamespace(
        next_frame=lambda timeout: None,
        start=list,
        close=list,
        ended=False,
        fault=None,
        problem=None,
    )
    client = SimpleNamespace(detect=list, whoami=lambda: whoami(door), close=list)
    settings = DoorSettings.model_validate({"camera": 0})
    (door := module.Door("a", settings, client, camera, Badges("a"), StandardOutput())).run()
    return [*map(Event.model_validate_json, capfd.readouterr().out.splitlines())]


@pytest.mark.parametrize(("age", "reason"), [(-60, "match"), (4, "too_late")])
def test_an_open_whose_last_frame_is_old_becomes_a_refusal(monkeypatch, capfd, age, reason):
    def whoami(door):
        door.badges.offer(b"1042")
        door.stop()
        return SimpleNamespace(max_fmr=None)

    visit = SimpleNamespace(
        run=lambda name, _: Event(open=True, subject_id="1042", reason="match", door=name),
        last_taken=time.monotonic() - age,
        tries=SimpleNamespace(cancel=list),
        service_fault=None,
    )
    monkeypatch.setattr(module, "Visit", lambda *_: visit)
    (event,) = run_door(whoami, capfd)
    assert (event.open, event.reason) == (reason == "match", reason)


def test_each_badge_that_is_read_while_the_service_hangs_gets_an_event(monkeypatch, capfd):
    def whoami(door):
        for badge in (b"1", b"2", b"3"):
            door.badges.offer(badge)
        monkeypatch.setattr(
            badges_module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 5)
        )
        door.stop()
        raise ServiceError("unreachable", "No reply.")

    events = run_door(whoami, capfd)
    assert [(e.badge, e.open, e.reason) for e in events] == [
        (b, False, "service_down") for b in "123"
    ]


def test_a_lock_that_follows_the_manual_accepts_only_an_event_that_the_door_signed():
    secret = "0123456789abcdef" * 2

    def sha256(text):
        return hashlib.sha256(text.encode()).hexdigest()

    def accepted(event, **changes):
        e = json.loads(event.model_dump_json()) | changes
        lines = ["open", "lobby", e["id"], e["time"], e["subject_id"] or "", e["badge"] or ""]
        return e["signature"] == sha256(secret + sha256(secret + "\n".join(lines)))

    event = Event(open=True, reason="match", door="lobby", subject_id="Zoë", badge="1042")
    assert accepted(event.signed(secret))
    assert accepted(event.model_copy(update={"badge": None}).signed(secret))
    assert not accepted(event)
    assert not accepted(event.signed("another"))
    assert not accepted(event.model_copy(update={"open": False}).signed(secret), open=True)
    assert not accepted(event.model_copy(update={"door": "side"}).signed(secret), door="lobby")
    assert not accepted(event.signed(secret), time="2040-01-01T00:00:00Z")
