"""Check a subject's details as a caller writes them, and turn them into columns."""

from datetime import UTC, datetime, tzinfo
from typing import Any, NotRequired, TypedDict

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_badges, clean_groups, clean_id, clean_name
from gaussianface.times import DAY, EARLIEST, parse_time

NO_CONSENT: dict[str, Any] = dict.fromkeys(("consent_at", "consent_method", "consent_notice"))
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
    badges: list[str] | None
    badge_alone: bool
    external_id: str | None
    email: str | None
    consent: GivenConsent | None


def parse_details(details: Details, zone: tzinfo, now: float) -> dict[str, Any]:
    """Check the changes, and return them as values for the columns of `subjects`."""
    columns: dict[str, Any] = dict(details)
    if "subject_id" in columns:
        columns["id"] = clean_id(columns.pop("subject_id"))
    for field in columns.keys() & {"name", "external_id", "email"}:
        columns[field] = clean_name(columns[field] or "", field) or None
    for field in ("valid_from", "valid_until"):
        if columns.get(field) is not None:
            columns[field] = parse_time(columns[field], zone, field, end=field == "valid_until")
            if NO_START < columns[field] < EARLIEST_DATE:
                raise InvalidRequestError("Write the year in full, such as 2030.", field)
    if "groups" in columns:
        columns["groups"] = clean_groups(columns["groups"] or [])
    if "badges" in columns:
        columns["badges"] = clean_badges(columns["badges"] or [])
    if "consent" in columns:
        consent = columns.pop("consent")
        columns |= NO_CONSENT if consent is None else _consent_columns(consent, zone, now)
    return columns


def _consent_columns(consent: GivenConsent, zone: tzinfo, now: float) -> dict[str, Any]:
    if not (method := clean_name(consent["method"], "consent")):
        raise InvalidRequestError("Say how consent was given, such as 'signed form'.", "consent")
    text = consent.get("given_at")
    given_at = parse_time(text, zone, "consent", end=False) if text else now
    if given_at > now + DAY:  # A day allows for the caller's clock and time zone.
        raise InvalidRequestError("Consent cannot have been given in the future.", "consent")
    notice = consent.get("notice") or None
    return {"consent_at": given_at, "consent_method": method, "consent_notice": notice}
