"""Write a backup. It is a SQLite database with the service's own tables."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from gaussianface.backups.copying import Batch, batches, is_exported, stored_table
from gaussianface.errors import InvalidRequestError
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.scratch import scratch_folder
from gaussianface.storage.collections import find_collection
from gaussianface.storage.database import REVISIONS, Database, revision_of
from gaussianface.storage.ledger import Hashes
from gaussianface.storage.scope import CollectionTable, of_all_collections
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
                for table in (state, collections):  # The migrations put a row in each.
                    if stored_table(writing, table) is not None:
                        writing.execute(table.delete())
                for batch in _contents(reading, collection_id):
                    batch.insert(writing)
                    count += len(batch.rows) if batch.table is subjects else 0
                writing.commit()
        unfinished.replace(file)
    return count


def _contents(reading: sa.Connection, collection_id: str | None) -> Iterator[Batch]:
    chosen = None
    if stored_table(reading, collections) is None:
        if collection_id not in (None, DEFAULT_COLLECTION):
            raise InvalidRequestError("An earlier release wrote this database: it has no others.")
    elif collection_id is not None:
        chosen = find_collection(reading, collection_id)
    live = sa.select(collections.c.number).where(collections.c.id.is_not(None))
    numbers = live if chosen is None else [chosen.number]
    for table in filter(is_exported, metadata.sorted_tables):
        if (stored := stored_table(reading, table)) is None:
            continue
        wanted: sa.ColumnElement[bool] = sa.true()
        if isinstance(table, CollectionTable) and "collection" in stored.c:
            wanted = stored.c.collection.in_(numbers)
        elif table is collections:
            wanted = stored.c.number.in_(numbers)
        elif chosen is not None and table is models:
            used = of_all_collections(faces)
            wanted = stored.c.id.in_(sa.select(used.c.model).where(used.c.collection.in_(numbers)))
        elif chosen is not None and table is ledger:
            hashes = Hashes.of(chosen)
            wanted = stored.c.collection_hash == hashes.of_collection
        elif chosen is not None and table is not state:
            continue  # It is the whole service's.
        yield from batches(reading, table, stored, wanted)
