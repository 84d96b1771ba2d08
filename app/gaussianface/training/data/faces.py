"""The faces of a data set, as rows of descriptors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gaussianface.arrays import Flags, Floats, Integers
from gaussianface.features.descriptors import Descriptors


@dataclass(frozen=True)
class Faces:
    """The photos in which a face was found. Paths, people and descriptors have one row a photo."""

    name: str
    paths: Sequence[Path]
    people: NDArray[np.str_]
    descriptors: Descriptors

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def person_numbers(self) -> Integers:
        """Each row's person, numbered from zero in the order of their names."""
        return np.unique(self.people, return_inverse=True)[1]

    def embeddings(self, descriptor: str) -> Floats:
        """One row a face: `embedding` itself, or the sum of `regions` or of `patches`."""
        values = self.descriptors[descriptor]
        summed: Floats = values.reshape(len(self), -1, values.shape[-1]).sum(1)
        return summed

    def take(self, rows: Integers | Flags) -> Self:
        """The subset at these row numbers, or where this mask is true."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            paths=[self.paths[row] for row in rows],
            people=self.people[rows],
            descriptors={name: array[rows] for name, array in self.descriptors.items()},
        )

    def rows_of(self, paths: Iterable[Path]) -> Integers:
        """Each photo's row, or -1 if it is not among these faces."""
        rows = {path: row for row, path in enumerate(self.paths)}
        return np.array([rows.get(path, -1) for path in paths])

    def summary(self) -> dict[str, str | int]:
        """The set's name and size, for the model card."""
        return {"name": self.name, "people": len(set(self.people)), "photos": len(self)}
