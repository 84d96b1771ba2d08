"""Read the header `Retry-After`, which holds a number of seconds or a date (RFC 9110, 10.2.3)."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MOST_SECONDS = 10**9


def seconds_to_wait(headers: Mapping[str, str], now: datetime) -> int | None:
    """None unless a reply's headers hold a valid `Retry-After`.

    A date is counted from the reply's own `Date` if it has one, since its clock may be wrong.
    """
    if (text := headers.get("retry-after", "")).isdecimal():
        return int(min(float(text), MOST_SECONDS))
    if (until := _date(text)) is None:
        return None
    return max(0, math.ceil((until - (_date(headers.get("date", "")) or now)).total_seconds()))


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)  # One of HTTP's three forms has no zone.
