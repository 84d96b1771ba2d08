"""Apply the ledger's entries to restored data, so that what was erased or narrowed stays so.

Only the entries that the data has not seen are applied. An entry names a person by their uid, so it
never touches a later one with the same id. No entry ever admits anybody.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeAlias

import sqlalchemy as sa

from gaussianface.access import named_keys
from gaussianface.people.changing import change_subject
from gaussianface.people.collection_admin import abandon
from gaussianface.people.consent import withdraw_consent
from gaussianface.people.erasure import begin_erasure, continue_erasure, erase, holders_in_trail
from gaussianface.people.invitations import IS_OPEN, cancel_invitation
from gaussianface.people.removal import remove, remove_faces
from gaussianface.storage.collections import read_collections
from gaussianface.storage.keys import unrevoked_keys
from gaussianface.storage.ledger import Access, Entry, Hashes
from gaussianface.storage.scope import Scope, in_scope
from gaussianface.storage.subjects import SubjectRow, read_subjects, subject_numbered
from gaussianface.storage.tables import audit, challenges, faces, sessions, subjects

KEY = "service"  # As the trail names whoever applied an entry.
ACCESS = ("valid_from", "valid_until", "suspended", "groups", "badges", "badge_alone")

Step: TypeAlias = Callable[[sa.Connection], object]
"""A change, to be made in a write transaction with the collection's scope."""


class Replay:
    """`known_as` holds a collection's hashes under each id that it has had."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._by_target = defaultdict(list)
        for entry in entries:
            self._by_target[entry.target].append(entry)
        self._kinds = {entry.kind for entry in entries}
        self._erased_hashes = {entry.id_hash for entry in entries if entry.kind == "trail_erased"}
        # These entries name an id alone, and stand for everybody who was deleted under it.
        self._wholly_erased = {entry.id_hash for entry in self._by_target.get("", [])}

    def apply_to_all(self, connection: sa.Connection) -> int:
        """Apply the entries to every collection in this one transaction, and count the changes."""
        connection.execute(sessions.delete())  # No entry says which were ended meanwhile.
        changes = 0
        for row in read_collections(connection) if self._kinds else []:
            with in_scope(Scope(row.number)):
                hashes = Hashes.of(row)
                if hashes.dated_target("", hashes.created_at) in self._by_target:
                    abandon(connection, row.number)
                    changes += 1
                else:
                    changes += self.apply(connection, {hashes})
        return changes

    def apply(self, connection: sa.Connection, known_as: set[Hashes]) -> int:
        steps = self.steps(connection, known_as)
        for step in steps:
            step(connection)
        return len(steps)

    def steps(self, connection: sa.Connection, known_as: set[Hashes]) -> list[Step]:
        """What the entries change in the transaction's collection. This only reads."""
        if not self._kinds:
            return []
        kinds = self._key_steps, self._invitation_steps, self._face_steps, self._subject_steps
        return [step for each in (*kinds, self._trail_steps) for step in each(connection, known_as)]

    def _entries(self, targets: Iterable[str]) -> list[Entry]:
        """Oldest first."""
        found = [entry for target in {*targets} for entry in self._by_target.get(target, [])]
        return sorted(found, key=lambda entry: entry.time)

    def _key_steps(self, connection: sa.Connection, known_as: set[Hashes]) -> Iterator[Step]:
        for key in unrevoked_keys(connection):
            if self._entries(each.dated_target(key.id, key.created_at) for each in known_as):
                yield partial(named_keys.revoke, by=KEY, key_id=key.id)

    def _invitation_steps(self, connection: sa.Connection, known_as: set[Hashes]) -> Iterator[Step]:
        for invitation_id in connection.scalars(sa.select(challenges.c.id).where(IS_OPEN)).all():
            if self._entries(each.target(invitation_id) for each in known_as):
                yield partial(cancel_invitation, key=KEY, invitation_id=invitation_id)

    def _face_steps(self, connection: sa.Connection, known_as: set[Hashes]) -> Iterator[Step]:
        if "face_deleted" not in self._kinds:
            return
        owned = sa.select(faces.c.id, *subjects.c["number", "uid", "created_at"]).join(subjects)
        for face_id, number, uid, created_at in connection.execute(owned).all():
            targets = [each.target(uid, face_id) for each in known_as]
            targets += [each.dated_target(face_id, created_at) for each in known_as]
            if own := self._entries(targets):
                yield partial(_delete_face, number, face_id, own[-1].time)

    def _subject_steps(self, connection: sa.Connection, known_as: set[Hashes]) -> Iterator[Step]:
        for subject in read_subjects(connection, subjects.select()):
            targets = [each.target(subject.uid) for each in known_as]
            targets += [each.target(subject.uid, "id", subject.id) for each in known_as]
            targets += [each.dated_target(subject.id, subject.created_at) for each in known_as]
            own = self._entries(targets)
            kinds = {entry.kind for entry in own}
            if "trail_erased" in kinds or any(
                entry.kind == "deleted" and entry.id_hash in self._wholly_erased for entry in own
            ):
                yield partial(_erase_subject, subject.number)
            elif "deleted" in kinds:
                yield partial(_delete_subject, subject.number)
            elif "consent_withdrawn" in kinds or _narrowed(subject, own) != subject:
                yield partial(_change_subject, subject.number, own)

    def _trail_steps(self, connection: sa.Connection, known_as: set[Hashes]) -> Iterator[Step]:
        """For people whom the data has only in its trail, and for the entries that are nobody's."""
        if not self._erased_hashes:
            return
        gone = sa.select(audit.c.uid).where(audit.c.uid.is_not(None))
        for uid in connection.scalars(gone.except_(sa.select(subjects.c.uid))).all():
            own = self._entries(each.target(uid) for each in known_as)
            if any(entry.kind == "trail_erased" for entry in own):
                yield partial(_erase_entries, [uid], [])
        named = sa.select(audit.c.subject_id).where(audit.c.subject_id.is_not(None)).distinct()
        for subject_id in connection.scalars(named).all():
            hashed = {each.of_id(subject_id) for each in known_as}
            if hashed & self._erased_hashes:
                for uid, present_id in holders_in_trail(connection, subject_id).items():
                    if uid is None or (present_id is None and hashed & self._wholly_erased):
                        yield partial(_erase_entries, [uid] if uid else [], [subject_id])


def _narrowed(subject: SubjectRow, entries: list[Entry]) -> SubjectRow:
    """The latest entry of each kind counts, so a later change cancels an earlier one."""
    if accesses := [entry.access for entry in entries if entry.access]:
        subject = Access.model_validate_json(accesses[-1]).narrowed(subject)
    if [e.kind for e in entries if e.kind in ("suspended", "reinstated")][-1:] == ["suspended"]:
        subject = subject._replace(suspended=True)
    if any(entry.kind == "id_passed_on" for entry in entries):  # Callers mean somebody else by it.
        subject = subject._replace(suspended=True)
    return subject


def _change_subject(number: int, entries: list[Entry], connection: sa.Connection) -> None:
    narrowed = _narrowed(subject := subject_numbered(connection, number), entries)
    change_subject(connection, KEY, subject, {name: getattr(narrowed, name) for name in ACCESS})
    if any(entry.kind == "consent_withdrawn" for entry in entries):
        withdraw_consent(connection, KEY, subject)


def _delete_subject(number: int, connection: sa.Connection) -> None:
    remove(connection, KEY, "delete", subject_numbered(connection, number))


def _delete_face(number: int, face_id: str, deleted_at: float, connection: sa.Connection) -> None:
    chosen = (faces.c.id == face_id) & (faces.c.created_at <= deleted_at)
    remove_faces(connection, KEY, subject_numbered(connection, number), chosen)


def _erase_subject(number: int, connection: sa.Connection) -> None:
    erase(connection, KEY, subject_numbered(connection, number))
    _finish(connection)


def _erase_entries(uids: list[str], ids: list[str], connection: sa.Connection) -> None:
    begin_erasure(connection, uids, ids)
    _finish(connection)


def _finish(connection: sa.Connection) -> None:
    while continue_erasure(connection):
        pass
