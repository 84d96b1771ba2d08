"""Open a backup, and check it before anything is imported."""

import hmac
import io
import json
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.errors import InvalidRequestError
from gaussianface.models.bundle import MANIFEST
from gaussianface.results.collections import DEFAULT_COLLECTION
from gaussianface.storage.collections import CollectionRow, read_collections
from gaussianface.storage.database import REVISIONS, revision_of, run_migrations
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.ledger import Hashes
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import faces, models

FIRST_WITH_COLLECTIONS = "0003"


class ExportedCollection(NamedTuple):
    number: int
    row: CollectionRow | None
    """None in the export of a release that had no collections."""

    @property
    def hashes(self) -> Hashes:
        """The ledger's entries were written under the id that the collection had in the export."""
        return Hashes.of(self.row) if self.row else Hashes(DEFAULT_COLLECTION, "", 0)

    def settings(self, new_id: str) -> dict[str, object]:
        """The columns that the collection keeps when it is imported as `new_id`."""
        if self.row is None:
            return {}
        own = ["number", "id", "created_at", "abandoned_at"]
        settings = {name: value for name, value in self.row._asdict().items() if name not in own}
        if new_id != self.row.id:
            # A copy must not find the original's entries in the ledger, but an earlier copy's.
            derived = hmac.digest(self.row.secret.encode(), f"/{new_id}".encode(), "sha256")
            settings["secret"] = derived[:16].hex()
        return settings


class Export(NamedTuple):
    connection: sa.Connection
    """It has today's tables, whichever release wrote the file."""
    collections: dict[str, ExportedCollection]


@contextmanager
def opened(file: Path) -> Iterator[Export]:
    """Nothing is written to the file or to a temporary folder. An older one migrates in memory."""
    address = f"{file.resolve(strict=True).as_uri()}?mode=ro"
    not_ours = f"{file} is not a file that `gaussianface export` wrote, or it is damaged."
    try:
        with _using(stored := sqlite3.connect(address, uri=True)) as connection:
            if (revision := revision_of(connection)) is None:
                raise InvalidRequestError(not_ours)
            if revision not in REVISIONS:
                raise InvalidRequestError(f"A newer GaussianFace wrote {file}. Upgrade this one.")
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise InvalidRequestError(not_ours)
            if revision == REVISIONS[-1]:
                yield Export(connection, _collections(connection, revision))
                return
            stored.backup(copy := sqlite3.connect(":memory:"))
        with _using(copy) as connection:
            run_migrations(connection, REVISIONS[-1])
            yield Export(connection, _collections(connection, revision))
    except (sa.exc.DatabaseError, sqlite3.DatabaseError) as error:
        raise InvalidRequestError(not_ours) from error


def _using(database: sqlite3.Connection) -> sa.Connection:
    """Closing the result closes the database."""
    database.execute("PRAGMA temp_store = MEMORY")
    return sa.create_engine("sqlite://", creator=lambda: database, poolclass=sa.NullPool).connect()


def _collections(export: sa.Connection, revision: str) -> dict[str, ExportedCollection]:
    if revision < FIRST_WITH_COLLECTIONS:
        return {DEFAULT_COLLECTION: ExportedCollection(0, None)}
    return {row.id: ExportedCollection(row.number, row) for row in read_collections(export)}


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
