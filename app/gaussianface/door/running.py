"""Run every door of a site, each on its own thread."""

import logging
import signal
import sys
import threading

from gaussianface.door.badges import Badges, read_lines
from gaussianface.door.camera.camera import Camera
from gaussianface.door.camera.capture import set_up_opencv
from gaussianface.door.door import Door, client_for
from gaussianface.door.events import StandardOutput
from gaussianface.door.mqtt import MqttPublisher
from gaussianface.door.outputs import Outputs
from gaussianface.door.settings import SiteSettings
from gaussianface.door.spool import Spool
from gaussianface.door.tablet import TabletRelay
from gaussianface.errors import SettingsError

START_SECONDS = 10

log = logging.getLogger(__name__)


def run_doors(site: SiteSettings) -> None:
    """Returns on SIGINT or SIGTERM, or when every camera is a file that has ended."""
    set_up_opencv()
    every = [_door(site, name) for name in site.doors]
    doors = [each for each in every if isinstance(each, Door)]

    def stop(*_: object) -> None:
        for door in every:
            door.stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    with_badges = [door for door in doors if site.doors[door.name].badges_come_as_text]
    if with_badges and not site.mqtt and sys.stdin:
        log.info("No broker is set. Type each badge on a line of its own.")
        threading.Thread(target=_read_typed_badges, args=(with_badges,), daemon=True).start()
    threads = [threading.Thread(target=door.run, name=door.name) for door in every]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for door in doors:
        if door.camera.is_file and door.camera.problem:
            raise SettingsError("This file is not a video.", f"doors.{door.name}.camera")


def _door(site: SiteSettings, name: str) -> Door | TabletRelay:
    settings, badges = site.doors[name], Badges(name)
    publisher = (
        MqttPublisher(site, name, badges if settings.badges_come_as_text else None)
        if site.mqtt
        else StandardOutput()
    )
    spool, bridge = Spool(site.state_dir / name, site.service), None
    if settings.when_down == "badge" and not spool.is_writable():
        raise SettingsError("Name a folder that can be written, for `when_down`.", "state_dir")
    if settings.osdp:
        from gaussianface.door.osdp.bridge import Bridge  # It needs the extra.

        bridge = Bridge(name, settings.osdp, badges)
    outputs = Outputs(name, settings, publisher, bridge)
    client = client_for(site.service, settings)
    if settings.tablet:
        return TabletRelay(name, settings, client, outputs, spool)
    return Door(name, settings, client, Camera(settings), badges, outputs, spool)


def _read_typed_badges(doors: list[Door]) -> None:
    """A badge that is piped in at the start waits for the doors to come up."""
    for door in doors:
        door.is_ready.wait(START_SECONDS)
    # Unbuffered, since Python cannot exit while a thread holds a buffer's lock.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as lines:
        read_lines(lines, {door.name: door.badges for door in doors})
