"""The audit trail as CSV that a spreadsheet opens without running anything in it."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any

from gaussianface.results.subjects import AuditEntry

COLUMNS = tuple(AuditEntry.model_fields)
# Without the byte-order mark, Excel does not read the file as UTF-8.
HEADER = f"\ufeff{','.join(COLUMNS)}\r\n".encode()
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one too.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠]|[\t\r])')


def csv_lines(entries: Sequence[Any]) -> bytes:
    """One line for each row from `read_entries`."""
    if not entries:
        return b""
    cells = itemgetter(*map(entries[0]._fields.index, COLUMNS))
    as_text = lru_cache(None)(_as_text)
    writer = csv.writer(text := io.StringIO())
    for seconds, *others in map(cells, entries):
        moment = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")
        writer.writerow([moment.replace("+00:00", "Z"), *map(as_text, others)])
    return text.getvalue().encode()


def _as_text(cell: str | float | None) -> str | float | None:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    return FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell
