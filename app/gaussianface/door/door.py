"""One door's loop: watch its camera and the service, run each visit, and publish the event."""

import logging
import math
import threading
import time

from gaussianface.client import Client, ServiceError
from gaussianface.door.badges import Badges, Read
from gaussianface.door.camera.camera import Camera
from gaussianface.door.doorway import Doorway
from gaussianface.door.events import LATE_SECONDS, Advice, Event, Publisher
from gaussianface.door.people import Person
from gaussianface.door.settings import DoorSettings
from gaussianface.door.tries import Tries, fault_of
from gaussianface.door.visit import Visit

SERVICE_SECONDS = 5  # To wait for a reply.
ASK_SECONDS, ASK_AGAIN_SECONDS = 5, 1  # Between checks of a service that is up, and one that isn't.
# A badge counts again once it has gone unread for this long, so one that is held counts once.
REST_AFTER_OPEN, REST_AFTER_REFUSAL = 5, 1.5
# After these, whoever is still there may try again without leaving.
FAULTS = {"camera_down", "camera_frozen", "service_down", "bad_reply", "too_late"}
PAUSE_WHILE_DOWN, LONGEST_PAUSE = 0.5, 30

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
        self.is_ready = threading.Event()
        """Set once it could judge a visit."""
        self._knows_the_room = False
        self._settings, self._client, self._publisher = settings, client, publisher
        self._doorway = Doorway(client.detect, settings)
        self._rate = settings.rate(None)
        self._stopping = threading.Event()
        self._status: str | None = None
        self._camera_problem: str | None = None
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
        try:
            self._watch()
        except ServiceError as error:
            self._note_service(fault_of(error) or "bad_reply")
        pause = self._doorway.pause if self._status == "online" else PAUSE_WHILE_DOWN
        if not self._settings.badge:
            self._stopping.wait(pause)
        elif read := self.badges.take(pause):
            self._answer_badge(read)
            while self.badges.another_was_read and (read := self.badges.take(0)):
                self._answer_badge(read)

    def _watch(self) -> None:
        if time.monotonic() >= self._ask_at:
            self._rate = self._settings.rate(self._client.whoami().max_fmr)
            self._note_service(None)
        ready = not self._service_fault and self._publisher.connected
        frame = self.camera.next_frame(timeout=1) if ready else None
        if not self.camera.ended:
            self._set_status(self._service_fault or self.camera.fault or "online")
        if (problem := self.camera.problem) and problem != self._camera_problem:
            log.warning("%s", problem, extra={"fields": {"door": self.name}})
        self._camera_problem = problem
        person = self._doorway.watch(frame) if frame else None
        if self._doorway.room.known and not self._knows_the_room:
            self._knows_the_room = True
            self._log("The door has seen the room empty.")
        if frame and (self._knows_the_room or not self._settings.checks_scene):
            self.is_ready.set()
        if person:
            self._serve_without_badge(person)

    def _answer_badge(self, read: Read) -> None:
        """Every read gets an event, even if the door was held up for too long to judge it."""
        rest = 0.0
        try:
            if read.is_late or self.badges.another_was_read:
                reason = self._service_fault or ("too_late" if read.is_late else "interrupted")
                event = Event(
                    reason=reason, door=self.name, subject_id=read.badge, badge=read.badge
                )
                self._publish(event, time.monotonic())
            elif (event := self._run(self._visit(read.badge))).reason not in FAULTS:
                rest = REST_AFTER_OPEN if event.open else REST_AFTER_REFUSAL
        finally:
            self.badges.finish(rest)

    def _serve_without_badge(self, person: Person) -> None:
        if self._run(visit := self._visit(None, person)).reason in FAULTS:
            self._stopping.wait(min(2**self._faults_in_a_row, LONGEST_PAUSE))
            self._faults_in_a_row += 1
        else:
            (visit.person or person).served = True
            self._faults_in_a_row = 0

    def _visit(self, badge: str | None, person: Person | None = None) -> Visit:
        def interrupted() -> bool:
            # Without the broker nobody sees the prompts, and the visit would hold up the next.
            cut_off = not self._publisher.connected
            return self._stopping.is_set() or self.badges.another_was_read or cut_off

        tries = Tries(self._client, badge, self._rate)
        return Visit(
            self._settings, tries, self.camera, self._doorway, self._tell, interrupted, person
        )

    def _run(self, visit: Visit) -> Event:
        """Returns the visit's event, which says `too_late` if it was not delivered."""
        event = visit.run(self.name, time.monotonic())
        event = self._publish(event, visit.last_taken if event.open else time.monotonic())
        self._tell("prompt", "")
        self._tell("hint", "")
        visit.tries.cancel()  # Only now, so that a service which hangs cannot hold up the event.
        if visit.service_fault:
            self._note_service(visit.service_fault)
        return event

    def _publish(self, event: Event, earned: float) -> Event:
        """`earned` is when the frame that decided it was taken."""
        too_late = event.model_copy(
            update={
                "open": False,
                "reason": "too_late",
                "subject_id": event.badge and event.subject_id,
            }
        )
        if time.monotonic() > earned + LATE_SECONDS:
            event, earned = too_late, time.monotonic()
        if secret := self._settings.event_secret:
            event = event.signed(secret.get_secret_value())
        if not self._publisher.event(event, earned + LATE_SECONDS):
            log.warning(
                "An event was dropped, since the broker did not answer.",
                extra={"fields": {"door": self.name, "reason": event.reason}},
            )
            return too_late
        fields = {"open": event.open, "reason": event.reason, "warnings": event.warnings}
        if event.open:
            fields["seconds_since_frame"] = round(time.monotonic() - earned, 3)
        self._log("A visit ended.", event_id=event.id, **fields)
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
        if status != self._status:
            self._status = status
            self._publisher.status(status)
            self._log(f"Status: {status}")

    def _log(self, message: str, **fields: object) -> None:
        log.info("%s", message, extra={"fields": {"door": self.name, **fields}})
