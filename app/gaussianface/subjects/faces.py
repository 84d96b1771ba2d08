"""Manage faces by their own ids, and subjects who have no face, as CompreFace's clients do.

Unlike `SubjectAdmin.delete_face`, these deletions keep a subject whose last face goes. Those
clients retrain by deleting a person's faces and adding them again, which must not lift a
suspension, an end date or a lock.
"""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.errors import NotFoundError
from gaussianface.subjects import audit
from gaussianface.subjects.admin import remove
from gaussianface.subjects.details import search_text
from gaussianface.subjects.ids import require_visible
from gaussianface.subjects.storage.database import Database, count_change
from gaussianface.subjects.storage.maintenance import SUBJECTS_A_BATCH
from gaussianface.subjects.storage.tables import faces, subjects

FACE_IDS = sa.select(faces.c.id, subjects.c.id).join(subjects)
NO_SUCH_FACE = "No face has this id."


class OwnedFace(NamedTuple):
    face_id: str
    subject_id: str


class FaceAdmin:
    """`key`, in every method, is the id under which the trail records the caller."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def owner(self, face_id: str) -> str:
        """The id of the subject who has this face."""
        with self._database.reading() as connection:
            row = connection.execute(FACE_IDS.where(faces.c.id == face_id)).first()
        if row is None:
            raise NotFoundError(NO_SUCH_FACE, "face_id")
        return OwnedFace(*row).subject_id

    def page(self, subject_id: str | None, offset: int, limit: int) -> tuple[list[OwnedFace], int]:
        """Some faces of one subject or of all, and how many there are altogether."""
        query = FACE_IDS if subject_id is None else FACE_IDS.where(subjects.c.id == subject_id)
        ordered = query.order_by(faces.c.subject, faces.c.created_at, faces.c.id)
        count = sa.select(sa.func.count()).select_from(query.subquery())
        with self._database.reading() as connection:
            rows = connection.execute(ordered.offset(offset).limit(limit))
            return [OwnedFace(*row) for row in rows], connection.execute(count).scalar_one()

    def subject_ids(self) -> list[str]:
        """Of all subjects, in the order of enrolment."""
        with self._database.reading() as connection:
            return list(connection.scalars(sa.select(subjects.c.id).order_by(subjects.c.number)))

    def add_subject(self, key: str, subject_id: str) -> bool:
        """Create a subject without a face. Returns False if the id is taken."""
        with self._database.writing() as connection:
            if connection.scalar(sa.select(sa.exists().where(subjects.c.id == subject_id))):
                return False
            require_visible(subject_id)
            now, number = time.time(), count_change(connection, removes=False)
            row = {"id": subject_id, "search_text": search_text(subject_id, None)}
            times = {"created_at": now, "active_at": now, "failed_at": 0}
            connection.execute(
                subjects.insert().values(number=number, changed=number, failures=0, **row, **times)
            )
            audit.record(connection, key, "update", subject_id, "created")
        return True

    def delete(self, key: str, face_ids: Sequence[str]) -> list[OwnedFace]:
        """Delete those of the faces that exist, and return them."""
        with self._database.writing() as connection:
            deleted = _delete_faces(connection, key, faces.c.id.in_(face_ids))
        self._database.empty_log()
        return deleted

    def delete_all(self, key: str, subject_id: str | None) -> int:
        """Delete the faces of one subject, or of all. Returns how many there were."""

        def clear(connection: sa.Connection, subject: Any) -> int:
            return len(_delete_faces(connection, key, faces.c.subject == subject.number))

        return self._for_subjects(
            sa.true() if subject_id is None else subjects.c.id == subject_id, clear
        )

    def delete_subjects(self, key: str) -> int:
        """Delete every subject. Returns how many there were."""

        def delete(connection: sa.Connection, subject: Any) -> int:
            remove(connection, key, "delete", subject)
            return 1

        return self._for_subjects(sa.true(), delete)

    def _for_subjects(
        self, chosen: sa.ColumnElement[bool], delete: Callable[[sa.Connection, Any], int]
    ) -> int:
        """Call `delete` for each chosen subject, in short transactions, and sum what it returns."""
        total = last = 0

        def batch(connection: sa.Connection) -> bool:
            nonlocal total, last
            query = subjects.select().where(chosen, subjects.c.number > last)
            rows = connection.execute(query.order_by(subjects.c.number).limit(SUBJECTS_A_BATCH))
            for subject in (found := rows.all()):
                total, last = total + delete(connection, subject), subject.number
            return len(found) == SUBJECTS_A_BATCH

        self._database.in_batches(batch)
        self._database.empty_log()
        return total


def _delete_faces(
    connection: sa.Connection, key: str, chosen: sa.ColumnElement[bool]
) -> list[OwnedFace]:
    """Delete these rows of `faces`, tell the replicas, and record each."""
    deleted = [OwnedFace(*row) for row in connection.execute(FACE_IDS.where(chosen))]
    if deleted:
        owners = subjects.c.number.in_(sa.select(faces.c.subject).where(chosen))
        changed = count_change(connection, removes=True)
        connection.execute(subjects.update().where(owners).values(changed=changed))
        connection.execute(faces.delete().where(chosen))
    for face in deleted:
        audit.record(connection, key, "delete_face", face.subject_id)
    return deleted
