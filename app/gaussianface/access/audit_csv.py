"""The audit trail as CSV that a spreadsheet opens without running anything in it."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import lru_cache
from operator import itemgetter
from typing import Any

from gaussianface.results.subjects import AuditEntry

COLUMNS = tuple(AuditEntry.model_fields)
# Without the byte-order mark, Excel does not read the file as UTF-8.
HEADER = f"\ufeff{','.join(COLUMNS)}\r\n".encode()
# Where the list separator is a semicolon, a spreadsheet starts a new cell after one too.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@－＝＋＠]|[\t\r])')


def csv_lines(entries: Sequence[Any], subject_names: Sequence[str | None], zone: tzinfo) -> bytes:
    """One line for each row from `read_entries`, with its time in `zone`."""
    if not entries:
        return b""
    cells = itemgetter(*map((*entries[0]._fields, "subject_name").index, COLUMNS))
    as_text = lru_cache(None)(_as_text)
    writer = csv.writer(text := io.StringIO())
    for entry, name in zip(entries, subject_names, strict=True):
        seconds, *others = cells((*entry, name))
        moment = datetime.fromtimestamp(seconds, zone).isoformat(timespec="microseconds")
        writer.writerow([moment.replace("+00:00", "Z"), *map(as_text, others)])
    return text.getvalue().encode()


def _as_text(cell: str | float | tuple[str, ...] | None) -> str | float | None:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    cell = ",".join(cell) if isinstance(cell, tuple) else cell
    return FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell
