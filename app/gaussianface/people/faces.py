"""Manage faces by their own ids, and subjects who have no face, as other products' clients do.

Unlike `Eraser.delete_face`, these deletions keep a subject whose last face goes. Those clients
retrain by deleting a person's faces and adding them again, which must not lift a suspension, an end
date or a lock.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import NotFoundError
from gaussianface.people.changing import create_subject
from gaussianface.people.removal import SUBJECTS_A_BATCH, remove, remove_faces
from gaussianface.storage.database import Database
from gaussianface.storage.subjects import SubjectRow, in_callers_groups, read_subjects
from gaussianface.storage.tables import faces, subjects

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
            query = FACE_IDS.where(faces.c.id == face_id, in_callers_groups())
            row = connection.execute(query).first()
        if row is None:
            raise NotFoundError(NO_SUCH_FACE, "face_id")
        return OwnedFace(*row).subject_id

    def page(self, subject_id: str | None, offset: int, limit: int) -> tuple[list[OwnedFace], int]:
        """Some faces of one subject or of all, and how many there are altogether."""
        query = FACE_IDS if subject_id is None else FACE_IDS.where(subjects.c.id == subject_id)
        with self._database.reading() as connection:
            query = query.where(in_callers_groups())
            ordered = query.order_by(subjects.c.number, faces.c.created_at, faces.c.id)
            count = sa.select(sa.func.count()).select_from(query.subquery())
            rows = connection.execute(ordered.offset(offset).limit(limit))
            return [OwnedFace(*row) for row in rows], connection.execute(count).scalar_one()

    def after(self, face_id: str, limit: int, among: Sequence[str] | None) -> list[OwnedFace]:
        """The faces whose ids follow this one. With `among`, only those that have these ids."""
        query = FACE_IDS if among is None else FACE_IDS.where(faces.c.id.in_(among))
        with self._database.reading() as connection:
            query = query.where(faces.c.id > face_id, in_callers_groups()).order_by(faces.c.id)
            return [OwnedFace(*row) for row in connection.execute(query.limit(limit))]

    def ids_of(self, subject_id: str) -> list[str]:
        """The ids of one subject's faces, oldest first."""
        with self._database.reading() as connection:
            query = FACE_IDS.where(subjects.c.id == subject_id, in_callers_groups())
            return list(connection.scalars(query.order_by(faces.c.created_at, faces.c.id)))

    def subject_ids(self) -> list[str]:
        """Of all subjects, in the order of enrolment."""
        with self._database.reading() as connection:
            query = sa.select(subjects.c.id).where(in_callers_groups())
            return list(connection.scalars(query.order_by(subjects.c.number)))

    def add_subject(self, key: str, subject_id: str) -> bool:
        """Create a subject without a face. Returns False if the id is taken."""
        with self._database.writing() as connection:
            if connection.scalar(sa.select(sa.exists().where(subjects.c.id == subject_id))):
                return False
            subject = create_subject(connection, subject_id, {})
            audit.record(connection, key, "update", subject, "created")
        return True

    def delete(self, key: str, face_ids: Sequence[str]) -> list[OwnedFace]:
        """Delete those of the faces that exist, and return them."""
        chosen = faces.c.id.in_(face_ids)
        deleted: list[OwnedFace] = []

        def clear(connection: sa.Connection, subject: SubjectRow) -> int:
            gone = remove_faces(connection, key, subject, chosen)
            deleted.extend(OwnedFace(face_id, subject.id) for face_id in gone)
            return len(gone)

        self._for_subjects(subjects.c.number.in_(sa.select(faces.c.subject).where(chosen)), clear)
        return deleted

    def delete_all(self, key: str, subject_id: str | None) -> int:
        """Delete the faces of one subject, or of all. Returns how many there were."""

        def clear(connection: sa.Connection, subject: SubjectRow) -> int:
            return len(remove_faces(connection, key, subject))

        return self._for_subjects(
            sa.true() if subject_id is None else subjects.c.id == subject_id, clear
        )

    def delete_subjects(self, key: str) -> int:
        """Delete every subject. Returns how many there were."""

        def delete(connection: sa.Connection, subject: SubjectRow) -> int:
            remove(connection, key, "delete", subject)
            return 1

        return self._for_subjects(sa.true(), delete)

    def _for_subjects(
        self, chosen: sa.ColumnElement[bool], delete: Callable[[sa.Connection, SubjectRow], int]
    ) -> int:
        """Call `delete` for each chosen subject, in short transactions, and sum what it returns."""
        total = last = 0

        def batch(connection: sa.Connection) -> bool:
            nonlocal total, last
            query = subjects.select().where(chosen, in_callers_groups(), subjects.c.number > last)
            query = query.order_by(subjects.c.number).limit(SUBJECTS_A_BATCH)
            for subject in (found := read_subjects(connection, query)):
                total, last = total + delete(connection, subject), subject.number
            return len(found) == SUBJECTS_A_BATCH

        self._database.in_batches(batch)
        self._database.empty_log()
        return total
