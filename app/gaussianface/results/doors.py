"""What doors send to the service, and what the door routes return."""

from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import AwareDatetime, Field, StrictBool

from gaussianface.results.base import Result
from gaussianface.results.subjects import Cursor

REPORT_SECONDS, SILENT_SECONDS = 15, 45
"""A door reports this often, and is down once it has been silent for this long."""
MOST_VISITS, MOST_WARNINGS = 100, 16  # In one report, and of one visit.
MOST_REASONS = 30  # That are listed for a door, since it may report any code.
LATE_SECONDS = 3  # A door opens only this soon after the frame or the badge that earned it.

DoorState: TypeAlias = Literal["ok", "attention", "down", "new"]
Code: TypeAlias = Annotated[str, Field(pattern=r"^[a-z0-9_]{1,40}$")]
VisitId: TypeAlias = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")]


class BadgeAnswer(Result):
    admitted: bool
    """True only for a holder with `badge_alone`. Anybody else must show their face."""
    subject_id: str
    uid: str

    def __bool__(self) -> bool:
        """`if client.present_badge(badge):` must not admit somebody who needs a face."""
        return self.admitted


class DoorVisit(Result):
    """A visit that the door ended by itself, with no answer from the service."""

    id: VisitId
    """The trail takes each id once, however often it is sent."""
    reason: Code
    """Such as `no_face`, `scene_hidden` or `service_down`."""
    time: AwareDatetime | None = None
    """By default now."""
    open: StrictBool = False
    """Whether the door let the badge pass, as it may while the service is down."""
    badge: str | None = None
    seconds: float | None = Field(None, ge=0)
    warnings: list[Code] = Field(default_factory=list, max_length=MOST_WARNINGS)
    """The face's, such as `dark`, and the scene check's."""
    challenge_id: VisitId | None = None
    """The visit's last challenge. The two share one entry in the trail."""


class DoorReceipt(Result):
    recorded: int
    """How many of the visits made a new entry in the trail. None need be sent again."""
    time: datetime
    """By the service's clock."""


class Door(Result):
    name: str
    """Its key's name, or a configured key's id."""
    state: DoorState
    """`new` if it has no fault and no try in the period."""
    advice: str
    """What is wrong and what to do. It is empty if there is nothing to do."""
    tries: int
    refused: int
    reasons: dict[str, int]
    """How many tries were refused for each reason, commonest first."""
    median_seconds: float | None
    """How long its latest passes took."""
    fmr: float | None
    threshold: float | None
    """These two are those of its latest verdict."""
    last_seen: datetime | None
    """Its latest report or try."""
    key_ids: list[str]


class DoorList(Result):
    doors: list[Door]


class Estimate(Result):
    value: float
    low: float | None
    high: float | None
    """The ends of the 95% interval. They are null if there are too few people for one."""


class Share(Estimate):
    count: int
    total: int


class ThresholdInUse(Result):
    fmr: float
    tries: int
    latest: float
    lowest: float
    highest: float
    """A door raises and lowers its threshold by itself. This is its range in the period."""
    others_above: Share | None
    """The door's latest comparisons between different people that reach the latest threshold."""


class DoorFigures(Result):
    name: str
    state: DoorState
    advice: str
    tries: int
    complete: bool
    """False if the period has more tries than were read. The figures then cover the latest."""
    people: int
    badge_alone: int
    door_opened: int
    """These two count the passes that used no face."""
    first_try: Share | None
    """The visits that passed at once, of those that needed a face."""
    seconds: Estimate | None
    """The median person's median time to a match."""
    reasons: dict[str, Share]
    """Of all tries, commonest first."""
    thresholds: list[ThresholdInUse]


class Acceptance(Result):
    since: datetime
    until: datetime
    model: str
    doors: list[DoorFigures]


class Pairing(Result):
    code: str
    """To type into the tablet. It works once."""
    expires_at: datetime
    key_id: str
    """Revoking this key cancels the code, or unpairs the tablet."""


class PairedKey(Result):
    name: str
    key: str = Field(repr=False)


class DoorDecision(Result):
    open: bool
    reason: str
    subject_id: str | None
    fmr: float | None
    warnings: list[str]
    seconds_after_request: float
    """Negative if it was decided first. This dates it by the caller's own clock."""


class DoorDecisions(Result):
    decisions: list[DoorDecision]
    """Oldest first."""
    next: Cursor
    """Pass it as `cursor` in the next request."""
