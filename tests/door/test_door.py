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
from gaussianface.door.outputs import Outputs
from gaussianface.door.settings import DoorSettings
from gaussianface.door.spool import Spool


def run_door(whoami, capfd, folder):
    """`whoami` gets the door, which stops once it has answered its badges. Returns the events."""

    badges = Badges("a")

    def take(timeout, take=badges.take):
        door.stop()
        return take(timeout)

    camera = SimpleNamespace(ended=False, fault=None, problem=None, start=list, close=list)
    camera.next_frame, badges.take = lambda timeout: None, take
    client = SimpleNamespace(detect=list, whoami=lambda: whoami(door), close=list)
    client.report_door = lambda *_, **__: None
    settings = DoorSettings.model_validate({"camera": 0})
    outputs = Outputs("a", settings, StandardOutput())
    door = module.Door("a", settings, client, camera, badges, outputs, Spool(folder))
    door.run()
    return [*map(Event.model_validate_json, capfd.readouterr().out.splitlines())]


@pytest.mark.parametrize(("age", "reason"), [(-60, "match"), (4, "too_late")])
def test_an_open_whose_last_frame_is_old_becomes_a_refusal(
    monkeypatch, capfd, tmp_path, age, reason
):
    def whoami(door):
        door.badges.offer(b"1042")
        return SimpleNamespace(max_fmr=None)

    visit = SimpleNamespace(
        run=lambda name, _: Event(open=True, subject_id="1042", reason="match", door=name),
        last_taken=time.monotonic() - age,
        tries=SimpleNamespace(cancel=list, challenge_id=None),
        **{"service_fault": None, "is_in_the_trail": True, "face_warnings": []},
    )
    monkeypatch.setattr(module, "Visit", lambda *_: visit)
    monkeypatch.setattr(Spool, "remove", lambda *_: None)
    (event,) = run_door(whoami, capfd, tmp_path)
    assert (event.open, event.reason) == (reason == "match", reason)
    # The trail has the match, and must hear that the door stayed shut all the same.
    assert [each.reason for each in Spool(tmp_path).oldest(9)] == [reason] * (not event.open)


def test_each_badge_that_is_read_while_the_service_hangs_gets_an_event(
    monkeypatch, capfd, tmp_path
):
    def whoami(door):
        for badge in (b"1", b"2", b"3"):
            door.badges.offer(badge)
        monkeypatch.setattr(
            badges_module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 5)
        )
        raise ServiceError("unreachable", "No reply.")

    events = run_door(whoami, capfd, tmp_path)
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
