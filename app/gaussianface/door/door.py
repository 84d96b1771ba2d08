"""One door's loop: watch its camera and the service, run each visit, and publish the event."""

import logging
import math
import threading
import time

from gaussianface.client import Client, ServiceError
from gaussianface.door.badges import Badges
from gaussianface.door.camera import Camera
from gaussianface.door.events import LATE_SECONDS, Advice, Event, Publisher
from gaussianface.door.presence import Presence
from gaussianface.door.settings import DoorSettings
from gaussianface.door.visit import Visit, fault_of

SERVICE_SECONDS = 5  # To wait for a reply.
ASK_SECONDS, ASK_AGAIN_SECONDS = 5, 1  # Between checks of a service that is up, and one that isn't.
BADGE_LOOK_SECONDS = 2  # A door with badges looks only to see that its picture changes.
# A badge counts again once it has gone unread for this long, so one that is held counts once.
REST_AFTER_OPEN, REST_AFTER_REFUSAL = 5, 1.5
# After these, whoever is still there may try again without leaving.
FAULTS = {"camera_down", "camera_frozen", "service_down", "bad_reply", "too_late"}
LONGEST_PAUSE = 30

log = logging.getLogger(__name__)


def client_for(service: str, settings: DoorSettings) -> Client:
    """It sends nothing twice. Somebody is waiting, and can try again."""
    key = settings.key.get_secret_value() if settings.key else None
    return Client(service, key, timeout=SERVICE_SECONDS, retries=0)


class Door:
    def __init__(
        self,
        name: str,
        settings: DoorSettings,
        client: Client,
        camera: Camera,
        badges: Badges,
        publisher: Publisher,
    ) -> None:
        self.name, self.camera, self.badges = name, camera, badges
        self.has_been_online = threading.Event()
        self._settings, self._client, self._publisher = settings, client, publisher
        self._presence = Presence(client.detect, settings.near)
        self._stopping = threading.Event()
        self._status: str | None = None
        self._told: dict[Advice, str] = {}
        self._service_fault: str | None = None
        self._ask_at = -math.inf
        self._faults_in_a_row = 0

    def run(self) -> None:
        """Returns after `stop`, or at the end of a file."""
        self.camera.start()
        self._publisher.start()
        try:
            while not (self._stopping.is_set() or self.camera.ended):
                try:
                    self._step()
                except ServiceError as error:
                    self._note_service(fault_of(error) or "bad_reply")
                except Exception:
                    log.exception("The door failed", extra={"fields": {"door": self.name}})
                    self._set_status("error")
                    self._stopping.wait(ASK_AGAIN_SECONDS)
        finally:
            self._publisher.close()
            self.camera.close()
            self._client.close()

    def stop(self) -> None:
        self._stopping.set()

    def _step(self) -> None:
        if time.monotonic() >= self._ask_at:
            self._client.whoami()
            self._note_service(None)
        ready = not self._service_fault and self._publisher.connected
        frame = self.camera.next_frame(timeout=1) if ready else None
        if not self.camera.ended:
            self._set_status(self._service_fault or self.camera.fault or "online")
        if self._settings.badge:
            if badge := self.badges.take(BADGE_LOOK_SECONDS if frame else 0.5):
                self._badge_visit(badge)
        elif frame and self._presence.has_arrived(frame):
            self._search_visit()
        else:
            self._stopping.wait(self._presence.pause)

    def _badge_visit(self, badge: str) -> None:
        rest = 0.0
        try:
            event = self._publish(self._visit(badge))
            if event.reason not in FAULTS:
                rest = REST_AFTER_OPEN if event.open else REST_AFTER_REFUSAL
        finally:
            self.badges.finish(rest)

    def _search_visit(self) -> None:
        event = self._publish(visit := self._visit(None))
        if event.reason in FAULTS:
            self._presence.visit_ended(None, time.monotonic())
            self._stopping.wait(min(2**self._faults_in_a_row, LONGEST_PAUSE))
            self._faults_in_a_row += 1
        else:
            self._presence.visit_ended(visit.face, time.monotonic())
            self._faults_in_a_row = 0

    def _visit(self, badge: str | None) -> Visit:
        def interrupted() -> bool:
            # Without the broker nobody sees the prompts, and the visit would hold up the next.
            cut_off = not self._publisher.connected
            return self._stopping.is_set() or self.badges.another_was_read or cut_off

        return Visit(self._settings, self._client, self.camera, badge, self._tell, interrupted)

    def _publish(self, visit: Visit) -> Event:
        """Run the visit. Returns its event, which says `too_late` if it was not delivered."""
        event = visit.run(self.name)
        deadline = (visit.last_frame_time if event.open else time.monotonic()) + LATE_SECONDS
        too_late = event.model_copy(
            update={"open": False, "reason": "too_late", "subject_id": visit.badge}
        )
        if time.monotonic() > deadline:
            event, deadline = too_late, time.monotonic() + LATE_SECONDS
        if self._publisher.event(event, deadline):
            fields = {"open": event.open, "reason": event.reason, "event_id": event.id}
            if event.open:
                fields["seconds_since_frame"] = round(time.monotonic() - visit.last_frame_time, 3)
            self._log("A visit ended.", **fields)
        else:
            log.warning(
                "An event was dropped, since the broker did not answer.",
                extra={"fields": {"door": self.name, "reason": event.reason}},
            )
            event = too_late
        self._tell("prompt", "")
        self._tell("hint", "")
        if visit.service_fault:
            self._note_service(visit.service_fault)
        return event

    def _tell(self, kind: Advice, code: str) -> None:
        if code != self._told.get(kind, ""):
            self._told[kind] = code
            self._publisher.tell(kind, code)
            if code:
                self._log(f"{kind.title()}: {code}")

    def _note_service(self, fault: str | None) -> None:
        self._service_fault = fault
        self._ask_at = time.monotonic() + (ASK_AGAIN_SECONDS if fault else ASK_SECONDS)
        if fault:
            self._set_status(fault)

    def _set_status(self, status: str) -> None:
        if status == "online" and self._publisher.connected:
            self.has_been_online.set()
        if status != self._status:
            self._status = status
            self._publisher.status(status)
            self._log(f"Status: {status}")

    def _log(self, message: str, **fields: object) -> None:
        log.info("%s", message, extra={"fields": {"door": self.name, **fields}})
