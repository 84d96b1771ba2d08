"""List, describe, change and unlock subjects."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit, lockout
from gaussianface.errors import InvalidRequestError
from gaussianface.people.details import (
    NO_CONSENT,
    consent_of,
    require_same_subject,
    status_of,
    write_details,
)
from gaussianface.people.removal import withdraw_consent
from gaussianface.people.renaming import change_id
from gaussianface.people.search.gallery import Gallery
from gaussianface.results.collections import LedgerKind
from gaussianface.results.subjects import (
    AuditEntry,
    ListedStatus,
    StoredFace,
    Subject,
    SubjectPage,
    SubjectRecord,
)
from gaussianface.storage import ledger
from gaussianface.storage.cursors import next_cursor, number_in
from gaussianface.storage.database import count_change
from gaussianface.storage.faces import read_faces
from gaussianface.storage.search_text import folded
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import (
    SubjectRow,
    find_subject,
    in_callers_groups,
    in_groups,
    read_subjects,
)
from gaussianface.storage.tables import faces, former_ids, subject_columns, subjects
from gaussianface.times import as_datetime


class SubjectFilter(NamedTuple):
    """A subject must meet all that are given."""

    needs_reenrolment: bool | None = None
    q: str | None = None
    """Each of its words is part of the id or the name."""
    group: str | None = None
    status: ListedStatus | None = None


class SubjectAdmin:
    """`key` is the caller's key's id. `created_at`, if given, must be the subject's."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery
        self._database, self._served_id = store.database, store.registry.served_id

    def subject(self, subject_id: str) -> Subject:
        with self._database.reading() as connection:
            return self._described(connection, [find_subject(connection, subject_id)])[0]

    def page(self, wanted: SubjectFilter, limit: int, cursor: int | None) -> SubjectPage:
        """In the order of enrolment."""
        chosen = self._conditions(wanted)
        with self._database.reading() as connection:
            chosen.append(in_callers_groups())
            after = subjects.c.number > (number_in(connection, cursor) or 0)
            query = subjects.select().where(*chosen, after).order_by(subjects.c.number)
            rows = read_subjects(connection, query.limit(limit + 1))
            count = sa.select(sa.func.count()).select_from(subjects).where(*chosen)
            return SubjectPage(
                subjects=self._described(connection, rows[:limit]),
                total=connection.execute(count).scalar_one(),
                next=next_cursor(connection, rows, limit),
            )

    def record(self, subject_id: str) -> SubjectRecord:
        """All that is held about the subject, and nothing about others who had their ids."""
        with self._database.reading() as connection:
            subject = find_subject(connection, subject_id)
            counts = {
                column.table.name: connection.execute(
                    sa.select(sa.func.count()).where(column == subject.number)
                ).scalar_one()
                for column in subject_columns()
                if column.table not in (faces, former_ids)
            }
            return SubjectRecord(
                collection=ledger.Hashes.of_scope(connection).collection_id,
                subject=self._described(connection, [subject])[0],
                trail=[AuditEntry(**row._asdict()) for row in audit.history(connection, subject)],
                other_rows={table: count for table, count in counts.items() if count},
            )

    def update(
        self, key: str, subject_id: str, columns: dict[str, Any], created_at: float | None = None
    ) -> Subject:
        """`columns` come from `parse_details`. All of them are set, or none."""
        columns = dict(columns)
        new_id = columns.pop("id", subject_id)
        if withdrawing := NO_CONSENT.items() <= columns.items():
            columns = {name: columns[name] for name in columns.keys() - NO_CONSENT.keys()}
        with self._database.writing() as connection:
            require_same_subject(subject := find_subject(connection, subject_id), created_at)
            if withdrawing:
                _withdraw(connection, key, subject)
            change_details(connection, key, subject, columns)
            if new_id != subject_id:
                change_id(self._store, connection, key, subject_id, new_id)
            updated = read_subjects(connection, subjects.select().where(subjects.c.id == new_id))
            (described,) = self._described(connection, updated)
        if withdrawing:
            self._database.empty_log()
        return described

    def unlock(self, key: str, subject_id: str, created_at: float | None = None) -> None:
        with self._database.writing() as connection:
            require_same_subject(subject := find_subject(connection, subject_id), created_at)
            lockout.set_failures(connection, subject, 0)
            audit.record(connection, key, "unlock", subject_id)

    def _conditions(self, wanted: SubjectFilter) -> list[sa.ColumnElement[bool]]:
        words = folded(wanted.q or "").split()
        chosen = [subjects.c.search_text.contains(word, autoescape=True) for word in words]
        if wanted.needs_reenrolment is not None:
            chosen.append(~self._up_to_date() if wanted.needs_reenrolment else self._up_to_date())
        if wanted.group is not None:
            chosen.append(in_groups([wanted.group]))
        if wanted.status is not None:
            chosen.append(_has_status(wanted.status, self._database.clock()))
        return chosen

    def _up_to_date(self) -> sa.ColumnElement[bool]:
        """Whether a subject has a readable template from the served bundle."""
        self._gallery.refresh()  # Loading the templates finds the unreadable ones.
        # Written into the statement, since there may be more than it takes as parameters.
        numbers = list(self._store.unreadable)
        unreadable = sa.bindparam("unreadable", numbers, sa.BigInteger, literal_execute=True)
        served = (faces.c.subject == subjects.c.number) & (faces.c.model == self._served_id)
        return sa.exists().where(served) & subjects.c.number.not_in(unreadable)

    def _described(self, connection: sa.Connection, rows: Sequence[SubjectRow]) -> list[Subject]:
        stored, earlier = defaultdict(list), defaultdict(list)
        numbers = [row.number for row in rows]
        found = read_faces(connection, faces.c.subject.in_(numbers))
        for face in sorted(found, key=lambda face: face.created_at):
            readable = self._store.cipher.decrypt(face) is not None
            stored[face.subject].append(
                StoredFace(
                    face_id=face.id,
                    model=face.model,
                    created_at=as_datetime(face.created_at),
                    readable=readable,
                )
            )
        own = former_ids.select().where(former_ids.c.subject.in_(numbers))
        for former in sorted(connection.execute(own), key=lambda former: former.until):
            earlier[former.subject].append(former.id)
        return [self._subject(row, stored[row.number], earlier[row.number]) for row in rows]

    def _subject(
        self, row: SubjectRow, stored: list[StoredFace], earlier_ids: list[str]
    ) -> Subject:
        return Subject(
            subject_id=row.id,
            name=row.name,
            status=status_of(row, now := self._database.clock()),
            valid_from=as_datetime(row.valid_from),
            valid_until=as_datetime(row.valid_until),
            suspended=row.suspended,
            groups=list(row.groups),
            consent=consent_of(row),
            former_ids=earlier_ids,
            created_at=as_datetime(row.created_at),
            active_at=as_datetime(row.active_at),
            faces=stored,
            needs_reenrolment=not any(f.readable and f.model == self._served_id for f in stored),
            failures=row.failures,
            locked=row.failures >= lockout.FREE_FAILURES,
            locked_until=as_datetime(lockout.locked_until(row, now)),
            disabled=row.failures >= lockout.MOST_FAILURES,
        )


def change_details(
    connection: sa.Connection, key: str, subject: SubjectRow, columns: dict[str, Any]
) -> None:
    """Set those of the columns that differ, tell the replicas, and record it."""
    if not (differing := {n: v for n, v in columns.items() if v != getattr(subject, n)}):
        return
    changed = count_change(connection, removes=False)
    write_details(connection, subject, columns | {"changed": changed})
    kind: LedgerKind | None = None
    if "suspended" in differing:
        kind = "suspended" if differing["suspended"] else "reinstated"
        ledger.record_subject(connection, kind, subject)
    fields = {"consent" if name in NO_CONSENT else name for name in differing}
    audit.record(connection, key, "update", subject.id, kind, changes=",".join(sorted(fields)))


def _withdraw(connection: sa.Connection, key: str, subject: SubjectRow) -> None:
    if subject.consent_at is not None:
        withdraw_consent(connection, key, subject)
    # A caller who sends null for "unchanged" must not lose the faces.
    elif connection.scalar(sa.select(sa.exists().where(faces.c.subject == subject.number))):
        raise InvalidRequestError(
            "No consent is recorded for this subject, so none was withdrawn and nothing was "
            "changed. To erase their faces, delete the subject.",
            "consent",
        )


def _has_status(status: ListedStatus, now: float) -> sa.ColumnElement[bool]:
    """As `details.status_of`, in SQL. A locked subject also has one of the other statuses."""
    if status == "locked":
        return subjects.c.failures >= lockout.FREE_FAILURES
    own_status = sa.case(
        (subjects.c.suspended, "suspended"),
        (subjects.c.valid_from > now, "not_yet_valid"),
        (subjects.c.valid_until < now, "expired"),
        else_="active",
    )
    return own_status == status
