"""A subject's name, validity dates and suspension."""

import math
import re
import time
import unicodedata
from datetime import tzinfo
from typing import Any, TypedDict

import sqlalchemy as sa

from gaussianface.errors import InactiveError, InvalidRequestError
from gaussianface.results.subjects import Status
from gaussianface.subjects.ids import clean_name
from gaussianface.subjects.storage.tables import subjects
from gaussianface.subjects.times import as_datetime, parse_time


class Details(TypedDict, total=False):
    """Changes as a caller writes them. What is left out stays, and None clears a value."""

    name: str | None
    valid_from: str | None
    valid_until: str | None
    suspended: bool


def parse_details(details: Details, zone: tzinfo) -> dict[str, Any]:
    """Check the changes, and return them as values for the columns of `subjects`."""
    columns: dict[str, Any] = dict(details)
    if "name" in columns:
        columns["name"] = clean_name(columns["name"] or "") or None
    for field in ("valid_from", "valid_until"):
        if columns.get(field) is not None:
            columns[field] = parse_time(columns[field], zone, field, end=field == "valid_until")
    return columns


def write_details(connection: sa.Connection, subject: Any, columns: dict[str, Any]) -> None:
    """Change a row of `subjects`, unless that would end its period before it starts."""
    after = subject._asdict() | columns
    start, end = after["valid_from"], after["valid_until"]
    if start is not None and end is not None and end < start:
        field = "valid_until" if "valid_until" in columns else "valid_from"
        raise InvalidRequestError("valid_until would be earlier than valid_from.", field)
    update = subjects.update().where(subjects.c.number == subject.number)
    connection.execute(update.values(**columns, search_text=search_text(subject.id, after["name"])))


def search_text(subject_id: str, name: str | None) -> str:
    """What `q` is looked for in. The databases' own case folding depends on their locale."""
    return f"{folded(subject_id)}\n{folded(name or '')}"


def folded(text: str) -> str:
    """Without letter case, accents, joiners or repeated spaces."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    plain = re.sub("[\u0300-\u036f\u200b-\u200f]", "", letters).replace("ı", "i")
    return " ".join(unicodedata.normalize("NFC", plain).split())


def active_period(subject: Any) -> tuple[float, float]:
    """The first and last moment at which the subject may be admitted, in seconds since 1970."""
    start = -math.inf if subject.valid_from is None else subject.valid_from
    end = math.inf if subject.valid_until is None else subject.valid_until
    return math.inf if subject.suspended else start, end


def status_of(subject: Any) -> Status:
    if subject.suspended:
        return "suspended"
    (start, end), now = active_period(subject), time.time()
    return "not_yet_valid" if now < start else "expired" if now > end else "active"


def require_active(subject: Any) -> None:
    match status_of(subject):
        case "suspended":
            raise InactiveError("This subject is suspended.")
        case "not_yet_valid":
            raise InactiveError(f"This subject is not valid before {_shown(subject.valid_from)}.")
        case "expired":
            raise InactiveError(f"This subject was valid until {_shown(subject.valid_until)}.")


def _shown(seconds: float) -> str:
    return f"{as_datetime(seconds):%Y-%m-%d %H:%M} UTC"
