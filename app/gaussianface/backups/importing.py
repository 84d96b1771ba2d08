"""Load a backup, whole or one collection of it, and apply the ledger to what was loaded."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.backups import export_file
from gaussianface.backups.copying import Batch, batches, is_exported, stored_table
from gaussianface.backups.export_file import Export, ExportedCollection
from gaussianface.backups.ledger_file import store_entries, unseen
from gaussianface.backups.replay import Replay, Step
from gaussianface.errors import InvalidRequestError
from gaussianface.people.collection_admin import (
    add_collection,
    delete_rows,
    finish_deletions,
    require_free,
)
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.storage.database import Database, count_change, now_in
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.ledger import Entry, Hashes, numbered_entries
from gaussianface.storage.scope import CollectionTable, Scope, in_scope, of_all_collections
from gaussianface.storage.tables import (
    collection_tables,
    collections,
    faces,
    keys,
    ledger,
    metadata,
    models,
    state,
    subject_columns,
    subjects,
)

ROWS_AT_ONCE = 500
STALLED_SECONDS = 600  # An import that has written nothing for this long has died.
COUNTER = sa.select(state.c.counter)


class Wanted(NamedTuple):
    """What to import, and how."""

    collection: str | None = None
    """Only this one of the export's collections."""
    new_id: str | None = None
    """The id to give it."""
    entries: Sequence[Entry] = ()
    """Entries of the ledger, beside the database's own."""
    ignore_ledger: bool = False
    """Store the entries without applying them, so that the service does not apply them either."""
    accept_damage: bool = False


class Imported(NamedTuple):
    subjects: int
    newer_entries: int
    """How many entries of the ledger the export lacks."""
    changes: int
    """How many subjects, faces, keys and collections the ledger then changed."""
    damaged_bundles: list[str]


def import_from(
    file: Path, database: Database, cipher: TemplateCipher, wanted: Wanted | None = None
) -> Imported:
    """Load everything or nothing. The collections that it loads into must have no subjects."""
    wanted = wanted or Wanted()
    with export_file.opened(file) as export:
        export_file.require_a_key(export.connection, cipher)
        if (damaged := export_file.damaged_bundles(export.connection)) and not wanted.accept_damage:
            raise InvalidRequestError(
                f"{file} is damaged: its copy of the bundle {damaged[0]} fails its checksum. "
                "Import another backup, or add --accept-damage. With that, the bundle's subjects "
                "are recognised only while it is the one that is served."
            )
        job = _Import(export, database, wanted)
        changes = job.in_batches() if job.is_of_one_new_collection() else job.at_once()
    finish_deletions(database)  # The ledger may have deleted whole collections.
    database.checkpoint()
    return Imported(job.subjects, job.newer_entries, changes, damaged)


class _Import:
    def __init__(self, export: Export, database: Database, wanted: Wanted) -> None:
        (self._export, held), self._database, self._wanted = export, database, wanted
        self.subjects = self.newer_entries = 0
        # A backup of the whole service restores it. Any other export just adds its collection.
        self._whole = DEFAULT_COLLECTION in held and not (wanted.collection or wanted.new_id)
        self._sources = _chosen(held, wanted)
        """The export's collections, by the id that each is to have."""
        self._numbers: dict[int, int] = {}
        """Each collection's number in the database, by its number in the export."""
        self._offset = 0
        """Added to the subjects' numbers, so that none is used twice."""

    def is_of_one_new_collection(self) -> bool:
        with self._database.reading() as connection:
            taken = sa.exists().where(collections.c.id.in_(self._sources))
            return not self._whole and not connection.scalar(sa.select(taken))

    def at_once(self) -> int:
        """In one transaction, since the collections can be reached meanwhile."""
        with self._database.writing() as connection:
            replay = self._begin(connection)
            for collection_id, source in self._sources.items():
                self._numbers[source.number] = self._open(connection, collection_id, source)
            for step in self._copy_steps():
                step(connection)
            if self._whole:
                self._copy_service_tables(connection)
                return replay.apply_to_all(connection)
            (number,) = self._numbers.values()
            with in_scope(Scope(number)):
                return replay.apply(connection, self._known_as(connection))

    def _known_as(self, connection: sa.Connection) -> set[Hashes]:
        """The one collection's hashes in the export, and those under the id that it gets."""
        ((collection_id, source),) = self._sources.items()
        return {source.hashes, Hashes.of_scope(connection)._replace(collection_id=collection_id)}

    def in_batches(self) -> int:
        """Beside the other collections' doors. The collection gets its id when it is complete."""
        ((collection_id, source),) = self._sources.items()
        with self._database.writing() as connection:
            replay = self._begin(connection)
            number = add_collection(
                connection, **source.settings(collection_id), abandoned_at=_deadline(connection)
            )
        self._numbers[source.number] = number
        this = collections.update().where(collections.c.number == number)
        try:
            self._run(number, self._copy_steps())
            with self._database.within(Scope(number)).reading() as connection:
                steps = replay.steps(connection, self._known_as(connection))
            self._run(number, iter(steps))
            with self._database.writing() as connection:
                require_free(connection, collection_id)
                _still_importing(connection, number)
                connection.execute(this.values(id=collection_id, abandoned_at=None))
        except BaseException:
            delete_rows(self._database, number)
            raise
        return len(steps)

    def _run(self, number: int, steps: Iterator[Step]) -> None:
        def batch(connection: sa.Connection) -> bool:
            _still_importing(connection, number)
            if step := next(steps, None):
                with in_scope(Scope(number)):
                    step(connection)
            return step is not None

        self._database.in_batches(batch)

    def _begin(self, connection: sa.Connection) -> Replay:
        """Reserve the subjects' numbers and merge the ledgers. Returns what the export lacks."""
        self._offset = connection.execute(COUNTER).scalar_one()
        counter = self._offset + self._export.execute(COUNTER).scalar_one() + 1
        connection.execute(state.update().values(counter=counter))
        own = [*numbered_entries(self._export).values()]
        store_entries(connection, unseen(connection, [*own, *self._wanted.entries]))
        seen = {entry.id for entry in own}
        newer = [entry for entry in numbered_entries(connection).values() if entry.id not in seen]
        self.newer_entries = len(newer)
        return Replay([] if self._wanted.ignore_ledger else newer)

    def _open(
        self, connection: sa.Connection, collection_id: str, source: ExportedCollection
    ) -> int:
        """The number of the empty collection with this id, which gets the export's settings."""
        settings = source.settings(collection_id)
        if self._whole and source.row:  # The ledger knows a collection by this.
            settings["created_at"] = source.row.created_at
        named = collections.c.id == collection_id
        if (number := connection.scalar(sa.select(collections.c.number).where(named))) is None:
            return add_collection(connection, id=collection_id, **settings)
        with in_scope(Scope(number)):
            if connection.scalar(sa.select(subjects.c.number).limit(1)) is not None:
                raise InvalidRequestError(
                    f"The collection {collection_id} has subjects already. Import into an empty "
                    "database, or give the collection another id with --as."
                )
        if settings:
            connection.execute(collections.update().where(named).values(settings))
        return int(number)

    def _copy_steps(self) -> Iterator[Step]:
        yield _delete_unused_models  # Their thresholds may be older than the export's.
        for table in filter(is_exported, chain([models], collection_tables())):
            stored = stored_table(table)
            # The database numbers such rows itself, after any that it has.
            numbered = (
                [] if table.autoincrement_column is None else [table.autoincrement_column.name]
            )
            wanted = self._rows_wanted(table, stored)
            for batch in batches(
                self._export, table, stored, *wanted, left_out=numbered, size=ROWS_AT_ONCE
            ):
                yield lambda connection, batch=batch: self._insert(connection, batch)  # type: ignore[misc]
        yield lambda connection: count_change(connection, removes=False)

    def _rows_wanted(self, table: sa.Table, stored: sa.TableClause) -> list[sa.ColumnElement[bool]]:
        if table is not models:
            return [stored.c.collection.in_(self._numbers)]
        if self._whole:
            return []
        used = stored_table(faces)
        return [stored.c.id.in_(sa.select(used.c.model).where(*self._rows_wanted(faces, used)))]

    def _insert(self, connection: sa.Connection, batch: Batch) -> None:
        table = batch.table
        rows = [dict(zip(batch.names, row, strict=True)) for row in batch.rows]
        if table in (models, keys):  # A key that the database has revoked stays revoked.
            ids = of_all_collections(table).c.id
            known = set(connection.scalars(sa.select(ids).where(ids.in_(r["id"] for r in rows))))
            rows = [row for row in rows if row["id"] not in known]
        shifted = [column.name for column in subject_columns() if column.table is table]
        shifted += ["number", "changed"] if table is subjects else []
        for row in rows:
            if isinstance(table, CollectionTable):
                row["collection"] = self._numbers[row["collection"]]
            for name in shifted:
                row[name] = row[name] and row[name] + self._offset
            if table is subjects:
                self.subjects += 1
            if table is keys:  # Another installation's admin gets no more than their collection.
                row["bound"] = bool(row["bound"] or row["collection"])
        if rows:
            Batch(table, [*rows[0]], [[*row.values()] for row in rows]).insert(connection)

    def _copy_service_tables(self, connection: sa.Connection) -> None:
        """Replace the tables that belong to no collection, except those handled above."""
        others = {*metadata.sorted_tables} - {
            *collection_tables(),
            state,
            models,
            collections,
            ledger,
        }
        for table in filter(is_exported, metadata.sorted_tables):
            if table in others:
                connection.execute(table.delete())
                for batch in batches(self._export, table, stored_table(table)):
                    batch.insert(connection)


def _chosen(held: dict[str, ExportedCollection], wanted: Wanted) -> dict[str, ExportedCollection]:
    if wanted.collection is not None:
        if wanted.collection not in held:
            raise InvalidRequestError(
                f"The export has no collection {wanted.collection}. It has {', '.join(held)}. "
                "To give one another id, use --as."
            )
        held = {wanted.collection: held[wanted.collection]}
    if wanted.new_id is None:
        return held
    if len(held) > 1:
        raise InvalidRequestError("The export has several collections. Name one in --collection.")
    return dict.fromkeys([wanted.new_id], *held.values())


def _deadline(connection: sa.Connection) -> float:
    return now_in(connection) + STALLED_SECONDS


def _still_importing(connection: sa.Connection, number: int) -> None:
    """Keep maintenance from deleting the unfinished collection. Raises if it may have begun."""
    in_time = (collections.c.number == number) & (collections.c.abandoned_at > now_in(connection))
    update = collections.update().where(in_time).values(abandoned_at=_deadline(connection))
    if not connection.execute(update).rowcount:
        raise InvalidRequestError("The import stalled for too long. Run it again.")


def _delete_unused_models(connection: sa.Connection) -> None:
    used = sa.exists().where(of_all_collections(faces).c.model == models.c.id)
    connection.execute(models.delete().where(~used))
