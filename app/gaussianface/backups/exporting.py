"""Write a backup. It is a SQLite database with the service's own tables."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from gaussianface.backups.copying import Batch, batches, is_exported, stored_table
from gaussianface.errors import InvalidRequestError, NotFoundError
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.scratch import scratch_folder
from gaussianface.storage.database import REVISIONS, Database, revision_of
from gaussianface.storage.ledger import Hashes
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import (
    collections,
    faces,
    ledger,
    metadata,
    models,
    state,
    subjects,
)


def export_to(database: Database, file: Path, collection_id: str | None = None) -> int:
    """Export every collection, or one. Returns the number of subjects.

    The file appears whole or not at all. The database is not changed, so one that an earlier
    release wrote is not migrated, and its export opens in that release too.
    """
    if file.exists():
        raise InvalidRequestError(f"{file} exists. Name a new file.")
    count = 0
    with (
        database.reading_as_found() as reading,
        scratch_folder(file.resolve().parent) as scratch,
    ):
        if (revision := revision_of(reading)) not in REVISIONS:
            raise InvalidRequestError(
                "This database is empty, or a newer GaussianFace or another program wrote it. Set "
                "GAUSSIANFACE_DATA_DIR or GAUSSIANFACE_DATABASE_URL as the service has it."
            )
        (unfinished := scratch / "export").touch(mode=0o600)
        with closing(Database.in_file(unfinished)) as target:
            target.upgrade(revision)
            with target.outside_transaction() as writing:
                writing.exec_driver_sql("BEGIN")
                # An earlier revision has other tables and columns than today's.
                found = sa.MetaData()
                found.reflect(writing, only=lambda name, _: name != "alembic_version")
                for table in found.sorted_tables:
                    writing.execute(table.delete())  # The migrations put a row in some.
                for batch in _contents(reading, found, collection_id):
                    batch.insert(writing)
                    count += len(batch.rows) if batch.table.name == subjects.name else 0
                writing.commit()
        unfinished.replace(file)
    return count


def _contents(
    reading: sa.Connection, found: sa.MetaData, collection_id: str | None
) -> Iterator[Batch]:
    chosen = None
    if collections.name not in found.tables:
        if collection_id not in (None, DEFAULT_COLLECTION):
            raise InvalidRequestError("An earlier release wrote this database: it has no others.")
    elif collection_id is not None:
        named = sa.select(*collections.c["number", "id", "secret", "created_at"])
        if not (chosen := reading.execute(named.where(collections.c.id == collection_id)).first()):
            raise NotFoundError("No collection has this id.", "collection")
    live = sa.select(collections.c.number).where(collections.c.id.is_not(None))
    numbers = live if chosen is None else [chosen.number]
    for table in found.sorted_tables:
        if not is_exported(metadata.tables.get(name := table.name, table)):
            continue
        stored = stored_table(table)
        wanted: sa.ColumnElement[bool] = sa.true()
        if "collection" in stored.c:
            wanted = stored.c.collection.in_(numbers)
        elif name == collections.name:
            wanted = stored.c.number.in_(numbers)
        elif chosen is not None and name == models.name:
            used = of_all_collections(faces)
            wanted = stored.c.id.in_(sa.select(used.c.model).where(used.c.collection.in_(numbers)))
        elif chosen is not None and name == ledger.name:
            wanted = stored.c.collection_hash == Hashes(*chosen[1:]).of_collection
        elif chosen is not None and name != state.name:
            continue  # It is the whole service's.
        yield from batches(reading, table, stored, wanted)
