"""List, read, create, change and unlock subjects."""

import json
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.access import accounts, audit, lockout
from gaussianface.errors import InvalidRequestError
from gaussianface.people import life_cycle
from gaussianface.people.badges import holds
from gaussianface.people.changing import change_subject, create_subject
from gaussianface.people.consent import withdraw_consent
from gaussianface.people.describing import describe
from gaussianface.people.details import NO_CONSENT
from gaussianface.people.renaming import change_id
from gaussianface.people.search.gallery import Gallery
from gaussianface.results.subjects import (
    AuditEntry,
    KnownAccount,
    ListedStatus,
    State,
    Subject,
    SubjectPage,
    SubjectRecord,
)
from gaussianface.storage import ledger
from gaussianface.storage.cursors import next_cursor, number_in
from gaussianface.storage.directory import directory_user
from gaussianface.storage.search_text import search_words
from gaussianface.storage.store import Store
from gaussianface.storage.subjects import (
    SubjectRow,
    find_subject,
    in_callers_groups,
    in_groups,
    read_subjects,
    subject_if_any,
    subject_numbered,
)
from gaussianface.storage.tables import badges, directory_users, faces, subject_columns, subjects

IS_LOCKED = subjects.c.failures >= lockout.FREE_FAILURES


class SubjectFilter(NamedTuple):
    """A subject must meet all that are given."""

    needs_reenrolment: bool | None = None
    q: str | None = None
    """Each of its words is part of the id, the name, the address or a badge."""
    group: str | None = None
    status: ListedStatus | None = None
    state: State | None = None
    locked: bool | None = None
    badge: str | None = None
    uid: str | None = None


class SubjectAdmin:
    """`key` is the caller's key's id, and `columns` come from `parse_details`."""

    def __init__(self, store: Store, gallery: Gallery) -> None:
        self._store, self._gallery, self._database = store, gallery, store.database

    def subject(self, subject_id: str) -> Subject:
        with self._database.reading() as connection:
            return describe(self._store, connection, [find_subject(connection, subject_id)])[0]

    def page(self, wanted: SubjectFilter, limit: int, cursor: int | None) -> SubjectPage:
        """In the order of enrolment."""
        chosen = self._conditions(wanted)
        with self._database.reading() as connection:
            chosen.append(in_callers_groups())
            after = subjects.c.number > (number_in(connection, cursor) or 0)
            query = subjects.select().where(*chosen, after).order_by(subjects.c.number)
            rows = read_subjects(connection, query.limit(limit + 1))
            count = sa.select(sa.func.count()).select_from(subjects).where(*chosen)
            return SubjectPage(
                subjects=describe(self._store, connection, rows[:limit]),
                total=connection.execute(count).scalar_one(),
                next=next_cursor(connection, rows, limit),
            )

    def record(self, subject_id: str) -> SubjectRecord:
        """All that is held about the subject, and nothing about anybody else."""
        with self._database.reading() as connection:
            subject = find_subject(connection, subject_id)
            counts = {
                column.table.name: connection.execute(
                    sa.select(sa.func.count()).where(column == subject.number)
                ).scalar_one()
                for column in subject_columns()
                if column.table not in (faces, badges, directory_users)
            }
            (described,) = describe(self._store, connection, [subject])
            sent = directory_user(connection, subject.number)
            return SubjectRecord(
                collection=ledger.Hashes.of_scope(connection).collection_id,
                subject=described.model_copy(update={"also_enrolled_as": None}),
                trail=[AuditEntry(**row._asdict()) for row in audit.history(connection, subject)],
                directory=json.loads(sent.attributes) if sent else None,
                accounts=[
                    KnownAccount(key_id=each.id, **each._asdict())
                    for each in accounts.accounts_of(connection, subject)
                ],
                other_rows={table: count for table, count in counts.items() if count},
            )

    def update(self, key: str, subject_id: str, columns: dict[str, Any]) -> Subject:
        """All of the columns are set, or none."""
        return self._write(key, subject_id, columns, may_create=False)[0]

    def put(self, key: str, subject_id: str, columns: dict[str, Any]) -> tuple[Subject, bool]:
        """As `update`, but it creates the subject if need be. Also returns whether it did."""
        return self._write(key, subject_id, columns, may_create=True)

    def unlock(self, key: str, subject_id: str) -> None:
        with self._database.writing() as connection:
            lockout.set_failures(connection, subject := find_subject(connection, subject_id), 0)
            audit.record(connection, key, "unlock", subject)

    def _write(
        self, key: str, subject_id: str, columns: dict[str, Any], *, may_create: bool
    ) -> tuple[Subject, bool]:
        with self._database.writing() as connection:
            found = (subject_if_any if may_create else find_subject)(connection, subject_id)
            if found:
                subject = update_subject(self._store, connection, key, found, columns)
            elif columns.get("id", subject_id) == subject_id:
                subject = create_subject(connection, subject_id, columns)
                audit.record(connection, key, "update", subject, "created")
            else:
                raise InvalidRequestError(
                    "Nobody has the id in the address, so it cannot be changed.", "subject_id"
                )
            (described,) = describe(self._store, connection, [subject])
        if found and subject.withdrawn_at != found.withdrawn_at:
            self._database.empty_log()
        return described, not found

    def _conditions(self, wanted: SubjectFilter) -> list[sa.ColumnElement[bool]]:
        words, now = search_words(wanted.q or ""), self._database.clock()
        chosen = [subjects.c.search_text.contains(word, autoescape=True) for word in words]
        if wanted.needs_reenrolment is not None:
            chosen.append(~self._up_to_date() if wanted.needs_reenrolment else self._up_to_date())
        if wanted.group is not None:
            chosen.append(in_groups([wanted.group]))
        if wanted.status == "locked":
            chosen.append(IS_LOCKED)
        elif wanted.status is not None:
            chosen.append(life_cycle.status_in_sql(now) == wanted.status)
        if wanted.state is not None:
            chosen.append(life_cycle.state_in_sql(now) == wanted.state)
        if wanted.locked is not None:
            chosen.append(IS_LOCKED if wanted.locked else ~IS_LOCKED)
        if wanted.badge is not None:
            chosen.append(holds(wanted.badge))
        if wanted.uid is not None:
            chosen.append(subjects.c.uid == wanted.uid)
        return chosen

    def _up_to_date(self) -> sa.ColumnElement[bool]:
        """Whether a subject has a readable template from the served bundle."""
        self._gallery.refresh()  # Loading the templates finds the unreadable ones.
        # Written into the statement, since there may be more than it takes as parameters.
        numbers, served_id = list(self._store.unreadable), self._store.registry.served_id
        unreadable = sa.bindparam("unreadable", numbers, sa.BigInteger, literal_execute=True)
        served = (faces.c.subject == subjects.c.number) & (faces.c.model == served_id)
        return sa.exists().where(served) & subjects.c.number.not_in(unreadable)


def update_subject(
    store: Store, connection: sa.Connection, key: str, subject: SubjectRow, columns: dict[str, Any]
) -> SubjectRow:
    """As `change_subject`, and the columns may also change the id or withdraw consent."""
    columns = dict(columns)
    new_id = columns.pop("id", subject.id)
    if NO_CONSENT.items() <= columns.items():
        columns = {name: columns[name] for name in columns.keys() - NO_CONSENT.keys()}
        subject = _withdraw(connection, key, subject)
    subject = change_subject(connection, key, subject, columns)
    return subject if new_id == subject.id else change_id(store, connection, key, subject, new_id)


def _withdraw(connection: sa.Connection, key: str, subject: SubjectRow) -> SubjectRow:
    if subject.consent_at is not None:
        withdraw_consent(connection, key, subject)
    # A caller who sends null for "unchanged" must not lose the faces.
    elif life_cycle.has_face(connection, subject):
        raise InvalidRequestError(
            "No consent is recorded for this subject, so none was withdrawn and nothing was "
            "changed. To erase their faces, delete the subject.",
            "consent",
        )
    return subject_numbered(connection, subject.number)
