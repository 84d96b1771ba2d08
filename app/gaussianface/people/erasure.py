"""Delete a subject or a face, and take a person out of the audit trail."""

from collections.abc import Iterable

import sqlalchemy as sa

from gaussianface.access import accounts
from gaussianface.access.audit import block_rewriting, record
from gaussianface.errors import ConflictError, ForbiddenError, NotFoundError
from gaussianface.people.life_cycle import has_face
from gaussianface.people.removal import remove, remove_faces
from gaussianface.results.collections import LedgerEntry
from gaussianface.storage import ledger
from gaussianface.storage.database import ROWS_A_BATCH, Database, count_change
from gaussianface.storage.scope import Scope, current_scope, of_all_collections
from gaussianface.storage.subjects import SubjectRow, find_subject, subject_named
from gaussianface.storage.tables import audit, collections, faces, subjects, unfinished_erasures

RECEIPTS = ("deleted", "face_deleted", "consent_withdrawn", "trail_erased")
NOBODY_TO_ERASE = (
    "The trail has no entries of anybody who was deleted under this id. "
    "If a subject's id was changed, erase them under the new one."
)


class Eraser:
    """`key` is the caller's key's id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def delete(self, key: str, subject_id: str, erase_trail: bool) -> None:
        """With `erase_trail`, the subject may have been deleted already."""
        with self._database.writing() as connection:
            if not erase_trail:
                remove(connection, key, "delete", find_subject(connection, subject_id))
            elif subject_named(connection, subject_id):
                erase(connection, key, find_subject(connection, subject_id))
            else:
                _erase_past_holders(connection, key, subject_id)
        self.finish()

    def erase_trail(self, key: str, subject_id: str) -> None:
        """Erase the entries of those who had this id before. Whoever has it now keeps theirs."""
        with self._database.writing() as connection:
            _erase_past_holders(connection, key, subject_id)
        self.finish()

    def delete_face(
        self, key: str, subject_id: str, face_id: str, keep_subject: bool = False
    ) -> None:
        """Deleting the last face deletes the subject. With `keep_subject` it is refused instead."""
        with self._database.writing() as connection:
            subject = find_subject(connection, subject_id)
            if not remove_faces(connection, key, subject, faces.c.id == face_id):
                raise NotFoundError("The subject has no face with this id.", "face_id")
            if not has_face(connection, subject):
                if keep_subject:
                    raise ConflictError(
                        "This is now the subject's last face, so it was kept. "
                        "Add another face first, or delete the subject.",
                        "keep_subject",
                    )
                remove(connection, key, "delete", subject)
        self._database.empty_log()

    def receipts(self, subject_id: str) -> list[LedgerEntry]:
        """The erasures of whoever has had this id, oldest first."""
        with self._database.reading() as connection:
            _require_all_groups()
            return [e for e in ledger.entries_for(connection, subject_id) if e.kind in RECEIPTS]

    def finish(self) -> None:
        """Complete the collection's erasures, in batches that let the doors go on."""
        self._database.in_batches(continue_erasure)
        self._database.empty_log()


def erase(connection: sa.Connection, key: str, subject: SubjectRow) -> None:
    """Delete a person, and begin to take them out of the trail. Call `Eraser.finish` afterwards."""
    remove(connection, key, "delete", subject)
    ids = {subject.id, *subject.former_ids}
    begin_erasure(connection, [subject.uid, *subject.merged_uids], ids, subject.working_badges)


def begin_erasure(
    connection: sa.Connection, uids: list[str], ids: Iterable[str] = (), badges: Iterable[str] = ()
) -> None:
    """Note what is to leave the trail: a deleted person's entries, and nobody's under their ids.

    `uids` has the person's own first. If it is empty, only the entries that are nobody's go.
    """
    used = sa.select(audit.c.subject_id).where(audit.c.uid.in_(uids[:1])).distinct()
    ids = {*ids, *connection.scalars(used)}
    accounts.erase(connection, uids)
    ledger.record_trail(connection, uids, sorted(ids))
    for each in (named := sorted({*ids, *badges})):
        block_rewriting(connection, each)
    connection.execute(unfinished_erasures.insert().values(uid=next(iter(uids), None), ids=named))


def continue_erasure(connection: sa.Connection) -> bool:
    """Blank one batch of entries. Returns whether more may be left."""
    if (erasure := connection.execute(unfinished_erasures.select().limit(1)).first()) is None:
        return False
    count_change(connection, removes=True)
    nobodys = audit.c.subject_id.in_(erasure.ids) & ((audit.c.uid + "").is_(None))  # By that index.
    for chosen in [audit.c.uid == erasure.uid, nobodys] if erasure.uid else [nobodys]:
        some = sa.select(audit.c.number).where(chosen).limit(ROWS_A_BATCH).correlate(None)
        blank = audit.update().where(audit.c.number.in_(some)).values(subject_id=None, uid=None)
        if connection.execute(blank).rowcount == ROWS_A_BATCH:
            return True
    done = unfinished_erasures.c.number == erasure.number
    connection.execute(unfinished_erasures.delete().where(done))
    return True


def finish_erasures(database: Database) -> None:
    """Complete the erasures that a restart interrupted, in every collection."""
    unfinished = sa.select(of_all_collections(unfinished_erasures).c.collection)
    chosen = collections.c.number.in_(unfinished) & collections.c.id.is_not(None)
    with database.reading() as connection:
        numbers = connection.scalars(sa.select(collections.c.number).where(chosen)).all()
    for number in numbers:
        Eraser(database.within(Scope(number))).finish()


def holders_in_trail(connection: sa.Connection, subject_id: str) -> dict[str | None, str | None]:
    """The uids of the entries under this id, each with that person's id today, or None if gone."""
    present_id = sa.select(subjects.c.id).where(subjects.c.uid == audit.c.uid).scalar_subquery()
    query = sa.select(audit.c.uid, present_id).where(audit.c.subject_id == subject_id).distinct()
    return dict(connection.execute(query).all())


def _erase_past_holders(connection: sa.Connection, key: str, subject_id: str) -> None:
    _require_all_groups()
    holders, meant = holders_in_trail(connection, subject_id), current_scope().expected.uid
    gone = [uid for uid in holders if uid and holders[uid] is None and meant in (None, uid)]
    # A receipt would be untrue while the entries of somebody who changed their id still name it.
    renamed = {*holders.values()} - {None, subject_id}
    if not gone and (None not in holders or renamed or meant):
        raise NotFoundError(NOBODY_TO_ERASE, "subject_id")
    record(connection, key, "delete", None)
    for uids in [[uid] for uid in gone] or [[]]:
        begin_erasure(connection, uids, [subject_id])


def _require_all_groups() -> None:
    if current_scope().groups is not None:
        raise ForbiddenError("A key with groups deals only with subjects who are enrolled now.")
