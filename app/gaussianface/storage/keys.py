"""Read rows of `keys` as typed records."""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.results.keys import Role
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import accounts, collections, keys

# Of the keys that name no collection, only an admin's reaches beyond `default`.
OF_ONE_COLLECTION = keys.c.bound | (keys.c.role != "admin")


class KeyRow(NamedTuple):
    """The columns of `keys`, and the id of the collection that holds the key."""

    id: str
    digest: str
    name: str
    role: Role
    max_fmr: float | None
    require_liveness: bool
    created_at: float
    revoked_at: float | None
    collection: int
    bound: bool
    groups: tuple[str, ...] | None
    expires_at: float | None
    badge_only: bool
    challenge_only: bool
    collection_id: str | None
    """None while the collection is being deleted or imported."""


def name_of(key_id: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """The name of the named key or the account that has this id, in any collection."""
    tables = of_all_collections(keys), accounts
    names = [sa.select(each.c.name).where(each.c.id == key_id).scalar_subquery() for each in tables]
    return sa.func.coalesce(*names)


def unrevoked_keys(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool], table: sa.TableClause = keys
) -> list[KeyRow]:
    """Oldest first. `table` may be `of_all_collections(keys)`."""
    query = (
        sa.select(table, collections.c.id)
        .join_from(table, collections, table.c.collection == collections.c.number)
        .where(table.c.revoked_at.is_(None), *conditions)
        .order_by(table.c.created_at)
    )
    return [KeyRow._make(row) for row in connection.execute(query)]
