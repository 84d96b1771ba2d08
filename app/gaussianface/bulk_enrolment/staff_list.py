"""Read the people in a CSV file that has a row for each photo."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast, get_args

from gaussianface.bulk_enrolment import consent
from gaussianface.bulk_enrolment.dates import DateOrder, iso_date, order_shown_by
from gaussianface.bulk_enrolment.plan import Person, Photo, Report
from gaussianface.client.options import Details
from gaussianface.errors import DatasetError
from gaussianface.user_files.spreadsheets import Row, read_rows

REQUIRED, DATES = ("id", "photo"), ("valid_from", "valid_until")
OPTIONAL = ("name", *DATES, "groups", *consent.COLUMNS)
ANY_DATE = (*DATES, "consent_given_at")
NO_GROUPS = "-"  # An empty cell leaves the groups as they are.
NOT_CHANGED = " No name or date was changed for it."
# People write ="0042" or '0042 to keep a spreadsheet from dropping leading zeros.
KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d+)""")
TAKEN_FOR_A_NUMBER = re.compile(r"\d[.,]\d+E\+\d+|\dE\+\d+|\d+[.,]0+|\d{1,3}(,\d{3})+", re.I)


def read_staff_list(path: Path, order: DateOrder | None, report: Report) -> list[Person]:
    """The file's people. Rows with the same id are one person.

    A bad name or date in one row fails all that person's rows. Otherwise a visitor whose end date
    is misspelt in one row could be enrolled from another row, with no end date.
    """
    rows = read_rows(path, REQUIRED, OPTIONAL)
    if rows and (ignored := set(rows[0].header) - {*REQUIRED, *OPTIONAL, ""}):
        report.warnings.append(
            f"{path}: ignored the columns {', '.join(sorted(ignored))}. "
            f"Those that count are {', '.join(REQUIRED + OPTIONAL)}."
        )
    _check_unnamed_columns(rows, report)
    by_id: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        try:
            by_id[_subject_id(row)].append(row)
        except DatasetError as error:
            report.failures.append(error.detail + NOT_CHANGED)
    readable = [row for own in by_id.values() for row in own]
    order = order or order_shown_by(
        row[column] for row in readable for column in (*ANY_DATE, "consent")
    )

    people = []
    for subject_id, own in by_id.items():
        try:
            details = _details(own, order)
        except DatasetError as error:
            others = f" None of the {len(own)} rows with this id was enrolled." * (len(own) > 1)
            report.failures.append(error.detail + others + NOT_CHANGED)
            continue
        # Somebody without a photo is kept too, since their row may end their access.
        if (photos := _photos(subject_id, own, report)) or details:
            people.append(Person(subject_id, photos, details, f"{path}, line {own[0].line}"))
    return people


def _check_unnamed_columns(rows: list[Row], report: Report) -> None:
    """A column without a header is ignored. If it holds dates, a leaver could keep their access."""
    first_cells: dict[int, tuple[Row, str]] = {}
    for row in rows:
        for number, (name, cell) in enumerate(zip(row.header, row.cells, strict=False), 1):
            if not cell or name:
                continue
            first_cells.setdefault(number, (row, cell))
            if _is_date(cell):
                raise row.error(
                    f"column {number} holds the date {cell}, and has no header. "
                    f"Name it {' or '.join(DATES)}, or anything else to have it ignored."
                )
    for number, (row, cell) in first_cells.items():
        report.warnings.append(f"{row.path}: ignored column {number} ({cell}): it has no header.")


def _is_date(cell: str) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return bool(iso_date(cell, order))
    return False


def _subject_id(row: Row) -> str:
    if not (cell := row["id"]):
        raise row.error("the id is empty.")
    if kept := KEPT_AS_TEXT.fullmatch(cell):
        return kept[1] or kept[2] or cell
    if TAKEN_FOR_A_NUMBER.fullmatch(cell):
        raise row.error(
            f"the id {cell} looks like a number that a spreadsheet reformatted. Format the column "
            f'as text and type it again, or write ="{cell}" if it is right.'
        )
    return cell


def _details(rows: list[Row], order: DateOrder | None) -> Details:
    """One person's details. Each may stand in any of their rows, but they must agree."""
    first_seen: dict[str, tuple[str, int]] = {}
    for row, column in ((row, column) for row in rows for column in OPTIONAL if row[column]):
        try:
            value = iso_date(row[column], order) if column in ANY_DATE else row[column]
        except ValueError as error:
            raise row.error(f"{column} {row[column]!r} {error}") from error
        earlier, line = first_seen.setdefault(column, (value, row.line))
        if earlier.casefold().split() != value.casefold().split():
            raise row.error(f"line {line} has the same id and another {column}. Is it one person?")
    cells = {column: value for column, (value, _) in first_seen.items()}
    details: Any = {column: cells[column] for column in ("name", *DATES) if column in cells}
    if "groups" in cells:
        names = (name.strip() for name in re.split(r"[,;|\n]", cells["groups"]))
        details["groups"] = [name for name in names if name not in ("", NO_GROUPS)]
    try:
        if given := consent.consent_in(cells, order):
            details["consent"] = given
    except ValueError as error:
        raise rows[0].error(str(error)) from error
    return cast(Details, details)


def _photos(subject_id: str, rows: list[Row], report: Report) -> list[Photo]:
    photos = []
    for row in rows:
        origin = f"{row.path}, line {row.line}"
        try:
            photos.append(photo := Photo(_find_photo(row), origin))
        except DatasetError as error:
            report.failures.append(error.detail)
            continue
        for name in {photo.path.stem, photo.path.parent.name}:
            if subject_id.isdigit() and re.fullmatch(f"0+{subject_id}", name):
                report.warnings.append(
                    f"{origin}: the id is {subject_id} and the photo is named {name}. "
                    "A spreadsheet may have dropped the id's leading zeros."
                )
    return photos


def _find_photo(row: Row) -> Path:
    """The path of the row's photo, which the row gives relative to the CSV file.

    As on Windows, either slash works and letter case is ignored.
    """
    if not (cell := row["photo"]):
        raise row.error("the photo is empty.")
    path = row.path.parent
    try:
        for part in Path(cell.replace("\\", "/")).parts:
            alike = (
                [path / part] if (path / part).exists() else _listing(path).get(_folded(part), [])
            )
            (path,) = alike
    except (OSError, ValueError):
        start = row.path.absolute().parent
        raise row.error(f"there is no file {cell}. Paths start from {start}.") from None
    return path


@cache
def _listing(folder: Path) -> dict[str, list[Path]]:
    entries = defaultdict(list)
    for path in folder.iterdir():
        entries[_folded(path.name)].append(path)
    return entries


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
