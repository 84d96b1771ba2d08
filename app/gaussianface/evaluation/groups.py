"""Groups of people that the user supplies. None is ever inferred."""

import csv
import unicodedata
from collections.abc import Collection
from functools import partial
from pathlib import Path

from gaussianface.errors import DatasetError

_composed = partial(unicodedata.normalize, "NFC")  # macOS keeps accents apart in folder names.


def read_groups(path: Path, people: Collection[str]) -> dict[str, set[str]]:
    """From a CSV file with the columns person and group. A person may be in several groups."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError as error:
        raise DatasetError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    no_header = DatasetError(f"{path} must begin with the line 'person,group'.")
    try:
        delimiter = csv.Sniffer().sniff("".join(lines[:1]), ",;\t").delimiter
    except csv.Error:
        raise no_header from None
    table = csv.reader(lines, delimiter=delimiter)
    rows = [[_composed(cell.strip()) for cell in row] for row in table]
    head = [cell.lower() for cell in rows[0]]
    if not {"person", "group"} <= set(head):
        raise no_header
    known, groups = {_composed(person): person for person in people}, dict[str, set[str]]()
    for number, row in enumerate(rows[1:], 2):
        if any(row):
            cells = dict(zip(head, row, strict=False))
            person, group = cells.get("person", ""), cells.get("group")
            if person not in known or not group:
                raise DatasetError(
                    f"{path}, line {number}: expected an evaluated person's folder name and a "
                    f"group, but found {person!r} and {group!r}."
                )
            groups.setdefault(group, set()).add(known[person])
    if not groups:
        raise DatasetError(f"{path} lists nobody.")
    return groups
