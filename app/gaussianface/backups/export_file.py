"""Open a backup, and check it before anything is imported."""

import io
import json
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from gaussianface.backups.copying import stored_table
from gaussianface.backups.ledger_file import ENTRIES
from gaussianface.backups.replay import Entry
from gaussianface.errors import InvalidRequestError
from gaussianface.models.bundle import MANIFEST
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.storage.database import REVISIONS, revision_of
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import collections, faces, ledger, models


@contextmanager
def opened(file: Path) -> Iterator[sa.Connection]:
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
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise InvalidRequestError(not_ours)
            yield connection
    except sa.exc.DatabaseError as error:
        raise InvalidRequestError(not_ours) from error


def collections_in(export: sa.Connection) -> dict[str, dict[str, Any]]:
    """The rows of `collections` by id. An earlier release's export holds only `default`."""
    if stored_table(export, collections) is None:
        return {DEFAULT_COLLECTION: {"id": DEFAULT_COLLECTION, "number": 0}}
    live = collections.select().where(collections.c.id.is_not(None))
    return {row.id: row._asdict() for row in export.execute(live.order_by(collections.c.number))}


def entries_in(export: sa.Connection) -> list[Entry]:
    if stored_table(export, ledger) is None:
        return []
    return [Entry(*row) for row in export.execute(ENTRIES)]


def require_a_key(export: sa.Connection, cipher: TemplateCipher) -> None:
    key_ids = export.scalars(sa.select(of_all_collections(faces).c.sealed_by).distinct()).all()
    # Some unreadable templates, from a key lost long ago, must not block a restore.
    if key_ids and not any(map(cipher.has, key_ids)):
        raise InvalidRequestError(
            "The export's templates are encrypted with a key that "
            "GAUSSIANFACE_ENCRYPTION_KEY lacks. Set it, and import again."
        )


def damaged_bundles(export: sa.Connection) -> list[str]:
    """The ids of the stored bundles that fail their checksums or lack a file."""
    stored = export.execute(sa.select(models.c.id, models.c.archive)).yield_per(1)
    return [model_id for model_id, archive in stored if not _is_whole(archive)]


def _is_whole(archive: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            listed = json.loads(files.read(MANIFEST))["files"]
            return files.testzip() is None and {*listed} <= {*files.namelist()}
    except Exception:  # Damaged bytes can make the library raise anything.
        return False
