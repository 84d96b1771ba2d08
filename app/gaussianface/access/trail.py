"""Read the audit trail: a page, a batch of CSV lines, or the keys that it can be filtered by."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

import sqlalchemy as sa

from gaussianface.access.audit import AuditFilter, read_entries
from gaussianface.access.audit_csv import csv_lines
from gaussianface.results.keys import TrailKey, TrailKeyList
from gaussianface.results.subjects import AuditEntry, AuditPage
from gaussianface.storage.cursors import next_cursor, number_in
from gaussianface.storage.database import ROWS_A_BATCH, Database
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.subjects import in_callers_groups
from gaussianface.storage.tables import audit, former_ids, keys, subjects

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
                own = sa.select(keys.c.id).where(keys.c.bound | sa.literal(with_unbound))
                ids = {*_keys_with_entries(connection), *connection.scalars(own)}
            else:
                members = sa.select(subjects.c.id).where(in_callers_groups())
                used = sa.select(audit.c.key).where(audit.c.subject_id.in_(members)).distinct()
                ids = {*connection.scalars(used)}
            rows = connection.execute(sa.select(_ALL_KEYS).where(_ALL_KEYS.c.id.in_(ids)))
            named = [
                TrailKey(key_id=row.id, name=row.name, revoked=row.revoked_at is not None)
                for row in sorted(rows, key=lambda row: (row.name.casefold(), row.created_at))
            ]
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
    """For each entry, the name of whoever had its id at its time, if they are still enrolled.

    A leaver's entries must not show the name of the new person who was given their badge.
    """
    ids = {entry.subject_id for entry in entries} - {None}
    since = sa.func.coalesce(subjects.c.id_since, subjects.c.created_at)
    present = sa.select(subjects.c.id, since, sa.null(), subjects.c.name)
    former = sa.select(former_ids.c.id, former_ids.c.since, former_ids.c.until, subjects.c.name)
    holders: dict[str, list[Any]] = {}
    for query in (
        present.where(subjects.c.id.in_(ids)),
        former.join_from(former_ids, subjects).where(former_ids.c.id.in_(ids)),
    ):
        for subject_id, *period_and_name in connection.execute(query.where(in_callers_groups())):
            holders.setdefault(subject_id, []).append(period_and_name)

    def name_at(subject_id: str, time: float) -> str | None:
        periods = holders.get(subject_id, ())
        return next((name for start, end, name in periods if start <= time <= (end or time)), None)

    return [name_at(entry.subject_id, entry.time) for entry in entries]


def _keys_with_entries(connection: sa.Connection) -> Iterator[str]:
    """One look-up in the index for each key. DISTINCT would read every entry."""
    key: str | None = ""
    while key := connection.scalar(
        sa.select(audit.c.key).where(audit.c.key > key).order_by(audit.c.key).limit(1)
    ):
        yield key
