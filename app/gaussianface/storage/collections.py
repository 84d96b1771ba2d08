"""Read rows of `collections` as typed records."""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.errors import NotFoundError
from gaussianface.storage.tables import collections

_LIVE = collections.select().where(collections.c.id.is_not(None)).order_by(collections.c.number)


class CollectionRow(NamedTuple):
    """The columns of `collections`, for one that is not being deleted or imported."""

    number: int
    id: str
    abandoned_at: float | None
    created_at: float
    secret: str
    require_consent: bool
    consent_notice: str | None
    subject_retention_days: float | None
    audit_retention_days: float | None
    display_name: str | None
    logo: str | None
    colour: str | None


def read_collections(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> list[CollectionRow]:
    """Oldest first."""
    return [CollectionRow._make(row) for row in connection.execute(_LIVE.where(*conditions))]


def find_collection(connection: sa.Connection, collection_id: str) -> CollectionRow:
    if not (found := read_collections(connection, collections.c.id == collection_id)):
        raise NotFoundError("No collection has this id.", "collection")
    return found[0]
