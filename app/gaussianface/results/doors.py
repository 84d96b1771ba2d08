"""What doors send to the service, and what the door routes return."""

from typing import Annotated, TypeAlias

from pydantic import AwareDatetime, Field, StrictBool

from gaussianface.results.base import Result

REPORT_SECONDS, SILENT_SECONDS = 15, 45
"""A door reports this often, and is down once it has been silent for this long."""
MOST_VISITS = 100  # In one report.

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
    warnings: list[Code] = Field(default_factory=list, max_length=16)
    """The face's, such as `dark`, and the scene check's."""
    challenge_id: VisitId | None = None
    """The visit's last challenge. The two share one entry in the trail."""


class DoorReceipt(Result):
    recorded: int
    """How many of the visits made a new entry in the trail. None need be sent again."""
