"""API keys that admins make and revoke while the service runs. Only their hashes are stored."""

import hashlib
import secrets
from typing import Any

import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import InvalidRequestError, LimitReachedError, NotFoundError
from gaussianface.ids import clean_name
from gaussianface.results.keys import NamedKey, Role
from gaussianface.storage import ledger
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.keys import OF_ONE_COLLECTION, KeyRow, unrevoked_keys
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import collections, keys
from gaussianface.times import as_datetime

PREFIX = "gfk_"  # Tells a named key from a wrong one without asking the database.
MOST_KEYS = 5000  # In one collection. Revoked keys do not count.
NO_SUCH_KEY = "No named key has this id. Remove a configured key from the settings."

_ALL_KEYS = of_all_collections(keys)
_IN_REACH = collections.c.id.is_not(None)


class NamedKeys:
    """The keys that one collection holds. `by` is the id of the admin's key."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, by: str, name: str, role: Role, limits: dict[str, Any]
    ) -> tuple[NamedKey, str]:
        """Returns the key's description and its secret. `limits` are columns of `keys`."""
        if not (name := clean_name(name)):
            raise InvalidRequestError("Give the key a name, such as its door's.", "name")
        key_id = f"{role}-{secrets.token_hex(6)}"
        secret = PREFIX + secrets.token_urlsafe(32)
        row = {
            "id": key_id,
            "digest": digest_of(secret),
            "name": name,
            "created_at": self._database.clock(),
        }
        with self._database.writing() as connection:
            held = sa.select(sa.func.count(keys.c.id)).where(keys.c.revoked_at.is_(None))
            if connection.execute(held).scalar_one() >= MOST_KEYS:
                raise LimitReachedError(
                    f"A collection may have {MOST_KEYS:,} keys. Revoke those that are not in use."
                )
            connection.execute(keys.insert().values(role=role, **row, **limits))
            audit.record(connection, by, "create_key", None, key_id)
            (made,) = unrevoked_keys(connection, keys.c.id == key_id)
        return _described(made), secret

    def bound(self) -> list[NamedKey]:
        """The unrevoked keys that reach this collection alone, oldest first."""
        with self._database.reading() as connection:
            return [*map(_described, unrevoked_keys(connection, OF_ONE_COLLECTION))]

    def revoke(self, by: str, key_id: str) -> None:
        with self._database.writing() as connection:
            if not revoke(connection, by, key_id):
                raise NotFoundError(NO_SUCH_KEY, "key_id")


class AllKeys:
    """The unrevoked keys of every collection."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def listed(self) -> list[NamedKey]:
        """Oldest first."""
        with self._database.reading() as connection:
            return [*map(_described, unrevoked_keys(connection, _IN_REACH, table=_ALL_KEYS))]

    def find(self, secret: str) -> tuple[NamedKey, int] | None:
        """The key and its collection's number. Nothing is cached, so revoking acts at once."""
        return self._first(_ALL_KEYS.c.digest == digest_of(secret))

    def with_id(self, key_id: str) -> tuple[NamedKey, int] | None:
        """As `find`, by the key's id."""
        return self._first(_ALL_KEYS.c.id == key_id)

    def _first(self, chosen: sa.ColumnElement[bool]) -> tuple[NamedKey, int] | None:
        with self._database.reading() as connection:
            found = unrevoked_keys(connection, _IN_REACH, chosen, table=_ALL_KEYS)
        return (_described(found[0]), found[0].collection) if found else None


def revoke(connection: sa.Connection, by: str, key_id: str) -> bool:
    """Returns whether there was such a key. Its row stays, so the trail still shows its name."""
    for key in (found := unrevoked_keys(connection, this := keys.c.id == key_id)):
        connection.execute(keys.update().where(this).values(revoked_at=now_in(connection)))
        ledger.record_key(connection, key)
        audit.record(connection, by, "revoke_key", None, key_id)
    return bool(found)


def _described(row: KeyRow) -> NamedKey:
    bound_to = row.collection_id if row.bound else None
    fields = {"key_id": row.id, "collection": bound_to, "expires_at": as_datetime(row.expires_at)}
    return NamedKey.model_validate(row._asdict() | fields)


def digest_of(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
