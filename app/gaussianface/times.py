"""The clock, the dates and times that callers send, and stored times as replies give them."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TypeAlias, overload

from gaussianface.errors import InvalidRequestError

Clock: TypeAlias = Callable[[], float]
"""Gives the seconds since 1970. The service reads the time from the one that it was given."""

DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST = datetime(1, 1, 2, tzinfo=UTC).timestamp()
LATEST = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()
LONGEST_TIME = 100  # Characters, with any spaces around it.
DATE_AND_TIME = re.compile(
    r"\d{4}-\d\d-\d\d(?P<time>[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII
)


def parse_time(text: str, zone: tzinfo, field: str, *, end: bool) -> float:
    """Seconds since 1970 for a date or an RFC 3339 time. `zone` applies if it has no offset.

    A bare date means its first moment, or with `end` its last, so a period includes both days.
    """
    try:
        if len(text) > LONGEST_TIME or not (parts := DATE_AND_TIME.fullmatch(text.strip().upper())):
            raise ValueError
        moment = datetime.fromisoformat(parts[0])
    except ValueError:
        raise InvalidRequestError(
            "Write a date such as 2030-01-31, or a time such as 2030-01-31T17:00:00+01:00. "
            "In a URL, write + as %2B.",
            field,
        ) from None
    if end and not parts["time"]:
        # `fold` takes the later of two, where clocks go back at midnight.
        moment = moment.replace(hour=23, minute=59, second=59, microsecond=999_999, fold=1)
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    seconds = moment.timestamp()
    if moment.microsecond and seconds.is_integer():  # In far years it rounds up to the next day.
        seconds = math.nextafter(seconds, -math.inf)
    return min(max(seconds, EARLIEST), LATEST)


@overload
def as_datetime(seconds: float) -> datetime: ...
@overload
def as_datetime(seconds: None) -> None: ...
def as_datetime(seconds: float | None) -> datetime | None:
    """In UTC. Pydantic would take the seconds of a far date for milliseconds."""
    return None if seconds is None else EPOCH + timedelta(seconds=seconds)
