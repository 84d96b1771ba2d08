"""A subject's name, validity dates, suspension, groups and consent."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NotRequired, TypedDict

import sqlalchemy as sa

from gaussianface.errors import (
    ConflictError,
    ConsentRequiredError,
    ForbiddenError,
    InactiveError,
    InvalidRequestError,
)
from gaussianface.ids import clean_groups, clean_id, clean_name, require_visible
from gaussianface.results.subjects import Consent, Status
from gaussianface.storage.database import count_change, now_in
from gaussianface.storage.scope import current_scope
from gaussianface.storage.search_text import search_text
from gaussianface.storage.subjects import SubjectRow, subject_numbered
from gaussianface.storage.tables import collections, subjects
from gaussianface.times import EARLIEST, EPOCH, LATEST, as_datetime, parse_time

NO_CONSENT: dict[str, Any] = dict.fromkeys(("consent_at", "consent_method", "consent_notice"))
SAME_MOMENT = 0.001  # Seconds. JavaScript's dates keep only milliseconds.
DAY = 86_400
# A form reads a year that is typed as 27 as 0027. Programs send 0001-01-01 for "no start".
NO_START, EARLIEST_DATE = EARLIEST + DAY, datetime(1899, 12, 1, tzinfo=UTC).timestamp()


class GivenConsent(TypedDict):
    method: str
    notice: NotRequired[str | None]
    """By default the collection's `consent_notice`."""
    given_at: NotRequired[str | None]
    """By default now."""


class Details(TypedDict, total=False):
    """Changes as a caller writes them. What is left out stays, and None clears a value."""

    subject_id: str
    name: str | None
    valid_from: str | None
    valid_until: str | None
    suspended: bool
    groups: list[str] | None
    consent: GivenConsent | None


def parse_details(details: Details, zone: tzinfo, now: float) -> dict[str, Any]:
    """Check the changes, and return them as values for the columns of `subjects`."""
    columns: dict[str, Any] = dict(details)
    if "subject_id" in columns:
        columns["id"] = clean_id(columns.pop("subject_id"))
    if "name" in columns:
        columns["name"] = clean_name(columns["name"] or "") or None
    for field in ("valid_from", "valid_until"):
        if columns.get(field) is not None:
            columns[field] = parse_time(columns[field], zone, field, end=field == "valid_until")
            if NO_START < columns[field] < EARLIEST_DATE:
                raise InvalidRequestError("Write the year in full, such as 2030.", field)
    if "groups" in columns:
        columns["groups"] = clean_groups(columns["groups"] or [])
    if "consent" in columns:
        consent = columns.pop("consent")
        columns |= NO_CONSENT if consent is None else _consent_columns(consent, zone, now)
    return columns


def create_subject(
    connection: sa.Connection, subject_id: str, groups: tuple[str, ...]
) -> SubjectRow:
    """Insert a row of `subjects` that has no face yet, and return it."""
    require_visible(subject_id)
    now, number = now_in(connection), count_change(connection, removes=False)
    row = {"id": subject_id, "search_text": search_text(subject_id, None), "groups": groups}
    counts = {"number": number, "changed": number, "failures": 0}
    times = {"created_at": now, "active_at": now, "failed_at": 0}
    connection.execute(subjects.insert(), row | counts | times)
    return subject_numbered(connection, number)


def write_details(connection: sa.Connection, subject: SubjectRow, columns: dict[str, Any]) -> None:
    """Change a row of `subjects`. Raises if the dates or the groups would be wrong."""
    after = subject._asdict() | columns
    start, end = after["valid_from"], after["valid_until"]
    if start is not None and end is not None and end < start:
        field = "valid_until" if "valid_until" in columns else "valid_from"
        raise InvalidRequestError("valid_until would be earlier than valid_from.", field)
    allowed = current_scope().groups
    if allowed is not None and not {*subject.groups} ^ {*after["groups"]} <= {*allowed}:
        raise ForbiddenError("This key may add and remove only its own groups.", "groups")
    if columns.get("consent_at") is not None and after["consent_notice"] is None:
        columns = columns | {"consent_notice": _own_collection(connection).consent_notice}
    update = subjects.update().where(subjects.c.number == subject.number)
    connection.execute(update.values(**columns, search_text=search_text(subject.id, after["name"])))


def first_groups(columns: dict[str, Any]) -> tuple[str, ...]:
    """A new subject's groups. A key with groups may enrol people only into those."""
    allowed, given = current_scope().groups, columns.get("groups")
    if allowed is None:
        return given or ()
    if given is None and len(allowed) == 1:
        return allowed
    if not given or not {*given} <= {*allowed}:
        names = ", ".join(allowed)
        raise ForbiddenError(f"Put a new subject in some of this key's groups: {names}.", "groups")
    return tuple(given)


def require_consent(connection: sa.Connection, subject: SubjectRow) -> None:
    """Call it before a face is stored."""
    if subject.consent_at is None and _own_collection(connection).require_consent:
        raise ConsentRequiredError(
            "This collection enrols only people who have consented. Say how they did.", "consent"
        )


def consent_of(subject: SubjectRow) -> Consent | None:
    if (given_at := as_datetime(subject.consent_at)) is None or subject.consent_method is None:
        return None
    return Consent(given_at=given_at, method=subject.consent_method, notice=subject.consent_notice)


def require_same_subject(subject: SubjectRow, created_at: float | None) -> None:
    """Refuse a change that was meant for somebody who had this id before."""
    if created_at is not None and abs(subject.created_at - created_at) > SAME_MOMENT:
        raise ConflictError(
            "Somebody else has been enrolled under this id since, so nothing was changed.",
            "if_created_at",
        )


def active_period(subject: SubjectRow) -> tuple[float, float]:
    """The first and last moment at which the subject may be admitted, in seconds since 1970."""
    start = -math.inf if subject.valid_from is None else subject.valid_from
    end = math.inf if subject.valid_until is None else subject.valid_until
    return math.inf if subject.suspended else start, end


def status_of(subject: SubjectRow, now: float) -> Status:
    if subject.suspended:
        return "suspended"
    start, end = active_period(subject)
    return "not_yet_valid" if now < start else "expired" if now > end else "active"


def require_active(subject: SubjectRow, now: float, zone: tzinfo = UTC) -> None:
    """The error gives the date that is at fault in `zone`."""
    start, end = active_period(subject)
    match status_of(subject, now):
        case "suspended":
            raise InactiveError("This subject is suspended.")
        case "not_yet_valid":
            raise InactiveError(f"This subject is not valid before {_shown(start, zone)}.")
        case "expired":
            raise InactiveError(f"This subject was valid until {_shown(end, zone)}.")


def _shown(seconds: float, zone: tzinfo) -> str:
    moment = EPOCH + timedelta(seconds=min(seconds, LATEST - DAY))  # No zone can pass year 9999.
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M} ({zone})"


def _consent_columns(consent: GivenConsent, zone: tzinfo, now: float) -> dict[str, Any]:
    if not (method := clean_name(consent["method"], "consent")):
        raise InvalidRequestError("Say how consent was given, such as 'signed form'.", "consent")
    text = consent.get("given_at")
    given_at = parse_time(text, zone, "consent", end=False) if text else now
    if given_at > now + DAY:  # A day allows for the caller's clock and time zone.
        raise InvalidRequestError("Consent cannot have been given in the future.", "consent")
    notice = consent.get("notice") or None
    return {"consent_at": given_at, "consent_method": method, "consent_notice": notice}


def _own_collection(connection: sa.Connection) -> Any:
    own = collections.c.number == current_scope().collection
    return connection.execute(collections.select().where(own)).one()
