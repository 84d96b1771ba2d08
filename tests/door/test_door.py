"""What a door does with a visit's result."""

import time
from types import SimpleNamespace

import pytest

from gaussianface.door import door as module
from gaussianface.door.badges import Badges
from gaussianface.door.events import Event, StandardOutput
from gaussianface.door.frames import Frame
from gaussianface.door.settings import DoorSettings


@pytest.mark.parametrize(("age", "reason"), [(-60, "match"), (4, "too_late")])
def test_an_open_whose_last_frame_is_old_becomes_a_refusal(monkeypatch, capfd, age, reason):
    def run(name):
        door.stop()
        return Event(open=True, subject_id="1042", reason="match", door=name)

    def next_frame(timeout):
        badges.offer(b"1042")
        return Frame(None, time.monotonic(), 1, False)

    visit = SimpleNamespace(
        run=run, last_frame_time=time.monotonic() - age, badge="1042", service_fault=None
    )
    monkeypatch.setattr(module, "Visit", lambda *_: visit)
    camera = SimpleNamespace(next_frame=next_frame, start=list, close=list, ended=False, fault=None)
    client, badges = SimpleNamespace(detect=list, whoami=list, close=list), Badges("a")
    settings = DoorSettings.model_validate({"camera": 0})
    (door := module.Door("a", settings, client, camera, badges, StandardOutput())).run()
    event = Event.model_validate_json(capfd.readouterr().out)
    assert (event.open, event.reason) == (reason == "match", reason)
