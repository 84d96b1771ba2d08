"""The people to enrol, and the report of how their enrolment went."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gaussianface.client.options import Details


class Photo(NamedTuple):
    path: Path
    origin: str
    """How messages name the photo: by its line in the CSV file, or by its path."""


@dataclass
class Person:
    subject_id: str
    photos: list[Photo] = field(default_factory=list)
    details: Details = field(default_factory=lambda: Details())
    first_row: str | None = None

    @property
    def origin(self) -> str:
        """How messages name the person: by their first CSV line, or by their first photo."""
        return self.first_row or self.photos[0].origin


@dataclass
class Report:
    """Counts of photos, and a line of text for each thing that needs the user's attention."""

    enrolled: int = 0
    unchanged: int = 0
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Report") -> None:
        self.enrolled += other.enrolled
        self.unchanged += other.unchanged
        self.failures += other.failures
        self.warnings += other.warnings
