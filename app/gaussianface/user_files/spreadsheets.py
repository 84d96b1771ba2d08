"""Read a CSV file as spreadsheets save it.

Cells may be separated by commas, semicolons, tabs or bars, or by what a `sep=` line names. Title
rows may stand above the header, and the columns may come in any order and letter case.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from gaussianface.errors import DatasetError

SEPARATORS = ",;\t|"
MOST_TITLE_ROWS = 100

Naming: TypeAlias = Callable[[list[str]], list[str]]
"""Gives the name of the column that each of a header's cells stands for."""


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    """The line of the file on which the row starts, counted from one."""
    titles: list[str]
    """The header's cells, as they are written."""
    header: list[str]
    """The columns' names."""
    cells: list[str]

    def __getitem__(self, column: str) -> str:
        """The cell's text, trimmed and in Unicode's composed form (NFC); "" if there is none.

        A row with more cells than the header raises here, and not while the file is read, so
        that a caller can report it and go on to the next.
        """
        if any(self.cells[len(self.header) :]):
            raise self.error(
                "it has more cells than the header. Put quotes round a cell that holds a separator."
            )
        return dict(zip(self.header, self.cells, strict=False)).get(column, "")

    @property
    def origin(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, problem: str) -> DatasetError:
        """An error to raise, which names the file and the line."""
        return DatasetError(f"{self.origin}: {problem}")


def plain_names(titles: list[str]) -> list[str]:
    """In lower case with underscores: 'Valid From' gives 'valid_from'."""
    return [re.sub(r"[\s_-]+", "_", title.casefold()) for title in titles]


def read_rows(
    path: Path,
    required: Collection[str],
    optional: Collection[str] = (),
    naming: Naming = plain_names,
) -> list[Row]:
    """The rows below the header, which is a row that holds all the `required` columns.

    Empty rows and repeats of the header are left out. Raises `DatasetError` if the file cannot be
    used.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _rows_below_header(path, text, required, optional, naming)
    except OSError as error:
        raise DatasetError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise DatasetError(f"{path} cannot be read as CSV: {error}.") from error


def stray_cells(rows: list[Row]) -> dict[str, str]:
    """The pieces of the file's lines on which no row starts, each with its place.

    A sort can put rows above the header, and two stray quotes make the rows between them one cell.
    """
    path, starts = rows[0].path, {row.line for row in rows}
    return {
        piece.strip(): f"{path}, line {number}"
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1)
        if number not in starts
        for piece in re.split(f"[{SEPARATORS}\"']", unicodedata.normalize("NFC", line))
    }


def _rows_below_header(
    path: Path, text: str, required: Collection[str], optional: Collection[str], naming: Naming
) -> list[Row]:
    header_line, separator, titles = _find_header(path, text, required, optional, naming)
    header = naming(titles)
    for column in sorted({*required, *optional}):
        if header.count(column) > 1:
            both = [repr(t) for t, name in zip(titles, header, strict=True) if name == column]
            raise DatasetError(
                f"{path}, line {header_line}: two columns are named {column!r}: "
                f"{' and '.join(both)}. Keep one."
            )
    # The added empty line comes back as an empty row, unless an open quote swallows it.
    *records, (last_line, swallowed) = _records(text + "\n\n", separator)
    if swallowed:
        raise DatasetError(f"{path}, line {last_line}: a quote is opened and never closed.")
    repeat = plain_names(titles)
    return [
        Row(path, line, titles, header, cells)
        for line, cells in records
        if line > header_line and any(cells) and plain_names(_unpadded(cells)) != repeat
    ]


def _find_header(
    path: Path, text: str, required: Collection[str], optional: Collection[str], naming: Naming
) -> tuple[int, str, list[str]]:
    """The header's line, separator and cells.

    A title such as "Staff ID" can hold the one required column, so more known columns win.
    """
    declared, known = re.match(r'"?sep=(.)', text, re.IGNORECASE), {*required, *optional}
    found = [
        (len(known & names), (line, separator, _unpadded(cells)))
        for separator in (declared[1] if declared else SEPARATORS)
        for line, cells in islice(_records(text, separator), MOST_TITLE_ROWS + 1)
        if set(required) <= (names := set(naming(cells)))
    ]
    if not found:
        raise DatasetError(f"{path} needs a header row such as '{','.join(required)}'.")
    return max(found, key=lambda each: each[0])[1]


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A quoted cell may span several lines."""
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        yield line, [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
        line = reader.line_num + 1


def _unpadded(cells: list[str]) -> list[str]:
    """Without the empty cells at the end, with which spreadsheets pad rows."""
    last = max((place for place, cell in enumerate(cells, 1) if cell), default=0)
    return cells[:last]
