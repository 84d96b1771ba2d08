"""Read rows of `faces` as typed records."""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.storage.tables import faces, subjects

_WITH_OWNERS = sa.select(faces, subjects.c.id).join(subjects)


class FaceRow(NamedTuple):
    """The columns of `faces`, and the id of the subject, to which its encryption is bound."""

    subject: int
    id: str
    model: str
    created_at: float
    sealed_by: str
    template: bytes
    checksum: int | None
    collection: int
    twin_uid: str | None
    subject_id: str


def read_faces(connection: sa.Connection, chosen: sa.ColumnElement[bool]) -> list[FaceRow]:
    """`chosen` is a condition on `faces` or on `subjects`."""
    return [FaceRow(*row) for row in connection.execute(_WITH_OWNERS.where(chosen))]
