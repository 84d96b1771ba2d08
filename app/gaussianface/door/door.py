"""One door's loop: watch its camera and the service, run each visit, and publish the event."""

import logging
import threading
import time
from collections.abc import Callable

from gaussianface.client import Client, ServiceError
from gaussianface.door.badges import Badges, Read
from gaussianface.door.camera.camera import Camera
from gaussianface.door.doorway import Doorway
from gaussianface.door.events import Event
from gaussianface.door.outputs import Outputs
from gaussianface.door.people import Person
from gaussianface.door.reports import ONLINE, Condition, Reports
from gaussianface.door.service_watch import ServiceWatch
from gaussianface.door.settings import DoorSettings
from gaussianface.door.spool import Spool
from gaussianface.door.tries import Tries, fault_of
from gaussianface.door.visit import Visit

SERVICE_SECONDS = 5  # To wait for a reply.
# A badge counts again once it has gone unread for this long, so one that is held counts once.
REST_AFTER_OPEN, REST_AFTER_REFUSAL = 5, 1.5
# After these, whoever is still there may try again without leaving.
FAULTS = {
    *("camera_down", "camera_frozen", "service_down", "bad_reply", "too_late"),
    *("broker_down", "reader_down", "panel_down"),
}
PAUSE_WHILE_DOWN, PAUSE_AFTER_ERROR, LONGEST_PAUSE = 0.5, 1, 30
CONTACT_SECONDS = 0.25  # Between looks at whether a check of the service or a report is due.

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
        outputs: Outputs,
        spool: Spool,
    ) -> None:
        self.name, self.camera, self.badges = name, camera, badges
        self.is_ready = threading.Event()
        """Set once it could judge a visit."""
        self._knows_the_room = False
        self._settings, self._outputs, self._spool = settings, outputs, spool
        self._client, self._service = client, ServiceWatch(settings, spool, client.whoami)
        self._reports = Reports(name, client, spool, self._condition)
        self._doorway = Doorway(client.detect, settings)
        self._stopping = threading.Event()
        self._camera_problem: str | None = None
        self._faults_in_a_row = 0

    def run(self) -> None:
        """Returns after `stop`, or at the end of a file."""
        self.camera.start()
        self._outputs.start()
        contact = threading.Thread(target=self._repeat, args=(self._keep_in_contact,))
        try:
            self._service.check_if_due()
            contact.start()
            self._repeat(self._step)
            self.stop()
            contact.join()
            if not self._service.fault:
                self._reports.send(Condition("offline"), self._service.rate)
        finally:
            self.stop()
            self._outputs.close()
            self.camera.close()
            self._client.close()

    def stop(self) -> None:
        self._stopping.set()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not (self._stopping.is_set() or self.camera.ended):
            try:
                step()
            except Exception:
                log.exception("The door failed", extra={"fields": {"door": self.name}})
                self._outputs.set_status("error")
                self._stopping.wait(PAUSE_AFTER_ERROR)

    def _keep_in_contact(self) -> None:
        """On a thread of its own, so that neither a visit nor a hung service holds up the other."""
        self._service.check_if_due()
        if self._service.fault not in ("service_down", "key_refused"):
            self._reports.send_if_due(self._service.rate)
        self._stopping.wait(CONTACT_SECONDS)

    def _condition(self) -> Condition:
        """The worst that is wrong."""
        outputs, bridge = self._outputs, self._outputs.bridge
        if bridge and (fault := bridge.fault):
            return Condition(fault, bridge.problem)
        if outputs.lacks_broker:
            return Condition("broker_down", outputs.publisher.problem)
        if camera_fault := self.camera.fault:
            return Condition(camera_fault, self.camera.problem)
        if outputs.status in ("bad_reply", "error"):
            return Condition(outputs.status)
        if bridge and bridge.tampered:
            return Condition("reader_tamper")
        if self._settings.checks_scene and not self._doorway.room.known:
            return Condition("room_unknown")
        if not outputs.publisher.connected:
            return Condition("events_dropped", outputs.publisher.problem)
        return Condition("record_failed", self._spool.problem) if self._spool.problem else ONLINE

    def _step(self) -> None:
        try:
            self._watch()
        except ServiceError as error:
            self._note_service(fault_of(error) or "bad_reply")
        pause = self._doorway.pause if self._outputs.status == "online" else PAUSE_WHILE_DOWN
        if not self._settings.badge:
            self._stopping.wait(pause)
        elif read := self.badges.take(pause):
            self._answer_badge(read)
            while self.badges.another_was_read and (read := self.badges.take(0)):
                self._answer_badge(read)

    def _watch(self) -> None:
        ready = not (self._service.fault or self._outputs.lacks_broker)
        frame = self.camera.next_frame(timeout=1) if ready else None
        if not self.camera.ended:
            fault = self._service.fault or self._outputs.line_fault or self.camera.fault
            self._outputs.set_status(fault or "online")
        if (problem := self.camera.problem) and problem != self._camera_problem:
            log.warning("%s", problem, extra={"fields": {"door": self.name}})
        self._camera_problem = problem
        person = self._doorway.watch(frame) if frame else None
        if self._doorway.room.known and not self._knows_the_room:
            self._knows_the_room = True
            log.info("The door has seen the room empty.", extra={"fields": {"door": self.name}})
        if frame and (self._knows_the_room or not self._settings.checks_scene):
            self.is_ready.set()
        if person:
            self._serve_without_badge(person)

    def _answer_badge(self, read: Read) -> None:
        """Every read gets an event, even if the door was held up for too long to judge it."""
        rest = 0.0
        try:
            if reason := self._why_not_to_start(read):
                self._end_unjudged(read, reason)
                return
            if self._settings.when_down == "badge" and self._service.confirms_outage():
                event = self._pass_in_outage(read)
            else:
                event = self._run(self._visit(read.badge), read)
            if event.open or event.reason not in FAULTS:
                rest = REST_AFTER_OPEN if event.open else REST_AFTER_REFUSAL
        finally:
            self.badges.finish(rest)
            if self._outputs.bridge:
                self._outputs.bridge.pass_on_keys()

    def _why_not_to_start(self, read: Read) -> str | None:
        if read.is_late or self.badges.another_was_read:
            missed = "too_late" if read.is_late else "interrupted"
            return read.refusal or self._service.fault or missed
        return read.refusal or self._outputs.line_fault

    def _event_for(self, read: Read, reason: str) -> Event:
        badge = read.badge or None
        return Event(reason=reason, door=self.name, subject_id=badge, badge=badge)

    def _end_unjudged(self, read: Read, reason: str) -> Event:
        event = self._outputs.publish(self._event_for(read, reason), read.time)
        self._spool.add(event.as_visit())
        return event

    def _pass_in_outage(self, read: Read) -> Event:
        """The record is on disk first, so that no card passes which the trail will not hear of."""
        event = self._event_for(read, "service_down").model_copy(update={"open": True})
        if not self._spool.write(event.as_visit()):
            return self._end_unjudged(read, "service_down")
        try:
            event = self._outputs.publish(event, read.time, read.card)
        finally:
            self._spool.add(event.as_visit())
        return event

    def _serve_without_badge(self, person: Person) -> None:
        event = self._run(visit := self._visit(None, person))
        if event.reason in FAULTS or self._outputs.lacks_broker:
            self._stopping.wait(min(2**self._faults_in_a_row, LONGEST_PAUSE))
            self._faults_in_a_row += 1
        else:
            (visit.person or person).served = True
            self._faults_in_a_row = 0

    def _visit(self, badge: str | None, person: Person | None = None) -> Visit:
        def interrupted() -> bool:
            # Cut off, the visit could open nothing, and would hold up the next.
            cut_off = self._outputs.lacks_broker or self._outputs.line_fault is not None
            return self._stopping.is_set() or self.badges.another_was_read or cut_off

        tries, tell = Tries(self._client, badge, self._service.rate), self._outputs.tell
        return Visit(self._settings, tries, self.camera, self._doorway, tell, interrupted, person)

    def _run(self, visit: Visit, read: Read | None = None) -> Event:
        """Returns the visit's event as it turned out."""
        began = time.monotonic()
        judged = event = visit.run(self.name, began)
        if event.reason == "interrupted" and (fault := self._outputs.line_fault):
            event = event.refused(fault)
        earned = read.time if read and event.reason == "badge_alone" else visit.last_taken
        event = self._outputs.publish(event, earned, read.card if read else None)
        seconds = time.monotonic() - began
        if visit.service_fault:
            self._note_service(visit.service_fault)
        if not visit.is_in_the_trail or event.open != judged.open:
            self._spool.add(event.as_visit(seconds, visit.face_warnings, visit.tries.challenge_id))
        visit.tries.cancel()  # Only now, so that a service which hangs cannot hold up the event.
        return event

    def _note_service(self, fault: str) -> None:
        self._service.note(fault)
        self._outputs.set_status(fault)
