"""Find, create, change and delete collections."""

import secrets
from typing import Any

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import AlreadyExistsError, InvalidRequestError, NotFoundError
from gaussianface.results.collections import DEFAULT_COLLECTION, CollectionInfo
from gaussianface.storage import ledger
from gaussianface.storage.collections import find_collection
from gaussianface.storage.database import Database, count_change, now_in
from gaussianface.storage.scope import DEFAULT_SCOPE, Scope, in_scope, of_all_collections
from gaussianface.storage.tables import collection_tables, collections, subjects

ROWS_DELETED_AT_ONCE = 250

_EVERYBODY = of_all_collections(subjects)
_SIZE = sa.select(sa.func.count()).where(_EVERYBODY.c.collection == collections.c.number)
_DESCRIBED = sa.select(
    collections, collections.c.id.label("collection_id"), _SIZE.scalar_subquery().label("subjects")
).where(collections.c.id.is_not(None))


class CollectionAdmin:
    """It reaches every collection, so its callers must check the key. `key` is the key's id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def number_of(self, collection_id: str) -> int:
        with self._database.reading() as connection:
            return find_collection(connection, collection_id).number

    def describe(self, number: int | None = None) -> list[CollectionInfo]:
        """One collection, or all in the order of their creation."""
        query = _DESCRIBED if number is None else _DESCRIBED.where(collections.c.number == number)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(collections.c.number)).all()
        if not rows:
            raise NotFoundError("This collection has been deleted.", "collection")
        return [CollectionInfo(**row._asdict()) for row in rows]

    def create(self, key: str, collection_id: str, settings: dict[str, Any]) -> CollectionInfo:
        with self._database.writing() as connection:
            require_free(connection, collection_id)
            number = add_collection(connection, id=collection_id, **settings)
            with in_scope(Scope(number)):
                audit.record(connection, key, "update", None, "collection_created")
        return self.describe(number)[0]

    def update(self, key: str, number: int, settings: dict[str, Any]) -> CollectionInfo:
        """The trail names the settings that now differ."""
        this = collections.c.number == number
        with self._database.within(Scope(number)).writing() as connection:
            stored = connection.execute(collections.select().where(this)).mappings().first()
            if stored and (changed := sorted(n for n in settings if settings[n] != stored[n])):
                connection.execute(collections.update().where(this).values(settings))
                names = ",".join(changed)
                audit.record(connection, key, "update", None, "collection_changed", changes=names)
        return self.describe(number)[0]

    def delete(self, key: str, collection_id: str) -> None:
        """Its keys and subjects stop working at once. Its rows are then deleted in batches."""
        if collection_id == DEFAULT_COLLECTION:
            raise InvalidRequestError(
                "The default collection always exists. Delete its subjects instead.", "collection"
            )
        with self._database.writing() as connection:
            abandon(connection, number := find_collection(connection, collection_id).number)
            with in_scope(DEFAULT_SCOPE):  # Its own trail goes with it.
                deleted = "collection_deleted"
                audit.record(connection, key, "update", None, deleted, changes=collection_id)
        delete_rows(self._database, number)
        self._database.empty_log()


def require_free(connection: sa.Connection, collection_id: str) -> None:
    if connection.scalar(sa.select(sa.exists().where(collections.c.id == collection_id))):
        raise AlreadyExistsError("A collection has this id already.", "collection_id")


def add_collection(connection: sa.Connection, **columns: Any) -> int:
    """Insert a row of `collections`, and return its number."""
    number = count_change(connection, removes=False)
    row = {
        "created_at": now_in(connection),
        "secret": secrets.token_hex(16),
        **columns,
        "number": number,
    }
    connection.execute(collections.insert().values(row))
    return number


def abandon(connection: sa.Connection, number: int) -> None:
    """Put a collection out of reach. If `delete_rows` is interrupted, maintenance finishes it."""
    with in_scope(Scope(number)):
        ledger.record_collection(connection)
    this = collections.c.number == number
    connection.execute(
        collections.update().where(this).values(id=None, abandoned_at=now_in(connection))
    )


def finish_deletions(database: Database) -> None:
    """Delete what is left of the collections whose deletion or import was interrupted."""
    abandoned = sa.select(collections.c.number).where(
        collections.c.abandoned_at <= database.clock()
    )
    with database.reading() as connection:
        numbers = connection.scalars(abandoned).all()
    for number in numbers:
        delete_rows(database, number)


def delete_rows(database: Database, number: int) -> None:
    """Delete all that an abandoned collection holds, in every `CollectionTable`."""
    # Rows that belong to another row go with it, which needs no search of their table.
    pending = [
        table
        for table in reversed(collection_tables())
        if not any(k.ondelete == "CASCADE" and not k.parent.nullable for k in table.foreign_keys)
    ]

    def batch(connection: sa.Connection) -> bool:
        room = ROWS_DELETED_AT_ONCE
        with in_scope(Scope(number)):
            while pending and room:
                key = (table := pending[0]).primary_key
                some = sa.tuple_(*key).in_(sa.select(*key).limit(room))
                if room := room - connection.execute(table.delete().where(some)).rowcount:
                    pending.pop(0)
        if not pending:
            connection.execute(collections.delete().where(collections.c.number == number))
            count_change(connection, removes=True)
        return bool(pending)

    database.in_batches(batch)
