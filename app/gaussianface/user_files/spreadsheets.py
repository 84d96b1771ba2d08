"""Read a CSV file as spreadsheets save it.

Cells may be separated by commas, semicolons, tabs or bars, or by what a `sep=` line names. Title
rows may stand above the header, and the columns may come in any order and letter case.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from gaussianface.errors import DatasetError

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    """The line of the file on which the row starts, counted from one."""
    header: list[str]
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

    def error(self, problem: str) -> DatasetError:
        """An error to raise, which names the file and the line."""
        return DatasetError(f"{self.path}, line {self.line}: {problem}")


def read_rows(path: Path, required: Collection[str], optional: Collection[str] = ()) -> list[Row]:
    """The rows below the header, which is the first row to hold all the `required` columns.

    Give columns in lower case with underscores: `valid_from` also finds "Valid From". Empty rows
    and repeats of the header are left out. Raises `DatasetError` if the file cannot be used.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        return _rows_below_header(path, text, required, optional)
    except OSError as error:
        raise DatasetError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise DatasetError(f"{path} cannot be read as CSV: {error}.") from error


def _rows_below_header(
    path: Path, text: str, required: Collection[str], optional: Collection[str]
) -> list[Row]:
    header_line, separator, header = _find_header(path, text, required)
    for column in sorted({*required, *optional}):
        if header.count(column) > 1:
            raise DatasetError(f"{path}, line {header_line}: two columns are named {column!r}.")
    # The added empty line comes back as an empty row, unless an open quote swallows it.
    *records, (last_line, swallowed) = _records(text + "\n\n", separator)
    if swallowed:
        raise DatasetError(f"{path}, line {last_line}: a quote is opened and never closed.")
    return [
        Row(path, line, header, cells)
        for line, cells in records
        if line > header_line and any(cells) and _column_names(cells) != header
    ]


def _find_header(path: Path, text: str, required: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's line, separator and column names."""
    declared = re.match(r'"?sep=(.)', text, re.IGNORECASE)
    for separator in declared[1] if declared else SEPARATORS:
        for line, cells in _records(text, separator):
            if set(required) <= set(names := _column_names(cells)):
                return line, separator, names
    raise DatasetError(f"{path} needs a header row such as '{','.join(required)}'.")


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A quoted cell may span several lines."""
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        yield line, [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
        line = reader.line_num + 1


def _column_names(cells: list[str]) -> list[str]:
    """The cells as column names: 'Valid From' gives 'valid_from'.

    Empty cells at the end are dropped, since spreadsheets pad rows with them.
    """
    names = [re.sub(r"[\s_-]+", "_", cell.casefold()) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names
