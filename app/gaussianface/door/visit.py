"""One visit: wait for a face, make one try, and say whether to open."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from gaussianface.client import Client, ServiceError
from gaussianface.client.options import ChallengeOptions, DoorOptions
from gaussianface.door.camera import Camera
from gaussianface.door.events import Advice, Event
from gaussianface.door.frames import Frame
from gaussianface.door.settings import DoorSettings
from gaussianface.results import Face
from gaussianface.results.challenges import NewChallenge
from gaussianface.results.subjects import Identification, SubjectVerdict

ARRIVAL_SECONDS = 5  # After a badge, for a face to appear.
SETTLE_SECONDS = 1.5  # For that face to lose these warnings, before it is judged as it is.
UNSETTLED = {"small_face", "blurred", "turned_away", "cut_off"}
FRAME_SECONDS = 0.1  # The least time between the frames that are sent.
FRAMES_A_TRY = 3  # Without a challenge.
LOOK_AROUND_SECONDS = 2  # During a challenge, between counts of the faces in view.
LEFT_SECONDS, STILL_SECONDS, CHALLENGE_SECONDS = 3, 3, 60


class _VisitEndedError(Exception):
    """Its text is the event's reason."""


def fault_of(error: ServiceError) -> str | None:
    """The status that this error gives the door. None if it concerns only one try."""
    if error.code in ("unreachable", "busy", "unavailable") or error.status in (502, 503, 504):
        return "service_down"
    if error.code == "unauthorized":
        return "key_refused"
    return "bad_reply" if error.code in ("bad_reply", "internal") else None


class Visit:
    """It uses only frames that arrive after it starts, all from one connection to the camera."""

    def __init__(
        self,
        settings: DoorSettings,
        client: Client,
        camera: Camera,
        badge: str | None,
        tell: Callable[[Advice, str], None],
        interrupted: Callable[[], bool],
    ) -> None:
        self._settings, self._client, self._camera = settings, client, camera
        self._tell, self._interrupted = tell, interrupted
        self.badge = badge
        self.face: Face | None = None
        """The nearest one, where it was last seen."""
        self.last_frame_time = -math.inf
        self.service_fault: str | None = None
        self._connection: int | None = None
        self._others = self._fresh_in_a_row = 0

    def run(self, door: str) -> Event:
        verdict, admitted = None, False
        try:
            first = self._wait_for_face()
            if self._settings.liveness in ("turn", "prompts"):
                verdict = self._challenge(first)
            else:
                verdict = self._try_frames()
            admitted, reason = verdict.match, str(verdict.decision)
            named = verdict.subject_id is not None and self.badge in (None, verdict.subject_id)
            if admitted != (reason == "match") or (admitted and not named):
                raise ServiceError("bad_reply", "The verdict contradicts itself, or the badge.")
        except _VisitEndedError as ended:
            admitted, reason = False, str(ended)
        except ServiceError as error:
            self.service_fault = fault_of(error)
            admitted, reason = False, self.service_fault or error.code
        warnings = [] if verdict is None else verdict.warnings
        others = max(self._others, int("multiple_faces" in warnings))
        return Event(
            open=admitted,
            subject_id=verdict.subject_id if admitted and verdict is not None else self.badge,
            reason=reason,
            door=door,
            others=others,
            warnings=[*dict.fromkeys(warnings + ["multiple_faces"] * bool(others))],
        )

    def _wait_for_face(self) -> Frame:
        self._tell("prompt", "face_camera")
        give_up, settled = time.monotonic() + ARRIVAL_SECONDS, math.inf
        while True:
            frame = self._fresh_frame(max(STILL_SECONDS, give_up - time.monotonic()))
            if face := self._look_around(frame):
                settled = min(settled, frame.time + SETTLE_SECONDS, give_up)
                if frame.time >= settled or not UNSETTLED.intersection(face.warnings):
                    return frame
            if frame.time > give_up:
                raise _VisitEndedError("no_face")

    def _try_frames(self) -> SubjectVerdict | Identification:
        """A picture that is frozen, and encoded afresh, changes now and then but not in a row."""
        frames: list[Frame] = []
        give_up = time.monotonic() + ARRIVAL_SECONDS
        while len(frames) < FRAMES_A_TRY:
            frame = self._fresh_frame()
            if self._fresh_in_a_row == 1 and frame.time > give_up:
                raise _VisitEndedError("camera_frozen")
            frames = [*frames, frame][-self._fresh_in_a_row :]
        photos, liveness = [frame.jpeg() for frame in frames], self._settings.liveness == "frame"
        options: DoorOptions = {"faces": "largest", "liveness": liveness}
        if self._settings.fmr is not None:
            options["fmr"] = self._settings.fmr
        verdict: SubjectVerdict | Identification
        if self.badge is None:
            verdict = self._client.identify(photos, **options)
        else:
            verdict = self._client.verify_subject(self.badge, photos, **options)
        if verdict.match and liveness and not verdict.liveness:
            raise ServiceError("bad_reply", "The verdict has no liveness check that passed.")
        return verdict

    def _challenge(self, frame: Frame) -> SubjectVerdict | Identification:
        challenge = _start_challenge(self._client, self._settings, self.badge)
        try:
            self._send_frames(challenge, frame)
        except _VisitEndedError:
            with suppress(ServiceError):
                self._client.delete_challenge(challenge.challenge_id)
            raise
        outcome = self._client.challenge(challenge.challenge_id)
        if not outcome.passed:
            raise _VisitEndedError(outcome.reason or "bad_reply")
        ours = (outcome.challenge_id, outcome.state) == (challenge.challenge_id, "finished")
        if ours and outcome.live and isinstance(outcome.verdict, SubjectVerdict | Identification):
            return outcome.verdict
        raise ServiceError("bad_reply", "The challenge passed without a live person's verdict.")

    def _send_frames(self, challenge: NewChallenge, frame: Frame) -> None:
        began = seen = looked = frame.time
        while (reply := self._client.send_frame(challenge, frame.jpeg())).state == "running":
            self._tell("prompt", reply.prompt or "")
            self._tell("hint", reply.hint or "")
            seen = seen if reply.hint == "no_face" else frame.time
            if frame.time - seen > LEFT_SECONDS:
                raise _VisitEndedError("no_face")
            if frame.time - began > CHALLENGE_SECONDS:
                raise _VisitEndedError("expired")
            if frame.time - looked > LOOK_AROUND_SECONDS:
                looked = frame.time
                self._look_around(frame)
            frame = self._fresh_frame()

    def _look_around(self, frame: Frame) -> Face | None:
        faces = self._client.detect(frame.jpeg())
        if not faces:
            return None
        self.face, self._others = faces[0], max(self._others, len(faces) - 1)
        return faces[0]

    def _fresh_frame(self, patience: float = STILL_SECONDS) -> Frame:
        """The newest frame that differs from the one before."""
        give_up, frame = time.monotonic() + patience, None
        while frame is None or frame.repeated:
            if frame:
                self._fresh_in_a_row = 0
                if frame.time > give_up:
                    raise _VisitEndedError("camera_frozen")
            last = frame.time if frame else self.last_frame_time
            time.sleep(max(0, last + FRAME_SECONDS - time.monotonic()))
            frame = self._camera.next_frame()
            if self._interrupted():
                raise _VisitEndedError("interrupted")
            if frame is None or self._connection not in (None, frame.connection):
                raise _VisitEndedError("camera_down")
            self._connection = frame.connection
        self._fresh_in_a_row += 1
        self.last_frame_time = frame.time
        return frame


def _start_challenge(client: Client, settings: DoorSettings, badge: str | None) -> NewChallenge:
    options: ChallengeOptions = {"search": True} if badge is None else {"subject_id": badge}
    options["kind"] = "prompts" if settings.liveness == "prompts" else "turn"
    if settings.fmr is not None:
        options["fmr"] = settings.fmr
    return client.create_challenge(**options)
