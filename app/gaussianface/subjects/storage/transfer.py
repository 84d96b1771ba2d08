"""Export and import. An export is a SQLite database with the service's own tables."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from gaussianface.errors import InvalidRequestError
from gaussianface.subjects.details import search_text
from gaussianface.subjects.storage.database import REVISIONS, ROWS_A_BATCH, Database, revision_of
from gaussianface.subjects.storage.encryption import TemplateCipher
from gaussianface.subjects.storage.tables import (
    audit,
    faces,
    keys,
    models,
    removals,
    state,
    subjects,
)

SUBJECT_COUNT = sa.select(sa.func.count()).select_from(subjects)


def export_to(database: Database, file: Path) -> int:
    """The file appears whole or not at all. Returns the number of subjects."""
    if file.exists():
        raise InvalidRequestError(f"{file} exists. Name a new file.")
    with tempfile.TemporaryDirectory(dir=file.resolve().parent, prefix=".") as scratch:
        with closing(Database.in_file(unfinished := Path(scratch, "export"))) as target:
            with target.reading():  # Makes the tables.
                pass
            with target.outside_transaction() as connection:
                # One self-contained file, which opens in a read-only folder too.
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE").all()
            with database.reading() as reading, target.writing() as writing:
                count = _copy(reading, writing)
        unfinished.replace(file)
    return count


def import_from(file: Path, database: Database, cipher: TemplateCipher) -> int:
    """Load everything or nothing. Returns the number of subjects."""
    with _opened(file) as reading:
        key_ids = reading.scalars(sa.select(faces.c.sealed_by).distinct()).all()
        # Some unreadable templates, from a key lost long ago, must not block a restore.
        if key_ids and not any(map(cipher.has, key_ids)):
            raise InvalidRequestError(
                f"The templates in {file} are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks. Set it, and import again."
            )
        with database.writing() as writing:
            count = _copy(reading, writing)
    database.checkpoint()
    return count


def count_locked(database: Database, cipher: TemplateCipher) -> int:
    """How many stored templates need an encryption key that is not set."""
    by_key = sa.select(faces.c.sealed_by, sa.func.count()).group_by(faces.c.sealed_by)
    with database.reading() as connection:
        return sum(count for key_id, count in connection.execute(by_key) if not cipher.has(key_id))


@contextmanager
def _opened(file: Path) -> Iterator[sa.Connection]:
    """An export, read where it lies: nothing is written to it or to a temporary folder."""
    address = f"{file.resolve(strict=True).as_uri()}?mode=ro"
    engine = sa.create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(address, uri=True), poolclass=sa.NullPool
    )
    not_ours = f"{file} is not a file that `gaussianface export` wrote, or it is damaged."
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA temp_store = MEMORY")
            if (revision := revision_of(connection)) is None:
                raise InvalidRequestError(not_ours)
            if revision not in REVISIONS:
                raise InvalidRequestError(f"A newer GaussianFace wrote {file}. Upgrade this one.")
            yield connection
    except sa.exc.DatabaseError as error:
        raise InvalidRequestError(not_ours) from error


def _copy(reading: sa.Connection, writing: sa.Connection) -> int:
    if writing.scalar(SUBJECT_COUNT):
        raise InvalidRequestError("The database has subjects already. Import into an empty one.")
    writing.execute(models.delete())
    for table in (models, subjects, faces, keys, audit):
        _copy_table(table, reading, writing)
    # Past both counters, so that running replicas load the newcomers.
    counter = sa.select(state.c.counter)
    latest = max(each.execute(counter).scalar_one() for each in (reading, writing)) + 1
    writing.execute(subjects.update().values(changed=latest))
    writing.execute(state.update().values(counter=latest))
    writing.execute(removals.delete().where(removals.c.subject.in_(sa.select(subjects.c.number))))
    return writing.execute(SUBJECT_COUNT).scalar_one()


def _copy_table(table: sa.Table, reading: sa.Connection, writing: sa.Connection) -> None:
    """Migrations have only added tables and columns, so what an old export lacks is left out."""
    if not (source := sa.inspect(reading)).has_table(table.name):
        return
    present = {column["name"] for column in source.get_columns(table.name)}
    # The target numbers the trail itself, after any entries that it has.
    columns = [c for c in table.c if c.name in present and c is not audit.c.number]
    query = sa.select(*columns).order_by(*table.primary_key)
    if table is keys:  # A key that the target has revoked stays revoked.
        query = query.where(keys.c.id.not_in(writing.scalars(sa.select(keys.c.id)).all()))
    names, unsearchable = [c.name for c in columns], table is subjects and "name" not in present
    if unsearchable:
        names.append("search_text")
    # Plain tuples go in several times faster than SQLAlchemy's dictionaries.
    marks = ", ".join(["?" if writing.dialect.name == "sqlite" else "%s"] * len(names))
    insert = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({marks})"
    at_once = {"yield_per": 1 if table is models else ROWS_A_BATCH}
    for part in reading.execute(query, execution_options=at_once).partitions():
        rows = [(*row, search_text(row.id, None)) if unsearchable else tuple(row) for row in part]
        writing.exec_driver_sql(insert, rows)
