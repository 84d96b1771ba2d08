"""List the photos in a folder, and the person whom each shows."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.errors import DatasetError
from gaussianface.results import FaceChoice
from gaussianface.user_files.photo_files import entries_under, is_photo

FIXED_LANDMARKS_FILE = "landmarks.json"


@dataclass(frozen=True)
class Dataset:
    """Paths of photos, their people, and how to find the face in them. No photo is read yet."""

    root: Path
    name: str
    paths: list[Path]
    people: list[str]
    """The person in each photo."""
    faces: FaceChoice = "largest"
    """Which face to use in a photo that shows several."""
    landmarks: Floats | None = None
    """For a set that is already aligned, the five landmarks that all photos share: (5, 2)."""
    tight: bool = False
    """Whether each photo is an upright crop of one face, which one small scan finds."""

    @cached_property
    def people_count(self) -> int:
        return len(set(self.people))

    def of_people(self, wanted: Collection[str], name: str) -> Self:
        """The subset that shows these people, under a new name."""
        paths = {path for path, who in zip(self.paths, self.people, strict=True) if who in wanted}
        return replace(self.of_photos(paths), name=name)

    def of_photos(self, wanted: Collection[Path]) -> Self:
        """The subset with these photos."""
        kept = [index for index, path in enumerate(self.paths) if path in wanted]
        return replace(
            self, paths=[self.paths[i] for i in kept], people=[self.people[i] for i in kept]
        )


def read_people_folders(root: Path) -> Dataset:
    """Read a folder with one sub-folder a person. Deeper folders count for the same person."""
    paths = [path for path in _photos_under(root) if path.parent != root]
    if not paths:
        raise DatasetError(f"{root} has no photos in sub-folders. Make one sub-folder a person.")
    people = [path.relative_to(root).parts[0] for path in paths]
    return Dataset(root, root.resolve().name, paths, people, landmarks=_fixed_landmarks(root))


def read_named_photos(root: Path) -> Dataset:
    """As `read_people_folders`, but a photo directly in `root` shows the person it is named for."""
    if not (paths := _photos_under(root)):
        raise DatasetError(f"{root} has no photos.")
    people = [p.stem if p.parent == root else p.relative_to(root).parts[0] for p in paths]
    return Dataset(root, root.resolve().name, paths, people, landmarks=_fixed_landmarks(root))


def read_unlabelled(root: Path) -> Dataset:
    """Read tight crops of faces at any depth under `root`. Each counts as a different person."""
    paths = _photos_under(root)
    if not paths:
        raise DatasetError(f"{root} has no photos.")
    people = [path.relative_to(root).as_posix() for path in paths]
    return Dataset(root, root.resolve().name, paths, people, faces="central", tight=True)


def _photos_under(root: Path) -> list[Path]:
    if not root.is_dir():
        raise DatasetError(f"{root} is not a folder.")
    return [path for path in entries_under(root) if is_photo(path)]


def _fixed_landmarks(root: Path) -> Floats | None:
    path = root / FIXED_LANDMARKS_FILE
    if not path.exists():
        return None
    try:
        return np.array(json.loads(path.read_bytes()), float).reshape(5, 2)
    except (ValueError, TypeError) as error:
        raise DatasetError(f"{path} must hold a JSON list of five [x, y] points.") from error
