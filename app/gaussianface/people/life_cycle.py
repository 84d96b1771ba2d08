"""A person's states, and the steps that each allows. Every route goes through `require`.

A person may be in several states at once, such as suspended and expired. A step must then be
allowed in all of them, and replies show the first. In any state, an admin may change their details,
suspend or erase them, and they may withdraw consent. An erased person has no row, and so no step.
"""

import math
from datetime import timedelta, tzinfo
from typing import Literal, TypeAlias

import sqlalchemy as sa

from gaussianface.errors import (
    ConsentRequiredError,
    GaussianFaceError,
    InactiveError,
    NotFoundError,
)
from gaussianface.results.subjects import State, Status
from gaussianface.storage.database import now_in, zone_in
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import faces, subjects
from gaussianface.times import DAY, EPOCH, LATEST

Step: TypeAlias = Literal["admit", "admit_by_badge", "add_face", "invite", "invite_as_admin"]

ALLOWED: dict[State, set[Step]] = {
    # An invitation asks for new consent, and a badge needs none, since no face is used.
    "consent_withdrawn": {"invite_as_admin", "admit_by_badge"},
    "suspended": {"add_face"},
    "not_yet_valid": {"add_face", "invite", "invite_as_admin"},
    "expired": {"add_face", "invite", "invite_as_admin"},
    "invited": {"add_face", "invite", "invite_as_admin", "admit_by_badge"},
    "active": {"add_face", "invite", "invite_as_admin", "admit_by_badge", "admit"},
}
WITHDRAWN = (
    "This person has withdrawn their consent. Only an admin can record new consent, or invite them "
    "to give it."
)


def require(connection: sa.Connection, subject: SubjectRow, step: Step) -> None:
    for state in states_of(subject, now_in(connection), has_face(connection, subject)):
        if step not in ALLOWED[state]:
            raise _refusal(subject, state, step, zone_in(connection))


def has_face(connection: sa.Connection, subject: SubjectRow) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(faces.c.subject == subject.number))))


def has_been_in_use(connection: sa.Connection, subject: SubjectRow) -> bool:
    """Whether this is more than an id that waits for its first face, which anybody's could be."""
    return subject.badge_alone or subject.withdrawn_at is not None or has_face(connection, subject)


def states_of(subject: SubjectRow, now: float, has_face: bool) -> list[State]:
    holds: dict[State, bool] = {
        "consent_withdrawn": subject.withdrawn_at is not None,
        status_of(subject, now): status_of(subject, now) != "active",
        "invited": not has_face,
    }
    return [state for state in holds if holds[state]] or ["active"]


def status_of(subject: SubjectRow, now: float) -> Status:
    """What the suspension and the dates alone say."""
    if subject.suspended:
        return "suspended"
    start, end = active_period(subject)
    return "not_yet_valid" if now < start else "expired" if now > end else "active"


def active_period(subject: SubjectRow) -> tuple[float, float]:
    """The first and last moment at which the subject may be admitted, in seconds since 1970."""
    start = -math.inf if subject.valid_from is None else subject.valid_from
    end = math.inf if subject.valid_until is None else subject.valid_until
    return math.inf if subject.suspended else start, end


def warnings_for(subject: SubjectRow, now: float) -> list[str]:
    """For whoever enrols or invites somebody who will not get in."""
    return [status] if (status := status_of(subject, now)) in ("suspended", "expired") else []


def status_in_sql(now: float) -> sa.Case[str]:
    """As `status_of`."""
    return sa.case(
        (subjects.c.suspended, "suspended"),
        (subjects.c.valid_from > now, "not_yet_valid"),
        (subjects.c.valid_until < now, "expired"),
        else_="active",
    )


def state_in_sql(now: float) -> sa.Case[str]:
    """As the first of `states_of`."""
    return sa.case(
        (subjects.c.withdrawn_at.is_not(None), "consent_withdrawn"),
        (status_in_sql(now) != "active", status_in_sql(now)),
        (~sa.exists().where(faces.c.subject == subjects.c.number), "invited"),
        else_="active",
    )


def _refusal(subject: SubjectRow, state: State, step: Step, zone: tzinfo) -> GaussianFaceError:
    start, end = active_period(subject)
    match state:
        case "suspended":
            return InactiveError("This subject is suspended.")
        case "not_yet_valid":
            return InactiveError(f"This subject is not valid before {_shown(start, zone)}.")
        case "expired":
            return InactiveError(f"This subject was valid until {_shown(end, zone)}.")
    if step == "admit":  # A door need not learn of a withdrawal.
        return NotFoundError("No face is enrolled under this id.", "subject_id")
    return ConsentRequiredError(WITHDRAWN, "consent")


def _shown(seconds: float, zone: tzinfo) -> str:
    moment = EPOCH + timedelta(seconds=min(seconds, LATEST - DAY))  # No zone can pass year 9999.
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M} ({zone})"
