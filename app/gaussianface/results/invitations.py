"""What the invitation routes return."""

from datetime import datetime

from gaussianface.results.base import Result
from gaussianface.results.subjects import Cursor


class Invitation(Result):
    """A link to enrol that can still be used. The link itself is shown only when it is made."""

    id: str
    """Its `challenge_id`."""
    subject_id: str
    uid: str
    name: str | None
    key: str
    """The id of the key that made it."""
    expires_at: datetime
    reason: str | None
    """Why the last try failed, if there was one."""


class InvitationPage(Result):
    invitations: list[Invitation]
    """Oldest first."""
    next: Cursor | None
    """Pass it as `cursor` for the next page; null on the last."""
