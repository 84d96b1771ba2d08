"""What a visit asks of the service, and which replies it believes."""

from contextlib import suppress
from typing import TypeAlias

from gaussianface.client import Client, ServiceError
from gaussianface.client.options import ChallengeOptions, DoorOptions
from gaussianface.results.challenges import FrameReply, Kind, NewChallenge
from gaussianface.results.subjects import Identification, SubjectVerdict

Verdict: TypeAlias = SubjectVerdict | Identification


class VisitEndedError(Exception):
    """Its text is the event's reason."""


class ChallengeFailedError(VisitEndedError):
    """The service ended the visit, and has put the reason in the trail."""


def fault_of(error: ServiceError) -> str | None:
    """The status that this error gives the door. None if it concerns only one try."""
    if error.code in ("unreachable", "busy", "unavailable") or error.status in (502, 503, 504):
        return "service_down"
    if error.code == "unauthorized":
        return "key_refused"
    return "bad_reply" if error.code in ("bad_reply", "internal") else None


class Tries:
    """One visit's. It may start several challenges, but only one verdict is ever read."""

    def __init__(self, client: Client, badge: str | None, fmr: float) -> None:
        self._client, self.badge, self._fmr = client, badge, fmr
        self.holder: str | None = None
        """The badge's subject, once the service has named them."""
        self.challenge_id: str | None = None
        """Of the last challenge, even if that has ended."""
        self._challenge: NewChallenge | None = None

    def present_badge(self) -> bool:
        """Returns whether the badge is enough, with no face."""
        if self.badge is None:
            return False
        answer = self._client.present_badge(self.badge)
        self.holder = answer.subject_id
        return answer.admitted

    def start_challenge(self, kind: Kind) -> None:
        self.cancel()
        whom: ChallengeOptions = {"search": True} if self.badge is None else {"badge": self.badge}
        self._challenge = self._client.create_challenge(**whom | {"kind": kind, "fmr": self._fmr})
        self.challenge_id = self._challenge.challenge_id

    def send(self, crop: bytes) -> FrameReply:
        assert self._challenge
        return self._client.send_frame(self._challenge, crop)

    def cancel(self) -> None:
        """End the challenge, if one is still open."""
        challenge, self._challenge = self._challenge, None
        if challenge:
            with suppress(ServiceError):
                self._client.delete_challenge(challenge.challenge_id)

    def outcome(self) -> Verdict:
        """Of the challenge, which has finished."""
        assert self._challenge
        challenge_id, self._challenge = self._challenge.challenge_id, None
        outcome = self._client.challenge(challenge_id)
        if not outcome.passed:
            raise ChallengeFailedError(outcome.reason or "bad_reply")
        ours = (outcome.challenge_id, outcome.state) == (challenge_id, "finished")
        if ours and outcome.live and isinstance(outcome.verdict, Verdict):
            return self._believed(outcome.verdict)
        raise ServiceError("bad_reply", "The challenge passed without a live person's verdict.")

    def judge_photos(self, crops: list[bytes], liveness: bool) -> Verdict:
        options: DoorOptions = {"faces": "largest", "liveness": liveness, "fmr": self._fmr}
        verdict: Verdict
        if self.badge is None:
            verdict = self._client.identify(crops, **options)
        else:
            verdict = self._client.verify_subject(self.holder or "", crops, **options)
        if verdict.match and liveness and not verdict.liveness:
            raise ServiceError("bad_reply", "The verdict has no liveness check that passed.")
        return self._believed(verdict)

    def _believed(self, verdict: Verdict) -> Verdict:
        named = verdict.subject_id and (self.badge is None or verdict.subject_id == self.holder)
        if verdict.match != (verdict.decision == "match") or (verdict.match and not named):
            raise ServiceError("bad_reply", "The verdict contradicts itself, or the badge.")
        return verdict
