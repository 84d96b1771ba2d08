"""Delete a subject or a face, and take a person's ids out of the audit trail."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from gaussianface.access.audit import block_rewriting, record
from gaussianface.errors import ConflictError, ForbiddenError, NotFoundError
from gaussianface.people.details import require_same_subject
from gaussianface.people.removal import remove, remove_faces
from gaussianface.results.collections import LedgerEntry
from gaussianface.storage import ledger
from gaussianface.storage.database import ROWS_A_BATCH, Database, count_change
from gaussianface.storage.scope import current_scope
from gaussianface.storage.subjects import find_subject, subject_if_any
from gaussianface.storage.tables import audit, challenges, faces, former_ids, subjects

# Whether an entry is about a subject who is still enrolled, under their present id or a former one.
OF_AN_ENROLLED_SUBJECT = sa.exists().where(
    subjects.c.id == audit.c.subject_id,
    sa.func.coalesce(subjects.c.id_since, subjects.c.created_at) <= audit.c.time,
) | sa.exists().where(
    former_ids.c.id == audit.c.subject_id,
    audit.c.time.between(former_ids.c.since, former_ids.c.until),
)


class Eraser:
    """`key` is the caller's key's id. `created_at`, if given, must be the subject's."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def delete(
        self, key: str, subject_id: str, erase_trail: bool, created_at: float | None = None
    ) -> None:
        """With `erase_trail`, the subject may have been deleted already."""
        with self._database.writing() as connection:
            if subject := subject_if_any(connection, subject_id):
                require_same_subject(subject, created_at)
                remove(connection, key, "delete", subject)
            elif not erase_trail:
                raise NotFoundError("Nobody is enrolled under this id.", "subject_id")
            named = _begin_erasure(connection, key, subject_id, subject) if erase_trail else []
        self._finish(named)

    def erase_trail(self, key: str, subject_id: str) -> None:
        """Erase the entries of those who had this id before. Whoever has it now keeps theirs."""
        with self._database.writing() as connection:
            named = _begin_erasure(connection, key, subject_id, None)
        self._finish(named)

    def delete_face(
        self,
        key: str,
        subject_id: str,
        face_id: str,
        keep_subject: bool = False,
        created_at: float | None = None,
    ) -> None:
        """Deleting the last face deletes the subject. With `keep_subject` it is refused instead."""
        with self._database.writing() as connection:
            require_same_subject(subject := find_subject(connection, subject_id), created_at)
            if not remove_faces(connection, key, subject, faces.c.id == face_id):
                raise NotFoundError("The subject has no face with this id.", "face_id")
            own = faces.c.subject == subject.number
            if not connection.scalar(sa.select(sa.exists().where(own))):
                if keep_subject:
                    raise ConflictError(
                        "This is now the subject's last face, so it was kept. "
                        "Add another face first, or delete the subject.",
                        "keep_subject",
                    )
                remove(connection, key, "delete", subject)
        self._database.empty_log()

    def ledger_entries(self, subject_id: str) -> list[LedgerEntry]:
        with self._database.reading() as connection:
            _require_all_groups()
            return ledger.entries_for(connection, subject_id)

    def _finish(self, named: list[sa.ColumnElement[bool]]) -> None:
        def batch(connection: sa.Connection) -> bool:
            if not blank_some(connection, named[-1]):
                named.pop()
            return bool(named)

        if named:
            self._database.in_batches(batch)
        self._database.empty_log()


def blank_some(connection: sa.Connection, named: sa.ColumnElement[bool]) -> bool:
    """Take the id out of one batch of these entries. Returns whether more may be left."""
    some = sa.select(audit.c.number).where(named, ~OF_AN_ENROLLED_SUBJECT).limit(ROWS_A_BATCH)
    count_change(connection, removes=True)
    update = audit.update().where(audit.c.number.in_(some.correlate(None))).values(subject_id=None)
    return connection.execute(update).rowcount == ROWS_A_BATCH


def _begin_erasure(
    connection: sa.Connection, key: str, subject_id: str, deleted: Any
) -> list[sa.ColumnElement[bool]]:
    """For each id that the person had, a condition for the entries to erase."""
    # Adding 0 keeps the databases to the index on `subject_id`.
    newest = sa.select(sa.func.max(audit.c.number + 0))
    last = connection.scalar(
        newest.where(audit.c.subject_id == subject_id, ~OF_AN_ENROLLED_SUBJECT)
    )
    if deleted is None:
        _require_all_groups()
        if last is None:
            raise NotFoundError(
                "The trail has no entries of anybody who was deleted under this id. "
                "If a subject's id was changed, erase them under the new one.",
                "subject_id",
            )
        record(connection, key, "delete", None)
    named: list[sa.ColumnElement[bool]] = []
    for each_id, number in _with_earlier_ids(connection, subject_id, last or 0):
        block_rewriting(connection, each_id)
        connection.execute(challenges.delete().where(challenges.c.new_id == each_id))
        ledger.record_trail(connection, each_id)
        # An old badge may have been shown after the change.
        theirs = (audit.c.number + 0 <= number) | (audit.c.decision == "not_found")
        named.append((audit.c.subject_id == each_id) & theirs)
    return named


def _with_earlier_ids(
    connection: sa.Connection, subject_id: str, last: int
) -> Iterator[tuple[str, int]]:
    """This id and those that were changed into it, each with the number of its last entry.

    A change of id writes two entries in a row: the old id's, then the new one's. Reading them
    finds the old ids of a person who was deleted earlier, or renamed under an earlier release.
    """
    yield subject_id, last
    changes = audit.select().where(
        audit.c.subject_id == subject_id,
        audit.c.number + 0 < last,  # The last entry is the one that gave the id up.
        (audit.c.decision + "").in_(("renamed", "merged")),
        ~OF_AN_ENROLLED_SUBJECT,
    )
    for change in connection.execute(changes).all():
        earlier = audit.select().where(
            audit.c.time <= change.time, audit.c.number + 0 < change.number
        )
        newest_first = earlier.order_by(audit.c.time.desc(), audit.c.number.desc())
        old = connection.execute(newest_first.limit(1)).first()
        if old and _are_one_change(old, change) and old.subject_id not in (None, subject_id):
            yield from _with_earlier_ids(connection, old.subject_id, old.number)


def _are_one_change(old: Any, new: Any) -> bool:
    """Callers may reuse a request id, so the entries' kinds must fit too."""
    fits = old.decision == "renamed" if new.decision == "renamed" else old.action == "delete"
    return bool(fits and (old.key, old.request_id) == (new.key, new.request_id))


def _require_all_groups() -> None:
    if current_scope().groups is not None:
        raise ForbiddenError("A key with groups deals only with subjects who are enrolled now.")
