"""Write the ledger: a small record of erasures, revocations and changes of access.

`backups.replay` applies its entries again after a restore, and an admin can look an id up in it to
show that an erasure happened. It holds no readable id, badge or group:

- `target` is SHA-256 of the collection's id and of something that cannot be guessed, such as a
  person's uid. Only somebody who has the thing's row, as a backup does, can compute it.
- `id_hash` is an HMAC of the subject's id under the collection's secret, which is in the database.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from typing import NamedTuple, Self

import sqlalchemy as sa
from pydantic import BaseModel

from gaussianface.results.collections import LedgerEntry, LedgerKind
from gaussianface.storage.collections import CollectionRow
from gaussianface.storage.database import now_in
from gaussianface.storage.keys import KeyRow
from gaussianface.storage.scope import current_scope
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import collections, ledger

HASH_DIGITS = 32

_OF_COLLECTION = sa.select(*collections.c["id", "secret", "created_at"]).where(
    collections.c.number == sa.bindparam("own")
)


class Entry(NamedTuple):
    """A row of `ledger` without its number, as the ledger's file holds it."""

    id: str
    time: float
    kind: LedgerKind
    target: str
    collection_hash: str
    id_hash: str | None
    access: str | None = None


_FROM_NUMBER = (  # Every request of an admin's runs it.
    sa.select(ledger.c.number, *ledger.c[Entry._fields])
    .where(ledger.c.number >= sa.bindparam("first"))
    .order_by(ledger.c.number)
)
_GIVEN_UP = sa.select(ledger.c.target).where(
    ledger.c.id_hash == sa.bindparam("id_hash"), ledger.c.kind == "id_given_up"
)


class Access(BaseModel):
    """A person's access after a change. Groups and badges are hashed with the person's uid."""

    valid_from: float | None
    valid_until: float | None
    groups: set[str]
    badges: set[str]
    badge_alone: bool = False

    @classmethod
    def of(cls, subject: SubjectRow, uid: str) -> Self:
        return cls(
            valid_from=subject.valid_from,
            valid_until=subject.valid_until,
            groups={_digest(uid, name) for name in subject.groups},
            badges={_digest(uid, name) for name in subject.working_badges},
            badge_alone=subject.badge_alone,
        )

    def narrowed(self, subject: SubjectRow) -> SubjectRow:
        """The subject with only the access that both they and this have."""
        starts = [each for each in (self.valid_from, subject.valid_from) if each is not None]
        ends = [each for each in (self.valid_until, subject.valid_until) if each is not None]
        start, end = max(starts, default=None), min(ends, default=None)
        badges = tuple(b for b in subject.working_badges if _digest(subject.uid, b) in self.badges)
        # Periods that do not meet leave no access, which no pair of dates can say.
        apart = start is not None and end is not None and end < start
        return subject._replace(
            valid_from=self.valid_from if apart else start,
            valid_until=self.valid_until if apart else end,
            suspended=subject.suspended or apart,
            groups=tuple(g for g in subject.groups if _digest(subject.uid, g) in self.groups),
            badges=subject.badges if badges == subject.working_badges else badges,
            badge_alone=subject.badge_alone and self.badge_alone,
        )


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
        return cls(*connection.execute(_OF_COLLECTION, {"own": current_scope().collection}).one())

    def target(self, *names: str) -> str:
        return _digest(self.collection_id, *names)

    def dated_target(self, thing_id: str, created_at: float) -> str:
        """Of a key or a collection. Entries of 0.3.0 name subjects and faces in this way too."""
        return self.target(thing_id, float(created_at).hex())

    def of_id(self, subject_id: str) -> str:
        digest = hmac.digest(self.secret.encode(), subject_id.encode(), "sha256")
        return digest.hex()[:HASH_DIGITS]

    @property
    def of_collection(self) -> str:
        return self.of_id("")


def record_subject(connection: sa.Connection, kind: LedgerKind, subject: SubjectRow) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, kind, hashes.target(subject.uid), subject.id)
    for uid in subject.merged_uids:
        _write(connection, hashes, kind, hashes.target(uid))
    if kind == "deleted":  # Its receipt can be asked for under any id that they had.
        for former_id in {*subject.former_ids} - {subject.id}:
            _write(connection, hashes, kind, hashes.target(subject.uid), former_id)


def record_access(connection: sa.Connection, subject: SubjectRow) -> None:
    hashes = Hashes.of_scope(connection)
    for uid in (subject.uid, *subject.merged_uids):
        access = Access.of(subject, uid).model_dump_json()
        _write(connection, hashes, "access_changed", hashes.target(uid), access=access)


def record_id_given_up(connection: sa.Connection, subject: SubjectRow) -> None:
    hashes = Hashes.of_scope(connection)
    for uid in (subject.uid, *subject.merged_uids):
        _write(connection, hashes, "id_given_up", hashes.target(uid, "id", subject.id), subject.id)


def record_id_taken(connection: sa.Connection, subject: SubjectRow) -> None:
    """Note whose id this was before. A restore would hand it back to them."""
    hashes = Hashes.of_scope(connection)
    targets = {*connection.scalars(_GIVEN_UP, {"id_hash": hashes.of_id(subject.id)})}
    for target in targets - {hashes.target(subject.uid, "id", subject.id)}:
        _write(connection, hashes, "id_passed_on", target)


def record_face(connection: sa.Connection, subject: SubjectRow, face_id: str) -> None:
    hashes = Hashes.of_scope(connection)
    for uid in (subject.uid, *subject.merged_uids):
        subject_id = subject.id if uid == subject.uid else None
        _write(connection, hashes, "face_deleted", hashes.target(uid, face_id), subject_id)


def record_trail(connection: sa.Connection, uids: Iterable[str], ids: Iterable[str]) -> None:
    """That these people, or with no uid whoever had these ids, were taken out of the trail."""
    hashes = Hashes.of_scope(connection)
    first, *merged = [hashes.target(uid) for uid in uids] or [""]
    for subject_id in ids:
        _write(connection, hashes, "trail_erased", first, subject_id)
    for target in merged:
        _write(connection, hashes, "trail_erased", target)


def record_invitation(connection: sa.Connection, invitation_id: str) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, "invitation_cancelled", hashes.target(invitation_id))


def record_key(connection: sa.Connection, key: KeyRow) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, "key_revoked", hashes.dated_target(key.id, key.created_at))


def record_collection(connection: sa.Connection) -> None:
    hashes = Hashes.of_scope(connection)
    _write(connection, hashes, "collection_deleted", hashes.dated_target("", hashes.created_at))


def numbered_entries(connection: sa.Connection, first: int = 0) -> dict[int, Entry]:
    """The entries of all collections by their numbers, in order, from the number `first` on."""
    rows = connection.execute(_FROM_NUMBER, {"first": first})
    return {number: Entry._make(columns) for number, *columns in rows}


def entries_for(connection: sa.Connection, subject_id: str) -> list[LedgerEntry]:
    """The entries about whoever has had this id in the transaction's collection, oldest first."""
    hashed = ledger.c.id_hash == Hashes.of_scope(connection).of_id(subject_id)
    rows = connection.execute(ledger.select().where(hashed).order_by(ledger.c.time))
    return [LedgerEntry(**row._asdict()) for row in rows]


def last_erasure(connection: sa.Connection) -> float:
    """When somebody was last taken out of this collection's trail, or 0."""
    own = ledger.c.collection_hash == Hashes.of_scope(connection).of_collection
    query = sa.select(sa.func.max(ledger.c.time)).where(own, ledger.c.kind == "trail_erased")
    return connection.scalar(query) or 0


def deleted_among(connection: sa.Connection, uids: Iterable[str]) -> set[str]:
    """Those of the uids that belonged to people who were deleted from this collection."""
    hashes = Hashes.of_scope(connection)
    by_target = {hashes.target(uid): uid for uid in uids}
    query = sa.select(ledger.c.target).where(
        ledger.c.kind == "deleted", ledger.c.target.in_(by_target)
    )
    return {by_target[target] for target in connection.scalars(query)}


def _digest(*names: str) -> str:
    return hashlib.sha256("/".join(map(str, names)).encode()).hexdigest()[:HASH_DIGITS]


def _write(
    connection: sa.Connection,
    hashes: Hashes,
    kind: LedgerKind,
    target: str,
    subject_id: str | None = None,
    access: str | None = None,
) -> None:
    id_hash = subject_id and hashes.of_id(subject_id)
    entry_id, now = secrets.token_hex(12), now_in(connection)
    entry = Entry(entry_id, now, kind, target, hashes.of_collection, id_hash, access)
    connection.execute(ledger.insert(), entry._asdict())
