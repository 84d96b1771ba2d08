"""Write the ledger: a small record of erasures, suspensions and revocations.

`backups.replay` applies its entries again after a restore, and an admin can look an id up in it to
show that an erasure happened. It holds no readable id:

- `target` is SHA-256 of the collection's id, the thing's id and the exact moment of its creation.
  Only somebody who has the thing's row, as a backup does, can compute it.
- `id_hash` is an HMAC of the subject's id under the collection's secret, which is in the database.
"""

import hashlib
import hmac
import secrets
from typing import NamedTuple, Self

import sqlalchemy as sa

from gaussianface.results.collections import LedgerEntry, LedgerKind
from gaussianface.storage.collections import CollectionRow
from gaussianface.storage.database import now_in
from gaussianface.storage.keys import KeyRow
from gaussianface.storage.scope import current_scope
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import collections, former_ids, ledger

HASH_DIGITS = 32


class Entry(NamedTuple):
    """A row of `ledger` without its number, as the ledger's file holds it."""

    id: str
    time: float
    kind: LedgerKind
    target: str
    collection_hash: str
    id_hash: str | None


class Hashes(NamedTuple):
    """Makes the hashes of one collection's entries."""

    collection_id: str
    secret: str
    created_at: float

    @classmethod
    def of(cls, collection: CollectionRow) -> Self:
        return cls(collection.id, collection.secret, collection.created_at)

    @classmethod
    def of_scope(cls, connection: sa.Connection) -> Self:
        columns = sa.select(*collections.c["id", "secret", "created_at"])
        own = collections.c.number == current_scope().collection
        return cls(*connection.execute(columns.where(own)).one())

    def target(self, thing_id: str, created_at: float) -> str:
        text = f"{self.collection_id}/{thing_id}/{float(created_at).hex()}"
        return hashlib.sha256(text.encode()).hexdigest()[:HASH_DIGITS]

    def of_id(self, subject_id: str) -> str:
        digest = hmac.digest(self.secret.encode(), subject_id.encode(), "sha256")
        return digest.hex()[:HASH_DIGITS]

    @property
    def of_collection(self) -> str:
        return self.of_id("")


def record_subject(connection: sa.Connection, kind: LedgerKind, subject: SubjectRow) -> None:
    """One entry for each id that the subject has had, since a backup may hold any of them."""
    hashes = Hashes.of_scope(connection)
    for subject_id, created_at in _identities(connection, subject):
        _write(connection, hashes, kind, hashes.target(subject_id, created_at), subject_id)


def record_face(connection: sa.Connection, subject: SubjectRow, face_id: str) -> None:
    hashes = Hashes.of_scope(connection)
    for created_at in {created_at for _, created_at in _identities(connection, subject)}:
        _write(connection, hashes, "face_deleted", hashes.target(face_id, created_at), subject.id)


def record_trail(connection: sa.Connection, subject_id: str) -> None:
    _write(connection, Hashes.of_scope(connection), "trail_erased", "", subject_id)


def record_key(connection: sa.Connection, key: KeyRow) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, "key_revoked", hashes.target(key.id, key.created_at))


def record_collection(connection: sa.Connection) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, "collection_deleted", hashes.target("", hashes.created_at))


def numbered_entries(connection: sa.Connection, first: int = 0) -> dict[int, Entry]:
    """The entries of all collections by their numbers, in order, from the number `first` on."""
    query = sa.select(ledger.c.number, *ledger.c[Entry._fields]).where(ledger.c.number >= first)
    rows = connection.execute(query.order_by(ledger.c.number))
    return {number: Entry._make(columns) for number, *columns in rows}


def entries_for(connection: sa.Connection, subject_id: str) -> list[LedgerEntry]:
    """The entries about whoever has had this id in the transaction's collection, oldest first."""
    hashed = ledger.c.id_hash == Hashes.of_scope(connection).of_id(subject_id)
    rows = connection.execute(ledger.select().where(hashed).order_by(ledger.c.time))
    return [LedgerEntry(**row._asdict()) for row in rows]


def _identities(connection: sa.Connection, subject: SubjectRow) -> set[tuple[str, float]]:
    former = sa.select(former_ids.c.id, former_ids.c.created_at)
    rows = connection.execute(former.where(former_ids.c.subject == subject.number))
    return {(subject.id, subject.created_at), *((row.id, row.created_at) for row in rows)}


def _write(
    connection: sa.Connection,
    hashes: Hashes,
    kind: LedgerKind,
    target: str,
    subject_id: str | None = None,
) -> None:
    id_hash = subject_id and hashes.of_id(subject_id)
    entry_id, now = secrets.token_hex(12), now_in(connection)
    entry = Entry(entry_id, now, kind, target, hashes.of_collection, id_hash)
    connection.execute(ledger.insert(), entry._asdict())
