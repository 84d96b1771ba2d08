"""Read the people in a CSV file that has a row for each person, or for each of their photos."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from gaussianface.bulk_enrolment import columns, consent
from gaussianface.bulk_enrolment.dates import DateOrder, is_placeholder, iso_date, order_shown_by
from gaussianface.bulk_enrolment.plan import Person, Photo, Report, Roster
from gaussianface.client.options import Details
from gaussianface.errors import DatasetError, InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.user_files.spreadsheets import Row, read_rows, stray_cells

DATES = ("valid_from", "valid_until")
AS_WRITTEN, LISTS = ("name", "email", "external_id", *DATES), ("groups", "badges")
ANY_DATE = (*DATES, "consent_given_at")
NONE = "-"  # Empties a list. An empty cell leaves it as it is.
NOT_CHANGED = " No name or date was changed for it."
# People write ="0042" or '0042 to keep a spreadsheet from dropping leading zeros.
KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d+)""")
TAKEN_FOR_A_NUMBER = re.compile(
    r"\d[.,]\d+E\+\d+|\dE\+\d+|\d+[.,]0+|\d{1,3}([,\xa0\u202f]\d{3})+", re.I
)
# A failed look-up in a spreadsheet, or a database's empty value.
NO_VALUE = re.compile(r"#(N/A|NV|REF!|VALUE!|NAME\?|NULL!|DIV/0!|#+)|NULL|NaN|N/A|TB[ACD]", re.I)
# A report's last lines stand in the first column, where they would pass for people with no photo.
FOOTER = re.compile(
    r"\W+|((grand |sub)?totals?|sum|count|page|end of|(report )?(generated|exported|printed))"
    r"([\s:].*)?|\(?\d+ (rows?|records?|people|employees)\b.*|# .*",
    re.I,
)


def read_staff_list(
    path: Path, order: DateOrder | None, report: Report, ignored: Collection[str] = ()
) -> Roster:
    """The file's people. Rows with the same id are one person. `ignored` names unwanted columns.

    A bad name or date in one row fails all that person's rows. Otherwise a visitor whose end date
    is misspelt in one row could be enrolled from another row, with no end date.
    """
    naming = partial(columns.column_names, ignored=ignored)
    if not (rows := read_rows(path, ["id"], columns.OTHER_HEADERS, naming)):
        return Roster()
    report.warnings += columns.check_unread_columns(rows, ignored)
    roster, by_id = Roster(stray_cells=stray_cells(rows)), defaultdict[str, list[Row]](list)
    for row in rows:
        try:
            if _is_footer(row):
                report.warnings.append(f"{row.origin}: skipped, as {row['id']!r} is no person.")
                roster.ids.add(row["id"])
            else:
                by_id[_subject_id(row)].append(row)
        except DatasetError as error:
            report.failures.append(error.detail + NOT_CHANGED)
            roster.unread.append((row.origin, None))
    readable = [row for own in by_id.values() for row in own]
    order = order or order_shown_by(
        row[column] for row in readable for column in (*ANY_DATE, "consent")
    )
    roster.ids |= set(by_id)
    for subject_id, own in by_id.items():
        try:
            roster.people.append(_person(subject_id, own, order, report))
        except DatasetError as error:
            others = f" None of the {len(own)} rows with this id was enrolled." * (len(own) > 1)
            report.failures.append(error.detail + others + NOT_CHANGED)
            roster.unread.append((own[0].origin, subject_id))
    _refuse_shared_badges(roster.people, report)
    return roster


def _person(subject_id: str, rows: list[Row], order: DateOrder | None, report: Report) -> Person:
    first, cells = rows[0], _cells(rows, order)
    details: Any = {column: cells[column] for column in AS_WRITTEN if column in cells}
    details |= {column: _items(first, column, cells[column]) for column in LISTS if column in cells}
    person = Person(subject_id, [], cast(Details, details), first.origin)
    try:
        if given := consent.consent_in(cells, order):
            person.details["consent"] = given
    except consent.NoConsentError as error:
        report.failures.append(first.error(str(error)).detail)
        person.faulty = True
        return person
    except ValueError as error:
        raise first.error(str(error)) from error
    with_photo = [row for row in rows if row["photo"]]
    person.photos = _photos(subject_id, with_photo, report)
    person.faulty = bool(with_photo) and not person.photos
    if person.photos and not given and "consent" in first.header:
        report.warnings.append(f"{first.origin}: consent is empty, so this list records none.")
    return person


def _is_footer(row: Row) -> bool:
    others = [cell for cell in row.cells if cell and cell != row["id"]]
    return bool(FOOTER.fullmatch(row["id"])) and all(map(str.isdigit, others))


def _subject_id(row: Row) -> str:
    if not (cell := row["id"]):
        raise row.error("the id is empty.")
    return _identifier(row, "id", cell)


def _identifier(row: Row, kind: str, cell: str) -> str:
    """An id or a badge, which a spreadsheet must not have treated as a number."""
    if kept := KEPT_AS_TEXT.fullmatch(cell):
        cell = kept[1] or kept[2] or cell
    elif TAKEN_FOR_A_NUMBER.fullmatch(cell):
        raise row.error(
            f"the {kind} {cell} looks like a number that a spreadsheet reformatted. Format the "
            f'column as text and type it again, or write ="{cell}" if it is right.'
        )
    elif NO_VALUE.fullmatch(cell):
        raise row.error(
            f'the {kind} is {cell}, which stands for none. If it is right, write ="{cell}".'
        )
    try:
        return clean_id(cell)
    except InvalidRequestError as error:
        raise row.error(
            error.detail if kind == "id" else f"a badge is written as an id. {error.detail}"
        ) from None


def _cells(rows: list[Row], order: DateOrder | None) -> dict[str, str]:
    """One person's filled cells. Each may stand in any of their rows, but they must agree."""
    first_seen: dict[str, tuple[str, int]] = {}
    for row in rows:
        for column in filter(row.__getitem__, (*AS_WRITTEN, *LISTS, *consent.COLUMNS)):
            value = _date(row, column, order) if column in ANY_DATE else row[column]
            earlier, line = first_seen.setdefault(column, (value, row.line))
            if earlier.casefold().split() != value.casefold().split():
                raise row.error(
                    f"line {line} has the same id and another {column}. Is it one person?"
                )
    return {column: value for column, (value, _) in first_seen.items()}


def _date(row: Row, column: str, order: DateOrder | None) -> str:
    cell = row[column]
    if column == "valid_from":  # Somebody may really have started in 1975.
        with suppress(ValueError):
            return iso_date(cell, order)
    if is_placeholder(cell):
        meaning = "no end" if column == "valid_until" else "no date"
        raise row.error(
            f"{column} {cell!r} looks like a placeholder for {meaning!r}. If it is, leave the cell "
            "empty. If not, write the real date."
        )
    try:
        return iso_date(cell, order)
    except ValueError as error:
        raise row.error(f"{column} {cell!r} {error}") from error


def _items(row: Row, column: str, cell: str) -> list[str]:
    if column == "badges" and TAKEN_FOR_A_NUMBER.fullmatch(cell):  # 12,345 is not two badges.
        return [_identifier(row, "badge", cell)]
    items = [item.strip() for item in re.split(r"[,;|\n]", cell)]
    items = [item for item in items if item not in ("", NONE)]
    return [_identifier(row, "badge", item) for item in items] if column == "badges" else items


def _refuse_shared_badges(people: list[Person], report: Report) -> None:
    """Otherwise the badge would go to whichever row was sent first."""
    holders = defaultdict(list)
    for person in people:
        for badge in set(person.details.get("badges", [])):
            holders[badge].append(person)
    for badge, sharing in holders.items():
        for person in sharing if len(sharing) > 1 else []:
            other = next(each for each in sharing if each is not person)
            report.failures.append(
                f"{person.origin}: {other.subject_id} has the badge {badge} too. Give it to one."
            )
            person.faulty = True


def _photos(subject_id: str, rows: list[Row], report: Report) -> list[Photo]:
    photos = []
    for row in rows:
        try:
            photos.append(photo := Photo(_find_photo(row), row.origin))
        except DatasetError as error:
            report.failures.append(error.detail)
            continue
        for name in {photo.path.stem, photo.path.parent.name}:
            if subject_id.isdigit() and re.fullmatch(f"0+{subject_id}", name):
                report.warnings.append(
                    f"{row.origin}: the id is {subject_id} and the photo is named {name}. "
                    "A spreadsheet may have dropped the id's leading zeros."
                )
    return photos


def _find_photo(row: Row) -> Path:
    """The path of the row's photo, which the row gives relative to the CSV file.

    As on Windows, either slash works and letter case is ignored.
    """
    cell, path = row["photo"], row.path.parent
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
