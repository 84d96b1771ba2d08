"""Labeled Faces in the Wild: its photos and its official lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gaussianface.errors import DatasetError
from gaussianface.training.data.datasets import Dataset, read_people_folders

FOLDS = 10
IMAGE_FOLDERS = ("images", "lfw")


class ListedPair(NamedTuple):
    """Two photos from one of LFW's lists, and whether they show one person."""

    first: Path
    second: Path
    same: bool


def is_lfw(root: Path) -> bool:
    """Whether the folder has LFW's lists beside a folder of its photos."""
    has_lists = any(root.glob("pairs*.txt")) or any(root.glob("people*.txt"))
    return has_lists and any((root / name).is_dir() for name in IMAGE_FOLDERS)


@dataclass(frozen=True)
class Lfw:
    """A copy of LFW. View 1 splits it into training and test people; View 2 has ten folds."""

    root: Path

    @cached_property
    def everyone(self) -> Dataset:
        folder = next(self.root / name for name in IMAGE_FOLDERS if (self.root / name).is_dir())
        return replace(read_people_folders(folder), name="LFW", faces="central")

    def training_people(self) -> Dataset:
        """View 1's training people, or without that list, everyone outside its test pairs."""
        if self._lists_people:
            return self._people("peopleDevTrain.txt", "LFW View 1 training people")
        others = set(self.everyone.people) - set(self.test_people().people)
        return self.everyone.of_people(others, "LFW people outside View 1's test pairs")

    def test_people(self) -> Dataset:
        """View 1's test people, or without that list, everyone in its test pairs."""
        if self._lists_people:
            return self._people("peopleDevTest.txt", "LFW View 1 test people")
        paired = {path.parent.name for pair in self.test_pairs() for path in pair[:2]}
        return self.everyone.of_people(paired, "LFW people in View 1's test pairs")

    @property
    def _lists_people(self) -> bool:
        """Whether the lists of people are there. The usual download has only those of pairs."""
        return any(self.root.glob("peopleDev*.txt"))

    def test_pairs(self) -> list[ListedPair]:
        """View 1's test pairs."""
        return self._pairs("pairsDevTest.txt")

    def folds(self) -> list[list[ListedPair]]:
        """View 2's ten folds of pairs."""
        pairs = self._pairs("pairs.txt")
        size, left_over = divmod(len(pairs), FOLDS)
        if left_over:
            raise DatasetError(f"pairs.txt has {len(pairs)} pairs, which is not ten equal folds.")
        return [pairs[start : start + size] for start in range(0, len(pairs), size)]

    def _people(self, file: str, name: str) -> Dataset:
        people, known = set(), set(self.everyone.people)
        for where, (person, *_) in self._rows(file):
            if person not in known:
                raise DatasetError(f"{where}: there is no folder of photos for {person!r}.")
            people.add(person)
        return self.everyone.of_people(people, name)

    def _pairs(self, file: str) -> list[ListedPair]:
        pairs = []
        for where, fields in self._rows(file):
            if len(fields) == 3:
                fields.insert(2, fields[0])
            if len(fields) != 4 or not (fields[1].isdecimal() and fields[3].isdecimal()):
                raise DatasetError(f"{where}: expected 'name n n' or 'name n name n'.")
            first, second = self._photo(where, *fields[:2]), self._photo(where, *fields[2:])
            pairs.append(ListedPair(first, second, same=fields[0] == fields[2]))
        return pairs

    def _photo(self, where: str, person: str, number: str) -> Path:
        path = self.everyone.root / person / f"{person}_{int(number):04d}.jpg"
        if not path.exists():
            raise DatasetError(f"{where}: {path} does not exist.")
        return path

    def _rows(self, file: str) -> Iterator[tuple[str, list[str]]]:
        """Yield each line's file and number (for messages), and its fields.

        Empty lines, and lines that hold only counts, are skipped.
        """
        path = self.root / file
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except OSError as error:
            raise DatasetError(f"Cannot read {path}: {error.strerror}.") from error
        except UnicodeError as error:
            raise DatasetError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        # No name in LFW holds a space, a quote or any separator that a spreadsheet writes.
        rows = [re.findall(r'[^\s,;"]+', line) for line in lines]
        listed = [(n, row) for n, row in enumerate(rows, 1) if not all(map(str.isdecimal, row))]
        if not listed:
            raise DatasetError(f"{path} lists nothing.")
        for number, row in listed:
            yield f"{path}, line {number}", row


def training_photos(root: Path) -> Dataset:
    """The photos that training may use: all of a user's folder, or LFW's training people."""
    return Lfw(root).training_people() if is_lfw(root) else read_people_folders(root)
