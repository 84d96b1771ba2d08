"""Read the audit trail: a page, a batch of CSV lines, or the keys that it can be filtered by."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

import sqlalchemy as sa

from gaussianface.access.audit import AuditFilter, about_callers_groups, read_entries
from gaussianface.access.audit_csv import csv_lines
from gaussianface.results.keys import TrailKey, TrailKeyList
from gaussianface.results.subjects import AuditEntry, AuditPage
from gaussianface.storage.cursors import next_cursor, number_in
from gaussianface.storage.database import ROWS_A_BATCH, Database
from gaussianface.storage.keys import OF_ONE_COLLECTION
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.tables import accounts, audit, keys, subjects

_ALL_KEYS = of_all_collections(keys)


class Trail:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, chosen: AuditFilter, limit: int, cursor: int | None) -> AuditPage:
        rows, names, following = self._read(chosen, limit, cursor)
        entries = [
            AuditEntry(**row._asdict(), subject_name=name)
            for row, name in zip(rows, names, strict=True)
        ]
        return AuditPage(entries=entries, next=following)

    def as_csv(
        self, chosen: AuditFilter, zone: tzinfo, cursor: int | None
    ) -> tuple[bytes, int | None]:
        """One batch of lines, and the next one's cursor. A slow download holds no transaction."""
        rows, names, following = self._read(chosen, ROWS_A_BATCH, cursor)
        return csv_lines(rows, names, zone), following

    def keys(self, with_unbound: bool) -> TrailKeyList:
        """The keys that have entries, and the collection's other named keys, even revoked ones."""
        with self._database.reading() as connection:
            if current_scope().groups is None:
                own = sa.select(keys.c.id).where(OF_ONE_COLLECTION | sa.literal(with_unbound))
                ids = {*keys_with_entries(connection), *connection.scalars(own)}
            else:
                used = sa.select(audit.c.key).where(about_callers_groups()).distinct()
                ids = {*connection.scalars(used)}
            rows = connection.execute(sa.select(_ALL_KEYS).where(_ALL_KEYS.c.id.in_(ids)))
            named = [
                TrailKey(key_id=row.id, name=row.name, revoked=row.revoked_at is not None)
                for row in sorted(rows, key=lambda row: (row.name.casefold(), row.created_at))
            ]
            people = sa.select(*accounts.c["id", "name"]).where(accounts.c.id.in_(ids))
            found = connection.execute(people.order_by(accounts.c.name))
            named += [TrailKey(key_id=row.id, name=row.name) for row in found]
        others = sorted(ids - {key.key_id for key in named})
        return TrailKeyList(keys=named + [TrailKey(key_id=each) for each in others])

    def _read(
        self, chosen: AuditFilter, limit: int, cursor: int | None
    ) -> tuple[Sequence[Any], list[str | None], int | None]:
        with self._database.reading() as connection:
            rows = read_entries(connection, chosen, limit + 1, number_in(connection, cursor))
            following = next_cursor(connection, rows, limit)
            return rows[:limit], _subject_names(connection, rows[:limit]), following


def _subject_names(connection: sa.Connection, entries: Sequence[Any]) -> list[str | None]:
    """For each entry, its subject's name, unless they have been deleted."""
    about = subjects.c.uid.in_({entry.uid for entry in entries} - {None})
    query = sa.select(subjects.c.uid, subjects.c.name).where(about)
    names = dict(connection.execute(query).all())
    return [names.get(entry.uid) for entry in entries]


def keys_with_entries(connection: sa.Connection) -> Iterator[str]:
    """One look-up in the index for each key. DISTINCT would read every entry."""
    key: str | None = ""
    while key := connection.scalar(
        sa.select(audit.c.key).where(audit.c.key > key).order_by(audit.c.key).limit(1)
    ):
        yield key
