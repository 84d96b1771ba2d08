"""What the challenge routes return."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from gaussianface.results.base import Result
from gaussianface.results.subjects import Enrolment, Identification, SubjectVerdict
from gaussianface.results.verdicts import Verdict

Purpose: TypeAlias = Literal["verify", "compare", "search", "enrol", "liveness"]
Kind: TypeAlias = Literal["prompts", "turn"]
Prompt: TypeAlias = Literal["face_camera", "turn_left", "turn_right"]
State: TypeAlias = Literal["waiting", "running", "finished", "expired"]
ENDED: tuple[State, ...] = ("finished", "expired")
StopReason: TypeAlias = Literal["abandoned", "cannot_turn"]


class NewChallenge(Result):
    challenge_id: str
    token: str = Field(repr=False)
    """Lets a device send this challenge's frames, and opens nothing else. It is shown only now."""
    url: str = Field(repr=False)
    """A page that runs the challenge with the device's camera. It holds the token."""
    expires_at: datetime
    warnings: list[str] = Field(default_factory=list)
    """For an invitation: `expired` if the person's access has ended already."""


class FrameReply(Result):
    """What to tell the person next. It never says whether they passed."""

    state: Literal["running", "finished"]
    prompt: Prompt | None = None
    """Left and right are the person's own."""
    hint: str | None = None
    """What would help, such as `no_face`."""
    progress: float = 0
    """From 0 to 1."""


class Instructions(Result):
    """What a page needs to run a challenge."""

    state: State
    purpose: Purpose
    kind: Kind
    completed: bool
    """Whether the person did all that was asked. It does not say whether their face matched."""
    reason: str | None = None
    """Why the last try did not complete."""
    enrols: str | None = None
    """For an open invitation: the person's name, or else their id."""
    consent_notice: str | None
    """For an enrolment: what the person is asked to agree to, if the site has such a notice."""
    return_to: str | None
    """Where to send the person afterwards."""
    lang: str | None = None
    """The language that the challenge's maker asked for."""
    display_name: str | None = None
    logo: str | None = None
    colour: str | None = None
    """These three are the collection's."""


class Outcome(Result):
    passed: bool = False
    """Act on this field. The person was live, and the face matched or was enrolled as asked."""
    live: bool = False
    """Whether one live person answered the prompts, whoever they are."""
    reason: str | None = None
    """Why a challenge that has ended did not pass."""
    verdict: SubjectVerdict | Identification | Verdict | None = None
    """As the route for one photo gives it. Only a live person's face is compared."""
    enrolment: Enrolment | None = None

    def __bool__(self) -> bool:
        """`if client.challenge(id):` must not admit somebody who has not passed."""
        return self.passed


class Challenge(Outcome):
    challenge_id: str
    state: State
    """`waiting` for the first frame, `running`, `finished`, or `expired` if time ran out first.

    An invitation is `waiting` again after a failed try, with that try's `reason`.
    """
    purpose: Purpose
    kind: Kind
    subject_id: str | None
    """The subject to verify or enrol, or the one whom a search found."""
    uid: str | None = None
    expires_at: datetime
