"""List, change, unlock and delete subjects, and read the audit trail."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from gaussianface.errors import NotFoundError
from gaussianface.results.subjects import (
    Action,
    AuditEntry,
    AuditPage,
    StoredFace,
    Subject,
    SubjectPage,
)
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.audit import AuditFilter
from gaussianface.subjects.audit_csv import csv_lines
from gaussianface.subjects.details import folded, status_of, write_details
from gaussianface.subjects.search.gallery import Gallery
from gaussianface.subjects.storage.database import ROWS_A_BATCH, count_change
from gaussianface.subjects.storage.store import FACES_WITH_OWNERS, Store, find_subject
from gaussianface.subjects.storage.tables import faces, removals, subjects
from gaussianface.subjects.times import as_datetime


class SubjectAdmin:
    """`key`, in every method, is the id under which the trail records the caller."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery = store, gallery
        self._database, self._served_id = store.database, store.registry.served_id

    def subject(self, subject_id: str) -> Subject:
        with self._database.reading() as connection:
            return self._described(connection, [find_subject(connection, subject_id)])[0]

    def page(
        self, limit: int, cursor: int | None, needs_reenrolment: bool | None, text: str | None
    ) -> SubjectPage:
        """In the order of enrolment. `text` is part of an id or a name."""
        chosen = []
        if needs_reenrolment is not None:
            chosen.append(~self._up_to_date() if needs_reenrolment else self._up_to_date())
        if text:
            chosen.append(subjects.c.search_text.contains(folded(text), autoescape=True))
        query = subjects.select().where(*chosen, subjects.c.number > (cursor or 0))
        count = sa.select(sa.func.count()).select_from(subjects).where(*chosen)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(subjects.c.number).limit(limit + 1)).all()
            return SubjectPage(
                subjects=self._described(connection, rows[:limit]),
                total=connection.execute(count).scalar_one(),
                next=_next_cursor(rows, limit),
            )

    def trail(self, chosen: AuditFilter, limit: int, cursor: int | None) -> AuditPage:
        with self._database.reading() as connection:
            rows = audit.read_entries(connection, chosen, limit + 1, cursor)
        entries = [AuditEntry(**row._asdict()) for row in rows[:limit]]
        return AuditPage(entries=entries, next=_next_cursor(rows, limit))

    def trail_as_csv(self, chosen: AuditFilter, cursor: int | None) -> tuple[bytes, int | None]:
        """One batch of lines, and the next one's cursor. A slow download holds no transaction."""
        with self._database.reading() as connection:
            rows = audit.read_entries(connection, chosen, ROWS_A_BATCH + 1, cursor)
        return csv_lines(rows[:ROWS_A_BATCH]), _next_cursor(rows, ROWS_A_BATCH)

    def update(self, key: str, subject_id: str, columns: dict[str, Any]) -> Subject:
        """`columns` come from `parse_details`."""
        with self._database.writing() as connection:
            subject = find_subject(connection, subject_id)
            if differing := {n: v for n, v in columns.items() if v != getattr(subject, n)}:
                changed = count_change(connection, removes=False)
                write_details(connection, subject, differing | {"changed": changed})
                audit.record(connection, key, "update", subject_id, _update_kind(differing))
            return self._described(connection, [find_subject(connection, subject_id)])[0]

    def unlock(self, key: str, subject_id: str) -> None:
        with self._database.writing() as connection:
            lockout.set_failures(connection, find_subject(connection, subject_id), 0)
            audit.record(connection, key, "unlock", subject_id)

    def delete(self, key: str, subject_id: str, erase_trail: bool) -> None:
        """With `erase_trail`, the subject may have been deleted already."""
        last_entry = None
        with self._database.writing() as connection:
            if subject := connection.execute(
                subjects.select().where(subjects.c.id == subject_id)
            ).first():
                remove(connection, key, "delete", subject)
            if erase_trail:
                last_entry = audit.begin_erasure(connection, subject_id)
            if not subject:
                if last_entry is None:
                    raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
                audit.record(connection, key, "delete", None)
        if last_entry is not None:
            audit.erase(self._database, subject_id, last_entry)
        self._database.empty_log()

    def delete_face(self, key: str, subject_id: str, face_id: str) -> None:
        """Deleting a subject's last face deletes the subject."""
        with self._database.writing() as connection:
            subject = find_subject(connection, subject_id)
            own = faces.c.subject == subject.number
            if not connection.execute(faces.delete().where(own, faces.c.id == face_id)).rowcount:
                raise NotFoundError("The subject has no face with this id.", "face_id")
            audit.record(connection, key, "delete_face", subject_id)
            if connection.scalar(sa.select(sa.exists().where(own))):
                update = subjects.update().where(subjects.c.number == subject.number)
                connection.execute(update.values(changed=count_change(connection, removes=True)))
            else:
                remove(connection, key, "delete", subject)
        self._database.empty_log()

    def _up_to_date(self) -> sa.ColumnElement[bool]:
        """Whether a subject has a readable template from the served bundle."""
        self._gallery.refresh()  # Loading the templates finds the unreadable ones.
        # Written into the statement, since there may be more than it takes as parameters.
        numbers = list(self._store.unreadable)
        unreadable = sa.bindparam("unreadable", numbers, sa.BigInteger, literal_execute=True)
        served = (faces.c.subject == subjects.c.number) & (faces.c.model == self._served_id)
        return sa.exists().where(served) & subjects.c.number.not_in(unreadable)

    def _described(self, connection: sa.Connection, rows: Sequence[Any]) -> list[Subject]:
        stored = defaultdict(list)
        own = FACES_WITH_OWNERS.where(faces.c.subject.in_([row.number for row in rows]))
        for face in connection.execute(own.order_by(faces.c.created_at)):
            readable = self._store.cipher.decrypt(face) is not None
            stored[face.subject].append(
                StoredFace(
                    face_id=face.id, model=face.model, created_at=face.created_at, readable=readable
                )
            )
        return [self._subject(row, stored[row.number]) for row in rows]

    def _subject(self, row: Any, stored: list[StoredFace]) -> Subject:
        return Subject(
            subject_id=row.id,
            name=row.name,
            status=status_of(row),
            valid_from=as_datetime(row.valid_from),
            valid_until=as_datetime(row.valid_until),
            suspended=row.suspended,
            created_at=row.created_at,
            active_at=row.active_at,
            faces=stored,
            needs_reenrolment=not any(f.readable and f.model == self._served_id for f in stored),
            failures=row.failures,
            locked=row.failures >= lockout.FREE_FAILURES,
            locked_until=as_datetime(lockout.locked_until(row)),
            disabled=row.failures >= lockout.MOST_FAILURES,
        )


def remove(connection: sa.Connection, key: str, action: Action, subject: Any) -> None:
    """Delete a row of `subjects` with its faces, tell the replicas, and record it."""
    connection.execute(subjects.delete().where(subjects.c.number == subject.number))
    changed = count_change(connection, removes=True)
    connection.execute(removals.insert().values(subject=subject.number, changed=changed))
    audit.record(connection, key, action, subject.id)


def _update_kind(differing: dict[str, Any]) -> str | None:
    return {True: "suspended", False: "reinstated", None: None}[differing.get("suspended")]


def _next_cursor(rows: Sequence[Any], limit: int) -> int | None:
    """`rows` were asked for with one to spare."""
    return rows[limit - 1].number if len(rows) > limit else None
