"""Turn dates as spreadsheets spell them into the ISO forms that the service reads."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Literal, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy"]

TIME = re.compile(
    r"(T|,? +(at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(\.\d+)?)? *(?P<half>[AP]M)?"
    r" *(?P<zone>Z|UTC|GMT|[+-]\d\d(:?\d\d)?)?$",
    re.IGNORECASE,
)
YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})\b")
WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
SPELLINGS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
SERIAL_DAY, SERIAL_EPOCH = re.compile(r"[3-7]\d{4}"), date(1899, 12, 30)


def order_shown_by(cells: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if a day over 12 shows it and no other date disagrees."""
    numeric = [parts for cell in cells if (parts := YEAR_LAST.match(cell))]
    day_first = any(int(parts[1]) > 12 >= int(parts[3]) for parts in numeric)
    month_first = any(int(parts[3]) > 12 >= int(parts[1]) for parts in numeric)
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def iso_date(cell: str, order: DateOrder | None) -> str:
    """The date, with its time if it has one. Raises `ValueError` with advice for the user.

    Midnight without a zone counts as no time, since spreadsheets add that to plain dates.
    """
    cell = " ".join(cell.split())
    if not (time := TIME.search(cell)):
        return _day(cell, order).isoformat()
    day, hour = _day(cell[: time.start()], order), int(time["hour"])
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"].upper() == "PM")
    zone = re.sub("UTC|GMT", "Z", (time["zone"] or "").upper())
    try:
        moment = datetime.fromisoformat(
            f"{day}T{hour:02}:{time['minute']}{time['second'] or ''}{zone}"
        )
    except ValueError:
        raise ValueError("has no valid time. Write one such as 17:00.") from None
    return moment.isoformat().removesuffix("T00:00:00")


def _day(text: str, order: DateOrder | None) -> date:
    if SERIAL_DAY.fullmatch(text):  # A date cell that was formatted as a number.
        return SERIAL_EPOCH + timedelta(int(text))
    if parts := YEAR_LAST.fullmatch(text):
        first, second, year = int(parts[1]), int(parts[3]), parts[4].rjust(3, "0").rjust(4, "2")
        if not order and parts[2] != "." and first != second and max(first, second) <= 12:
            raise ValueError(
                "could have its day or its month first. Pass --date-order dmy or --date-order mdy."
            )
        month_first = order == "mdy" if order else second > 12
        text = f"{year} {first} {second}" if month_first else f"{year} {second} {first}"
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", WEEKDAY_OR_ORDINAL.sub("", text.lower()))
    words = " ".join(word[:3] if word.isalpha() else word for word in re.findall(r"[^\W_]+", text))
    for spelling in SPELLINGS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    raise ValueError("is not a date. Write one such as 2030-01-31.")
