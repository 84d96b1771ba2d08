"""API keys that admins make and revoke while the service runs. Only their hashes are stored."""

import hashlib
import secrets
import time
from typing import Any

from gaussianface.errors import InvalidRequestError, NotFoundError
from gaussianface.results.keys import NamedKey, Role
from gaussianface.subjects import audit
from gaussianface.subjects.ids import clean_name
from gaussianface.subjects.storage.database import Database
from gaussianface.subjects.storage.tables import keys

PREFIX = "gfk_"  # Tells a named key from a wrong one without asking the database.
LIVE = keys.select().add_columns(keys.c.id.label("key_id")).where(keys.c.revoked_at.is_(None))


class NamedKeys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self, by: str, name: str, role: Role, max_fmr: float | None, require_liveness: bool
    ) -> tuple[NamedKey, str]:
        """Returns the key's description and its secret. `by` is the id of the admin's key."""
        if not (name := clean_name(name)):
            raise InvalidRequestError("Give the key a name, such as its door's.", "name")
        key_id, secret = f"{role}-{secrets.token_hex(6)}", PREFIX + secrets.token_urlsafe(32)
        limits = {"max_fmr": max_fmr, "require_liveness": require_liveness}
        row: dict[str, Any] = {"name": name, "role": role, "created_at": time.time(), **limits}
        with self._database.writing() as connection:
            connection.execute(keys.insert().values(id=key_id, digest=_digest(secret), **row))
            audit.record(connection, by, "create_key", None, key_id)
        return NamedKey(key_id=key_id, **row), secret

    def live(self) -> list[NamedKey]:
        """Oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(LIVE.order_by(keys.c.created_at))
            return [NamedKey(**row._asdict()) for row in rows]

    def find(self, secret: str) -> NamedKey | None:
        """Nothing is cached, so a revoked key stops at once on every replica."""
        with self._database.reading() as connection:
            row = connection.execute(LIVE.where(keys.c.digest == _digest(secret))).first()
        return NamedKey(**row._asdict()) if row else None

    def revoke(self, by: str, key_id: str) -> None:
        """The row stays, so that the trail goes on showing the key's name."""
        update = keys.update().where(keys.c.id == key_id, keys.c.revoked_at.is_(None))
        with self._database.writing() as connection:
            if not connection.execute(update.values(revoked_at=time.time())).rowcount:
                raise NotFoundError(
                    "No named key has this id. Remove a configured key from the settings.", "key_id"
                )
            audit.record(connection, by, "revoke_key", None, key_id)


def _digest(secret: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
