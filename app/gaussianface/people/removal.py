"""Delete rows of `subjects` and `faces`. Every deletion comes here, so that each is recorded."""

from typing import Any

import sqlalchemy as sa

from gaussianface.access import accounts, audit
from gaussianface.results.subjects import Action
from gaussianface.storage import ledger
from gaussianface.storage.database import count_change
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import faces, removals, subjects

SUBJECTS_A_BATCH = 25


def remove(connection: sa.Connection, key: str, action: Action, subject: SubjectRow) -> None:
    """Delete a subject for good, with every row that refers to them."""
    ledger.record_subject(connection, "deleted", subject)
    delete_row(connection, subject)
    accounts.sign_out(connection, subject, deleted=True)
    audit.record(connection, key, action, subject)


def delete_row(connection: sa.Connection, subject: SubjectRow) -> None:
    """Delete the row and tell the replicas. Alone, this is for a subject merged into another."""
    connection.execute(subjects.delete().where(subjects.c.number == subject.number))
    changed = count_change(connection, removes=True)
    connection.execute(removals.insert().values(subject=subject.number, changed=changed))


def remove_faces(
    connection: sa.Connection,
    key: str,
    subject: SubjectRow,
    chosen: sa.ColumnElement[bool] | None = None,
) -> list[str]:
    """Delete the subject's chosen faces, or all of them, and return their ids."""
    own = [faces.c.subject == subject.number, *([] if chosen is None else [chosen])]
    face_ids: list[str] = list(connection.scalars(sa.select(faces.c.id).where(*own)))
    if face_ids:
        connection.execute(faces.delete().where(*own))
        mark_changed(connection, subject)
    for face_id in face_ids:
        ledger.record_face(connection, subject, face_id)
        audit.record(connection, key, "delete_face", subject)
    return face_ids


def mark_changed(connection: sa.Connection, subject: SubjectRow, **columns: Any) -> None:
    """Tell the replicas that the subject has lost something, and set these columns."""
    update = subjects.update().where(subjects.c.number == subject.number)
    connection.execute(update.values(changed=count_change(connection, removes=True), **columns))
