"""One visit: follow one person, send the frames that pass the scene check, and give the event."""

import math
from collections.abc import Callable
from typing import Protocol

from gaussianface.client import ServiceError
from gaussianface.door.camera.frames import Frame
from gaussianface.door.doorway import Doorway
from gaussianface.door.events import Advice, Event
from gaussianface.door.heads import Head, crop_of
from gaussianface.door.people import Person
from gaussianface.door.scene.check import SceneCheck
from gaussianface.door.settings import DoorSettings
from gaussianface.door.tries import ChallengeFailedError, Tries, Verdict, VisitEndedError, fault_of
from gaussianface.results.challenges import Kind
from gaussianface.results.faces import SMALL_SIZE

ARRIVAL_SECONDS = 5  # After a badge, for a face to appear.
SETTLE_SECONDS = 1.5  # For that face to be frontal and lose these warnings. Then it is judged.
UNSETTLED = {"blurred", "cut_off"}
FRONTAL_DEGREES = 12
DARK_LEVEL = 40  # Of 255, for the mean of a frame.
FRAME_SECONDS = 0.1  # The least time between the frames that are sent.
FRAMES_A_TRY = 3  # Without a challenge.
YIELD_SECONDS = 2  # Somebody who has not turned for this long gives way to somebody who does.
LEFT_SECONDS, STILL_SECONDS, CHALLENGE_SECONDS = 3, 3, 60


class Frames(Protocol):
    def next_frame(self, *, after: float, since: float) -> Frame | None: ...


class _SceneHiddenError(VisitEndedError):
    def __init__(self) -> None:
        super().__init__("scene_hidden")


class Visit:
    """It uses only frames that were taken after it began, with no break in the stream between."""

    def __init__(
        self,
        settings: DoorSettings,
        tries: Tries,
        camera: Frames,
        doorway: Doorway,
        tell: Callable[[Advice, str], None],
        interrupted: Callable[[], bool],
        person: Person | None = None,
    ) -> None:
        self._settings, self.tries, self._camera, self._doorway = settings, tries, camera, doorway
        self._tell, self._interrupted = tell, interrupted
        self.person = person
        """Whom the visit is for."""
        self.last_taken = -math.inf
        """The earliest time at which the latest frame can have been taken."""
        self.service_fault: str | None = None
        self.is_in_the_trail = True
        """False if it ended without the service's answer."""
        self._check = SceneCheck(doorway.room) if settings.checks_scene else None
        self._began = self._now = -math.inf
        self._latest: Frame | None = None
        self._others = self._fresh_in_a_row = 0
        self._warnings: list[str] = []

    def run(self, door: str, began: float) -> Event:
        self._began, admitted = began, None
        try:
            if self.tries.present_badge():
                reason, admitted = "badge_alone", self.tries.holder
            else:
                verdict = self._judge()
                reason = str(verdict.decision)
                admitted = verdict.subject_id if verdict.match else None
                self._warnings += verdict.warnings
        except VisitEndedError as ended:
            reason, self.is_in_the_trail = str(ended), isinstance(ended, ChallengeFailedError)
        except ServiceError as error:
            self.service_fault = fault_of(error)
            reason = self.service_fault or error.code
            self.is_in_the_trail = not self.service_fault
        others = max(self._others, int("multiple_faces" in self._warnings))
        return Event(
            open=admitted is not None,
            subject_id=admitted or self.tries.holder or self.tries.badge,
            badge=self.tries.badge,
            reason=reason,
            door=door,
            others=others,
            warnings=[*dict.fromkeys(self._warnings + ["multiple_faces"] * bool(others))],
        )

    @property
    def face_warnings(self) -> list[str]:
        """What was wrong with the face when it was last seen, or with a frame that showed none."""
        if self.person:
            return self.person.head.warnings
        return ["dark"] if self._latest and self._latest.thumbnail.mean() < DARK_LEVEL else []

    def _judge(self) -> Verdict:
        kind: Kind = "prompts" if self._settings.liveness == "prompts" else "turn"
        if self._settings.runs_challenges:  # First, so that a badge which cannot pass is told so.
            self.tries.start_challenge(kind)
        self._wait_for_face()
        try:
            return self._answer(kind) if self._settings.runs_challenges else self._photos()
        except _SceneHiddenError:
            assert self._check
            self._warnings.append(self._check.cause)
            if not self._settings.can_prompt:
                raise
        self._check = None
        self._warnings.append("prompted")
        self._tell("prompt", "face_camera")
        self.tries.start_challenge("prompts")
        return self._answer("prompts")

    def _wait_for_face(self) -> None:
        self._tell("prompt", "face_camera")
        while not self.person:
            frame = self._next_frame(ARRIVAL_SECONDS)
            self.person = next(iter(self._doorway.waiting(frame)), None)
            if not self.person and frame.time > self._began + ARRIVAL_SECONDS:
                raise VisitEndedError("no_face")

    def _answer(self, kind: Kind) -> Verdict:
        """Send frames until the challenge finishes."""
        frame, may_give_way = self._settled_frame(), True
        began = turned = frame.time
        while frame.time - began < CHALLENGE_SECONDS:
            assert self.person
            turned = frame.time if self.person.is_turning else turned
            if may_give_way and frame.time - turned > YIELD_SECONDS and self._give_way(kind, frame):
                frame, may_give_way = self._settled_frame(), False
            if crop := self._crop(frame):
                if (reply := self.tries.send(crop)).state != "running":
                    return self.tries.outcome()
                self._tell("prompt", reply.prompt or "")
                self._tell("hint", reply.hint or "")
            frame = self._next_frame()
        raise VisitEndedError("expired")

    def _settled_frame(self) -> Frame:
        """The first in which the person faces the camera. A challenge measures turns from it."""
        assert self.person
        frame = self._latest or self._next_frame()
        give_up = frame.time + SETTLE_SECONDS
        while frame.time < give_up and not (
            self.person.seen == frame.time and _is_settled(self.person.head)
        ):
            frame = self._next_frame()
        return frame

    def _give_way(self, kind: Kind, frame: Frame) -> bool:
        """The nearest face may be a new poster's, or that of somebody who only looks on."""
        assert self.person
        waiting = self._doorway.waiting(frame)
        other = next((each for each in waiting if each is not self.person), None)
        if not other or self.person.seen != frame.time:
            return False
        if not (other.is_turning or (other.moved and self.person.is_picture)):
            return False
        self.person = other
        self._check = self._check and SceneCheck(self._doorway.room)
        self.tries.start_challenge(kind)
        return True

    def _photos(self) -> Verdict:
        """A picture that is frozen, and encoded afresh, changes now and then but not in a row."""
        crops: list[bytes] = []
        give_up = self._settled_frame().time + ARRIVAL_SECONDS
        while len(crops) < FRAMES_A_TRY:
            frame = self._next_frame()
            if self._fresh_in_a_row == 1 and frame.time > give_up:
                raise VisitEndedError("camera_frozen")
            if crop := self._crop(frame):
                crops = [*crops, crop][-self._fresh_in_a_row :]
        return self.tries.judge_photos(crops, self._settings.liveness == "frame")

    def _crop(self, frame: Frame) -> bytes | None:
        """The person's face, if the frame shows it and passes the scene check.

        Nothing else reaches the service, so it counts no frame that was not checked.
        """
        person = self.person
        assert person
        if person.seen != frame.time:
            self._tell("hint", "no_face")
            if frame.time - person.seen > LEFT_SECONDS:
                raise VisitEndedError("no_face")
            return None
        if self._check and not self._check.passes(frame, person.head):
            if "dark" in person.head.face.warnings:
                self._tell("hint", "more_light")
            if self._check.has_failed:
                raise _SceneHiddenError
            return None
        others = [each.head for each in self._doorway.people.in_view if each is not person]
        return crop_of(frame, person.head, [*others, *self._doorway.room.posters])

    def _next_frame(self, patience: float = STILL_SECONDS) -> Frame:
        """The newest frame that differs from the one before. Its people have been found."""
        give_up, frame = max(self._began, self._now) + patience, None
        while frame is None or frame.repeated:
            if frame:
                self._fresh_in_a_row = 0
                if frame.time > give_up:
                    raise VisitEndedError("camera_frozen")
            frame = self._camera.next_frame(after=self._now + FRAME_SECONDS, since=self._began)
            if self._interrupted():
                raise VisitEndedError("interrupted")
            if frame is None or frame.breaks != (self._latest or frame).breaks:
                raise VisitEndedError("camera_down")
            self._latest, self._now = frame, frame.time
        self._fresh_in_a_row += 1
        self.last_taken = frame.taken
        self._doorway.look(frame)
        self._others = max(self._others, len(self._doorway.people.in_view) - 1)
        return frame


def _is_settled(head: Head) -> bool:
    frontal = abs(head.face.quality.yaw) <= FRONTAL_DEGREES
    return frontal and head.width >= SMALL_SIZE and not UNSETTLED.intersection(head.face.warnings)
