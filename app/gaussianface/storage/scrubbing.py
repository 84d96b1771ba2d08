"""Clear deleted templates, ids and secrets from the database's files, while the doors go on."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from gaussianface.errors import UnavailableError
from gaussianface.storage import sqlite_rewrite
from gaussianface.storage.database import Database
from gaussianface.storage.tables import state

# Both databases keep copies of deleted rows until a table is rewritten. These are the tables,
# each with the index that PostgreSQL orders it by.
REWRITTEN = {
    name: f"{name}_pkey"
    for name in (
        "faces",
        "subjects",
        "badges",
        "directory_users",
        "accounts",
        "erasures",
        "unfinished_erasures",
        "challenges",
        "webhooks",
    )
}
LOCK_MILLISECONDS = 100  # Requests queue behind a rewrite that waits for its lock.
PAUSE_FACTOR = 50  # After a rewrite, the next waits this many times as long as it took.
# PostgreSQL's rewrite locks its table throughout. It gives way to a request that waits.
WATCH_SECONDS = 0.05
# Of another role's session, PostgreSQL hides the type, what it waits for and since when.
GIVE_WAY = """
    SELECT pg_cancel_backend(:pid) WHERE EXISTS (
        SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE NOT granted AND :pid = ANY(pg_blocking_pids(pid))
            AND (query_start IS NULL OR clock_timestamp() - query_start > interval '0.3 seconds')
    )
"""
LOCK_NOT_AVAILABLE, CANCELLED = "55P03", "57014"
# The sessions that a rewrite must wait for: those whose snapshot is older than `mark`, and backups,
# which lock every table. Only a backup keeps a lock on `alembic_version`. Autovacuum has no user.
# Ages count transactions back from now, so a smaller age is a later transaction.
SESSIONS_IN_THE_WAY = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND usesysid IS NOT NULL AND (
        age(backend_xmin) > age(CAST(:mark AS xid))
        OR pid IN (SELECT pid FROM pg_locks WHERE relation = 'alembic_version'::regclass)
    )
"""
OWNS_TABLES = """
    SELECT bool_and(pg_has_role(relowner, 'USAGE')) FROM pg_class
    WHERE oid IN ('faces'::regclass, 'subjects'::regclass, 'erasures'::regclass)
"""
# A rewrite keeps the rows that were deleted by transactions from `relfrozenxid` on.
IS_CLEAN = """
    SELECT age(relfrozenxid) <= age(CAST(:mark AS xid)) FROM pg_class
    WHERE oid = CAST(:table AS regclass)
"""

log = logging.getLogger(__name__)


class Scrubber:
    """Call `run` every few seconds. What it cannot do now stays pending for a later call."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending: tuple[int, str] | None = None
        """PostgreSQL's scrub under way: the change counter, and a transaction after that change."""
        self._not_before, self._last_warning = 0.0, ""

    def run(self) -> None:
        with self._database.reading() as connection:
            before = connection.execute(state.select()).one()
        self._database.checkpoint()
        if not before.unscrubbed:
            self._pending = None
        elif time.monotonic() >= self._not_before:
            scrub = self._scrub_sqlite if self._database.file else self._scrub_postgresql
            scrub(before.counter)

    def _scrub_sqlite(self, counter: int) -> None:
        if self._database.empty_log():  # If not, a rewrite would only lengthen the log.
            with self._pausing_after():
                sqlite_rewrite.rewrite(self._database, REWRITTEN)
            if self._database.empty_log():
                self._mark_done(counter)

    def _scrub_postgresql(self, counter: int) -> None:
        with self._database.outside_transaction() as connection:
            if not self._pending:
                mark = connection.scalar(sa.text("SELECT mod(txid_current(), 4294967296)"))
                self._pending = counter, str(mark)
            counter, mark = self._pending
            if not connection.scalar(sa.text(OWNS_TABLES)):
                return self._warn("the database user does not own the tables")
            if connection.scalar(sa.text(SESSIONS_IN_THE_WAY), {"mark": mark}):
                return self._warn("a backup or an older transaction is still running")
        with self._pausing_after():
            clean = all(self._rewrite(table, mark) for table in REWRITTEN)
        if not clean:
            return self._warn("the tables are busy, or a replication slot still needs them")
        self._pending, self._last_warning = None, ""
        return self._mark_done(counter)

    @contextmanager
    def _pausing_after(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._not_before = time.monotonic() + PAUSE_FACTOR * (time.monotonic() - started)

    def _rewrite(self, table: str, mark: str) -> bool:
        """Whether the table is now without the rows deleted before the transaction `mark`."""
        is_clean = sa.text(IS_CLEAN).bindparams(table=table, mark=mark)
        with self._database.reading() as connection:
            if connection.scalar(is_clean):
                return True
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = {LOCK_MILLISECONDS}")
            try:
                with self._giving_way(connection):
                    # As VACUUM FULL, but allowed in a transaction, and so under that time limit.
                    connection.exec_driver_sql(f"CLUSTER {table} USING {REWRITTEN[table]}")
                return bool(connection.scalar(is_clean))
            except sa.exc.OperationalError as error:
                if getattr(error.orig, "sqlstate", None) not in (LOCK_NOT_AVAILABLE, CANCELLED):
                    raise
                connection.rollback()
                return False

    @contextmanager
    def _giving_way(self, connection: sa.Connection) -> Iterator[None]:
        """Cancel the connection's statement if another has to wait for it."""
        pid, done = connection.scalar(sa.text("SELECT pg_backend_pid()")), threading.Event()

        def watch() -> None:
            with suppress(UnavailableError), self._database.outside_transaction() as watcher:
                while not done.wait(WATCH_SECONDS):
                    watcher.execute(sa.text(GIVE_WAY), {"pid": pid})

        (thread := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _mark_done(self, counter: int) -> None:
        """Unless more was removed after the counter had this value."""
        with self._database.writing() as connection:
            done = state.update().where(state.c.last_removal <= counter)
            connection.execute(done.values(unscrubbed=False))

    def _warn(self, reason: str) -> None:
        if reason != self._last_warning:
            log.warning("Deleted templates are still in PostgreSQL's files, because %s.", reason)
        self._last_warning = reason
