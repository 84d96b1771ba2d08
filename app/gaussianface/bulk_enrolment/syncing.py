"""Work out what `--sync` would change. It suspends those who have left, and reinstates nobody."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo

from gaussianface.bulk_enrolment.changes import changed_fields
from gaussianface.bulk_enrolment.plan import Report, Roster
from gaussianface.errors import DatasetError
from gaussianface.results.subjects import Subject

MOST_SUSPENDED = 0.1  # Of those who have access, unless the user allows more.


@dataclass(frozen=True)
class Sync:
    leavers: list[Subject]
    with_access: int
    """How many subjects are neither suspended nor past their end date."""

    def require_few_leavers(self) -> None:
        if len(self.leavers) > MOST_SUSPENDED * self.with_access:
            raise DatasetError(
                f"This would suspend {len(self.leavers)} of {self.with_access} people, which is "
                "more than a tenth, so nothing was changed. Check that the list is whole. If so "
                "many have left, add --allow-many-leavers."
            )


def plan_sync(roster: Roster, subjects: Mapping[str, Subject], report: Report) -> Sync:
    """Somebody has left if the list lacks their id, and no doubtful row could be theirs."""
    with_access = [
        each for each in subjects.values() if each.status not in ("suspended", "expired")
    ]
    absent = [each for each in with_access if each.subject_id not in roster.ids]
    # In a row that could not be read, even the id may stand in the wrong column.
    unknown = [origin for origin, subject_id in roster.unread if subject_id not in subjects]
    if absent and unknown:
        report.failures.append(
            f"{unknown[0]}: this row could be anybody's, so nobody is suspended until it is "
            f"corrected. The list seems to lack {len(absent)} of those who have access."
        )
        absent = []
    new = {
        _loosely(each.subject_id): each for each in roster.people if each.subject_id not in subjects
    }
    leavers = []
    for subject in absent:
        ids = [subject.subject_id, *subject.former_ids]
        if alike := next(filter(None, (new.get(_loosely(each)) for each in ids)), None):
            alike.faulty = True
            report.failures.append(
                f"{alike.origin}: {alike.subject_id} may be the subject {subject.subject_id}, whom "
                "the list lacks. Correct the id, or suspend that subject yourself."
            )
        elif origin := roster.stray_cells.get(subject.subject_id):
            report.failures.append(
                f"{origin}: {subject.subject_id} stands above the header, or between quotes that "
                "span rows, and was not suspended. Correct that line."
            )
        else:
            leavers.append(subject)
    return Sync(leavers, len(with_access))


def preview(
    sync: Sync, roster: Roster, subjects: Mapping[str, Subject], zone: tzinfo
) -> Iterator[str]:
    """A line for each person whom the list adds, changes or suspends."""
    for person in roster.people:
        if (subject := subjects.get(person.subject_id)) is None:
            if not person.faulty:
                yield f"Add: {_named(person.subject_id, person.details.get('name'))}"
        elif fields := changed_fields(person, subject, zone):
            yield f"Change: {_named(subject.subject_id, subject.name)}: {', '.join(fields)}"
    for leaver in sync.leavers:
        yield f"Suspend: {_named(leaver.subject_id, leaver.name)}"


def _named(subject_id: str, name: str | None) -> str:
    return f"{subject_id} ({name})" if name else subject_id


def _loosely(subject_id: str) -> str:
    """Without what a spreadsheet or a typist changes: leading zeros, case and punctuation."""
    return "".join(filter(str.isalnum, subject_id)).casefold().lstrip("0")
