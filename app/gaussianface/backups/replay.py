"""Apply the ledger's entries to restored data, so that what was erased or revoked stays so.

Only the entries that the data has not seen are applied. An entry names its subject, face, key or
collection by id and moment of creation, so it never touches a later one with the same id.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import sqlalchemy as sa

from gaussianface.access import named_keys
from gaussianface.people.admin import change_details
from gaussianface.people.collection_admin import abandon
from gaussianface.people.erasure import blank_some
from gaussianface.people.removal import remove, remove_faces, withdraw_consent
from gaussianface.results.collections import LedgerKind
from gaussianface.storage import ledger
from gaussianface.storage.collections import read_collections
from gaussianface.storage.keys import unrevoked_keys
from gaussianface.storage.ledger import Entry, Hashes
from gaussianface.storage.scope import Scope, in_scope
from gaussianface.storage.subjects import read_subjects, subject_numbered
from gaussianface.storage.tables import audit, faces, subjects

KEY = "service"  # As the trail names whoever applied an entry.

Step: TypeAlias = Callable[[sa.Connection], object]
"""A change, to be made in a write transaction with the collection's scope."""


class Replay:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = sorted(entries, key=lambda entry: entry.time)
        self._by_target = defaultdict(list)
        for entry in self._entries:
            self._by_target[entry.target].append(entry)
        self._kinds = {entry.kind for entry in entries}
        self._erased_hashes = {entry.id_hash for entry in entries if entry.kind == "trail_erased"}

    def apply_to_all(self, connection: sa.Connection) -> int:
        """Apply the entries to every collection in this one transaction, and count the changes."""
        changes = 0
        for row in read_collections(connection) if self._entries else []:
            with in_scope(Scope(row.number)):
                hashes = Hashes.of(row)
                if self._deletes(hashes):
                    abandon(connection, row.number)
                    changes += 1
                else:
                    changes += self.apply(connection, hashes)
        return changes

    def _deletes(self, hashes: Hashes) -> bool:
        """Whether an entry deletes this whole collection."""
        return hashes.target("", hashes.created_at) in self._by_target

    def apply(self, connection: sa.Connection, hashes: Hashes) -> int:
        steps = self.steps(connection, hashes)
        for step in steps:
            step(connection)
        return len(steps)

    def steps(self, connection: sa.Connection, hashes: Hashes) -> list[Step]:
        """What the entries change in the transaction's collection. This only reads."""
        if not self._entries:
            return []
        erased_ids = set()
        steps = [*self._key_steps(connection, hashes), *self._face_steps(connection, hashes)]
        for subject in read_subjects(connection, subjects.select()):
            own = self._by_target.get(hashes.target(subject.id, subject.created_at), [])
            if kinds := [entry.kind for entry in own]:
                steps.append(partial(_change_subject, subject.number, kinds))
            # This also works where the secret is new, as after an earlier release's backup.
            if any(e.kind == "deleted" and e.id_hash in self._erased_hashes for e in own):
                erased_ids.add(subject.id)
        if self._erased_hashes:
            named = sa.select(audit.c.subject_id).where(audit.c.subject_id.is_not(None))
            ids = connection.scalars(named.distinct())
            erased_ids |= {each for each in ids if hashes.of_id(each) in self._erased_hashes}
        return steps + [partial(_erase_trail, each) for each in erased_ids]

    def _key_steps(self, connection: sa.Connection, hashes: Hashes) -> Iterator[Step]:
        for key in unrevoked_keys(connection):
            if hashes.target(key.id, key.created_at) in self._by_target:
                yield partial(named_keys.revoke, by=KEY, key_id=key.id)

    def _face_steps(self, connection: sa.Connection, hashes: Hashes) -> Iterator[Step]:
        if "face_deleted" not in self._kinds:
            return
        owned = sa.select(faces.c.id, subjects.c.number, subjects.c.created_at).join(subjects)
        for face_id, number, created_at in connection.execute(owned).all():
            if own := self._by_target.get(hashes.target(face_id, created_at)):
                yield partial(_delete_face, number, face_id, own[-1].time)


def _change_subject(number: int, kinds: list[LedgerKind], connection: sa.Connection) -> None:
    subject = subject_numbered(connection, number)
    if "deleted" in kinds:
        remove(connection, KEY, "delete", subject)
        return
    # A reinstatement only cancels a suspension before it. No entry ever admits anybody.
    if [kind for kind in kinds if kind in ("suspended", "reinstated")][-1:] == ["suspended"]:
        change_details(connection, KEY, subject, {"suspended": True})
    if "consent_withdrawn" in kinds:
        withdraw_consent(connection, KEY, subject)


def _delete_face(number: int, face_id: str, deleted_at: float, connection: sa.Connection) -> None:
    chosen = (faces.c.id == face_id) & (faces.c.created_at <= deleted_at)
    remove_faces(connection, KEY, subject_numbered(connection, number), chosen)


def _erase_trail(subject_id: str, connection: sa.Connection) -> None:
    ledger.record_trail(connection, subject_id)
    while blank_some(connection, audit.c.subject_id == subject_id):
        pass
