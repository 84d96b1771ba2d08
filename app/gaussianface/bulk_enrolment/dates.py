"""Turn dates as spreadsheets spell them into the ISO forms that the service reads."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Literal, TypeAlias, get_args

from dateutil import parser

DateOrder: TypeAlias = Literal["dmy", "mdy"]

YEAR_LAST = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d\d|\d{4})(?![\d:])")
YEAR_FIRST = re.compile(r"\d{4}([-/. ]+(?P<month>\d\d?)[-/. ]+\d|(?P<packed>\d\d)\d\d(?!\d))")
SERIAL_DAY, SERIAL_EPOCH = re.compile(r"[3-7]\d{4}(\.\d+)?"), datetime(1899, 12, 30)
# dateutil takes a missing part from a default. With two defaults, such a date gives two answers.
DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)
EARLIEST_YEAR, SHORT_YEAR = 1900, re.compile(r"^[^:]*\b00\d\d\b")
NOT_A_DATE = "is not a date. Write one such as 2030-01-31, or 2030-01-31 17:00."
# What people and databases write where there is no date, such as 0000-00-00 or 1753-01-01.
NO_DATE = re.compile(
    r"[\W0]+|#?n/?a|nan|nat|nil|null|none|never|no (end|expiry)( date)?|open(.ended)?|permanent"
    r"|indefinite|unlimited|ongoing|(\d\d?\W\w+\W)?(0001|1[6-8]\d\d|1900)\b.*"
    r"|0?[01]\W(0?[01]|jan)\W(00|70)\b.*",  # 1900 and 1970 in two digits.
    re.I,
)
LAST_ZERO_DAY = "1980-01-01"  # Programs count days from 1900, 1904, 1970 or 1980.


def order_shown_by(cells: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if a day over 12 shows it and no other date disagrees."""
    numeric = [parts for cell in cells if (parts := YEAR_LAST.match(cell))]
    day_first = any(int(parts[1]) > 12 >= int(parts[3]) for parts in numeric)
    month_first = any(int(parts[3]) > 12 >= int(parts[1]) for parts in numeric)
    return None if day_first == month_first else "dmy" if day_first else "mdy"


def is_placeholder(cell: str) -> bool:
    """Whether the cell stands for "no date", as 1900-01-01, 1970-01-01 and "never" do."""
    if NO_DATE.fullmatch(cell):
        return True
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return iso_date(cell, order)[:10] <= LAST_ZERO_DAY
    return False


def iso_date(cell: str, order: DateOrder | None) -> str:
    """The date, with its time if it has one. Raises `ValueError` with advice for the user.

    Midnight without a zone counts as no time, since spreadsheets add that to plain dates. A year
    of two digits is the one nearest to today, so 99 is 1999 and 30 is 2030.
    """
    cell = " ".join(cell.split())
    if SERIAL_DAY.fullmatch(cell):  # A date cell that was formatted as a number.
        moment = SERIAL_EPOCH + timedelta(seconds=round(float(cell) * 86_400))
    else:
        moment = _parsed(cell, order)
    return moment.isoformat().removesuffix("T00:00:00")


def _parsed(cell: str, order: DateOrder | None) -> datetime:
    month, day_first = _month_meant(cell, order)
    cell = re.sub(r"(?<=\d)\. ", " ", cell)  # As in 31. 1. 2030.
    cell = re.sub(r"(UTC|GMT)(?=[+-])", "", cell)  # dateutil would read GMT+1 as an hour behind.
    try:
        (moment,) = {
            parser.parse(cell, default=default, dayfirst=day_first, tzinfos=_zone)
            for default in DEFAULTS
        }
    except (ValueError, ArithmeticError):
        raise ValueError(NOT_A_DATE) from None
    # dateutil swaps a day and a month that do not fit, and reads the year 0027 as 2027.
    if month not in (None, moment.month) or moment.year < EARLIEST_YEAR or SHORT_YEAR.search(cell):
        raise ValueError(NOT_A_DATE)
    return moment


def _month_meant(cell: str, order: DateOrder | None) -> tuple[int | None, bool]:
    """The month's number, unless it is a word, and whether the day comes before it."""
    if parts := YEAR_FIRST.match(cell):
        return int(parts["month"] or parts["packed"]), False
    if not (parts := YEAR_LAST.match(cell)):
        if not any(map(parser.parserinfo().month, re.findall(r"[^\W\d]+", cell))):
            raise ValueError(NOT_A_DATE)
        return None, False
    first, second = int(parts[1]), int(parts[3])
    if not order and parts[2] != "." and first != second and max(first, second) <= 12:
        raise ValueError(
            "could have its day or its month first. Pass --date-order dmy or --date-order mdy."
        )
    month_first = order == "mdy" if order else second > 12
    return (first, False) if month_first else (second, True)


def _zone(name: str | None, offset: int | None) -> timezone | None:
    """Names such as CST stand for several zones, so only an offset or UTC is taken."""
    if offset is None and name:
        raise ValueError(name)
    return None if offset is None else timezone(timedelta(seconds=offset))
