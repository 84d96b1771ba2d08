"""Export and import. An export is a SQLite database, so migrations open old ones too."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from gaussianface.errors import InvalidRequestError
from gaussianface.subjects.storage.database import Database
from gaussianface.subjects.storage.tables import audit, faces, models, removals, state, subjects

SQLITE_MAGIC = b"SQLite format 3\0"
ROWS_AT_ONCE = 1000


def export_to(database: Database, file: Path) -> int:
    """The file appears whole or not at all. Returns the number of subjects."""
    if file.exists():
        raise InvalidRequestError(f"{file} exists. Name a new file.")
    with tempfile.TemporaryDirectory(dir=file.resolve().parent, prefix=".") as scratch:
        with closing(Database.in_file(unfinished := Path(scratch, "export"))) as target:
            count = _copy(database, target)
        unfinished.replace(file)
    return count


def import_from(file: Path, database: Database) -> int:
    with file.open("rb") as content:
        if content.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:
            raise InvalidRequestError(f"{file} is not a file that `gaussianface export` wrote.")
    with tempfile.TemporaryDirectory() as scratch:
        # Migrations change the copy, and leave the backup as it is.
        copy = shutil.copyfile(file, Path(scratch, "import"))
        with closing(Database.in_file(copy)) as source:
            return _copy(source, database)


def _copy(source: Database, target: Database) -> int:
    count, counter = sa.select(sa.func.count()).select_from(subjects), sa.select(state.c.counter)
    with source.reading() as reading, target.writing() as writing:
        if writing.scalar(count):
            raise InvalidRequestError(
                "The database has subjects already. Import into an empty one."
            )
        writing.execute(models.delete())
        for table in (models, subjects, faces, audit):
            # The target numbers the trail itself, after any entries that it has.
            columns = [column for column in table.c if column is not audit.c.number]
            rows = reading.execute(
                sa.select(*columns).order_by(*table.primary_key),
                execution_options={"yield_per": 1 if table is models else ROWS_AT_ONCE},
            )
            for part in rows.mappings().partitions():
                writing.execute(table.insert(), [dict(row) for row in part])
        # Past both counters, so that running replicas load the newcomers.
        latest = max(each.execute(counter).scalar_one() for each in (reading, writing)) + 1
        writing.execute(subjects.update().values(changed=latest))
        writing.execute(state.update().values(counter=latest))
        writing.execute(
            removals.delete().where(removals.c.subject.in_(sa.select(subjects.c.number)))
        )
        return writing.execute(count).scalar_one()
