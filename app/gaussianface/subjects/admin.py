"""List, unlock and delete subjects, and read the trail."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from gaussianface.errors import NotFoundError
from gaussianface.results.subjects import Action, AuditPage, StoredFace, Subject, SubjectPage
from gaussianface.subjects import audit, lockout
from gaussianface.subjects.storage import tables
from gaussianface.subjects.storage.database import count_change
from gaussianface.subjects.storage.store import Store, find_subject
from gaussianface.subjects.storage.tables import faces, removals, subjects


class SubjectAdmin:
    def __init__(self, store: Store) -> None:
        self._database, self._served_id = store.database, store.registry.served_id

    def subject(self, subject_id: str) -> Subject:
        with self._database.reading() as connection:
            return self._described(connection, [find_subject(connection, subject_id)])[0]

    def page(self, limit: int, cursor: int | None, needs_reenrolment: bool | None) -> SubjectPage:
        """In the order of enrolment."""
        current = sa.exists().where(
            faces.c.subject == subjects.c.number, faces.c.model == self._served_id
        )
        chosen = {None: sa.true(), True: ~current, False: current}[needs_reenrolment]
        query = subjects.select().where(chosen, subjects.c.number > (cursor or 0))
        count = sa.select(sa.func.count()).select_from(subjects).where(chosen)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(subjects.c.number).limit(limit + 1)).all()
            return SubjectPage(
                subjects=self._described(connection, rows[:limit]),
                total=connection.execute(count).scalar_one(),
                next=rows[limit - 1].number if len(rows) > limit else None,
            )

    def trail(self, limit: int, cursor: int | None, subject_id: str | None) -> AuditPage:
        with self._database.reading() as connection:
            return audit.read_page(connection, limit, cursor, subject_id)

    def unlock(self, key: str, subject_id: str) -> None:
        with self._database.writing() as connection:
            this = subjects.c.number == find_subject(connection, subject_id).number
            connection.execute(subjects.update().where(this).values(failures=0))
            audit.record(connection, key, "unlock", subject_id)

    def delete(self, key: str, subject_id: str, erase_trail: bool) -> None:
        with self._database.writing() as connection:
            remove(connection, key, "delete", find_subject(connection, subject_id))
            if erase_trail:
                named = tables.audit.c.subject_id == subject_id
                connection.execute(tables.audit.update().where(named).values(subject_id=None))

    def delete_face(self, key: str, subject_id: str, face_id: str) -> None:
        """A subject goes with their last face."""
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

    def _described(self, connection: sa.Connection, rows: Sequence[Any]) -> list[Subject]:
        stored = defaultdict(list)
        for face in connection.execute(
            sa.select(faces.c.subject, faces.c.id, faces.c.model, faces.c.created_at)
            .where(faces.c.subject.in_([row.number for row in rows]))
            .order_by(faces.c.created_at)
        ):
            stored[face.subject].append(StoredFace(face_id=face.id, **face._asdict()))
        return [
            Subject(
                subject_id=row.id,
                faces=stored[row.number],
                needs_reenrolment=all(f.model != self._served_id for f in stored[row.number]),
                **row._asdict() | {"locked_until": lockout.locked_until(row)},
            )
            for row in rows
        ]


def remove(connection: sa.Connection, key: str, action: Action, subject: Any) -> None:
    connection.execute(subjects.delete().where(subjects.c.number == subject.number))
    changed = count_change(connection, removes=True)
    connection.execute(removals.insert().values(subject=subject.number, changed=changed))
    audit.record(connection, key, action, subject.id)
