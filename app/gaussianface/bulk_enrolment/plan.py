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
    faulty: bool = False
    """A fault in their rows has been reported. Such rows may only end their access earlier."""

    @property
    def origin(self) -> str:
        """How messages name the person: by their first CSV line, or by their first photo."""
        return self.first_row or self.photos[0].origin


@dataclass
class Roster:
    """What a list or a folder holds, and what `--sync` needs to tell who has left it."""

    people: list[Person] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    """Every id that it names, with or without a fault."""
    unread: list[tuple[str, str | None]] = field(default_factory=list)
    """Where each row is that could not be read, and the id that it seems to have."""
    stray_cells: dict[str, str] = field(default_factory=dict)
    """Text that belongs to no row, such as a line above the header, and where it is."""


@dataclass
class Report:
    """Counts, and a line of text for each thing that needs the user's attention."""

    enrolled: int = 0
    unchanged: int = 0
    """These two count photos."""
    without_photo: int = 0
    """The people whose rows name no photo, and who were made or kept up to date."""
    suspended: int = 0
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, other: "Report") -> None:
        self.enrolled += other.enrolled
        self.unchanged += other.unchanged
        self.without_photo += other.without_photo
        self.suspended += other.suspended
        self.failures += other.failures
        self.warnings += other.warnings

    def lines(self, *, with_suspended: bool) -> list[str]:
        counts = [f"Photos enrolled: {self.enrolled}.", f"Already enrolled: {self.unchanged}."]
        counts += [f"People without a photo: {self.without_photo}."] * bool(self.without_photo)
        counts += [f"Suspended: {self.suspended}."] * with_suspended
        return [
            *(f"Warning: {line}" for line in self.warnings),
            *(f"Failed: {line}" for line in self.failures),
            " ".join([*counts, f"Failures: {len(self.failures)}."]),
        ]
