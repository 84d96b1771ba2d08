"""Read the audit trail: a page, or a batch of CSV lines."""

from gaussianface.results.subjects import AuditEntry, AuditPage
from gaussianface.subjects.audit import AuditFilter, read_entries
from gaussianface.subjects.audit_csv import csv_lines
from gaussianface.subjects.cursors import next_cursor, number_in
from gaussianface.subjects.storage.database import ROWS_A_BATCH, Database


class Trail:
    def __init__(self, database: Database) -> None:
        self._database = database

    def page(self, chosen: AuditFilter, limit: int, cursor: int | None) -> AuditPage:
        with self._database.reading() as connection:
            rows = read_entries(connection, chosen, limit + 1, number_in(connection, cursor))
            following = next_cursor(connection, rows, limit)
        entries = [AuditEntry(**row._asdict()) for row in rows[:limit]]
        return AuditPage(entries=entries, next=following)

    def as_csv(self, chosen: AuditFilter, cursor: int | None) -> tuple[bytes, int | None]:
        """One batch of lines, and the next one's cursor. A slow download holds no transaction."""
        with self._database.reading() as connection:
            rows = read_entries(connection, chosen, ROWS_A_BATCH + 1, number_in(connection, cursor))
            following = next_cursor(connection, rows, ROWS_A_BATCH)
        return csv_lines(rows[:ROWS_A_BATCH]), following
