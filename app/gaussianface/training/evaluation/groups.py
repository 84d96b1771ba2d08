"""Read the groups of people that the user supplies. No group is ever inferred from a photo."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from gaussianface.errors import DatasetError
from gaussianface.user_files.spreadsheets import Row, read_rows


def read_groups(path: Path, people: Collection[str]) -> dict[str, set[str]]:
    """Each group's members, from a CSV file with the columns person and group.

    `people` are the evaluated people's folder names. A person may be in several groups. Letter
    case, spacing and a final full stop make no difference. A group takes its commonest spelling.
    """
    folders: dict[str, list[str]] = {}
    for person in sorted(people):
        folders.setdefault(_comparable(person), []).append(person)
    spellings: dict[str, Counter[str]] = {}
    groups: dict[str, set[str]] = {}
    for row in read_rows(path, ("person", "group")):
        person = _folder_named_in(row, folders)
        if not row["group"]:
            raise row.error(f"{person!r} has no group.")
        group = _comparable(row["group"])
        spellings.setdefault(group, Counter())[" ".join(row["group"].split())] += 1
        groups.setdefault(group, set()).add(person)
    if not groups:
        raise DatasetError(f"{path} lists nobody.")
    return {spellings[group].most_common(1)[0][0]: members for group, members in groups.items()}


def _folder_named_in(row: Row, folders: dict[str, list[str]]) -> str:
    typed = row["person"]
    similar = folders.get(_comparable(typed), [])
    # macOS keeps accents apart from their letters in folder names.
    found = [name for name in similar if unicodedata.normalize("NFC", name) == typed] or similar
    if not found:
        raise row.error(f"expected an evaluated person's folder name, but found {typed!r}.")
    if len(found) > 1:
        raise row.error(f"{typed!r} could be {' or '.join(map(repr, found))}. Spell it exactly.")
    return found[0]


def _comparable(name: str) -> str:
    """The form in which names are compared. Spreadsheets save 007 as 7, so those are equal."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
    return plain.lstrip("0") or "0" if plain.isdecimal() else plain
