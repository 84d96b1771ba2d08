"""The command opens a tablet's lock with the same signed event as for a camera."""

import signal
import time

import pytest

from brokers import PASSWORDS, listening, mosquitto
from calls import make_key, path_of, put
from doors import running_doors, write_settings
from gaussianface.door.events import Event
from gaussianface.door.settings import read_site
from gaussianface.errors import SettingsError
from gaussianface.results.doors import LATE_SECONDS
from servers import bearer, eventually
from sites import EVENT_SECRET


def test_a_pass_opens_once_and_never_late(service, tmp_path):
    put(service, "alone", badge_alone=True).raise_for_status()
    tablet, own = (make_key(service, "Porch", challenge_only=True).json()["key"] for _ in range(2))
    porch = {"tablet": True, "key": own, "event_secret": EVENT_SECRET}

    def present(badge):
        service.post("/v1/doors/badge", json={"badge": badge}, headers=bearer(tablet))

    def state():
        return next(d for d in service.get("/v1/doors").json()["doors"] if d["name"] == "Porch")

    with mosquitto(tmp_path / "broker") as broker, listening(broker) as lock:
        mqtt = {"mqtt": f"mqtt://door@localhost:{broker.port}", "mqtt_password": PASSWORDS["door"]}
        file = write_settings(tmp_path, {"porch": porch}, service=service.url, **mqtt)
        present("alone")  # Before the command has started.
        with running_doors(file) as doors:
            eventually(lambda: lock.last("porch", "status") == "online")
            present("alone")
            present("nobody")
            eventually(lambda: len(lock.events("porch")) == 2)
            doors.process.send_signal(signal.SIGSTOP)
            present("alone")
            time.sleep(LATE_SECONDS)
            doors.process.send_signal(signal.SIGCONT)
            eventually(lambda: "too_late" in state()["reasons"])
        events = [Event.model_validate(each) for each in lock.events("porch")]
    said = [(each.open, each.reason) for each in events]
    assert said[:2] == [(True, "badge_alone"), (False, "not_found")]
    assert said[2:] in ([], [(False, "too_late")])  # The pause may have cost it the broker too.
    assert (events[0].subject_id, events[0].signed(EVENT_SECRET)) == ("alone", events[0])
    assert "opens this tablet's lock" in state()["advice"]
    service.delete(path_of("alone")).raise_for_status()


def test_a_tablet_takes_no_cameras_settings(tmp_path):
    with pytest.raises(SettingsError, match="A tablet"):
        read_site(write_settings(tmp_path, {"porch": {"tablet": True, "camera": "0"}}))
