"""Transactions on SQLite or PostgreSQL. Any fault of the database becomes `unavailable`."""

import copy
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from gaussianface.errors import NotFoundError, SettingsError, UnavailableError
from gaussianface.settings import Settings
from gaussianface.storage.scope import Scope, guide_sqlites_planner, in_scope
from gaussianface.storage.tables import collections, state
from gaussianface.times import Clock

SQLITE_FILE = "subjects.sqlite"
# Of the migrations, in order.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009")
ROWS_A_BATCH = 1000
# An older SQLite takes at most 999 values in a statement. No statement may need a newer one, which
# rules out RETURNING, UPDATE FROM and DROP COLUMN.
LEAST_SQLITE = (3, 32)
CONNECTIONS, WAIT_SECONDS, MIGRATION_LOCK = 8, 10, 0x6761_7573
POSTGRESQL_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": str(1000 * WAIT_SECONDS),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}
# A replica that freezes while it holds the lock must not stop the others. These are set for each
# transaction, since PgBouncer refuses them on connecting. Limits that are set already win.
POSTGRESQL_LIMITS = "SELECT " + ", ".join(
    f"CASE current_setting('{name}') WHEN '0' THEN set_config('{name}', '{seconds}s', true) END"
    for name, seconds in [
        ("lock_timeout", WAIT_SECONDS),
        ("idle_in_transaction_session_timeout", 60),
    ]
)
# Emptying SQLite's log stops writers, so each try waits only briefly for readers.
EMPTY_LOG_TRIES, EMPTY_LOG_MILLISECONDS = 8, 25
MOST_BACKLOG_PAGES = 5000  # 20 MB.

_COUNTER = sa.select(state.c.counter)
_MIGRATING = threading.Lock()  # Alembic keeps its context in a global.

log = logging.getLogger(__name__)


class Database:
    """Connects and migrates on first use, and again after any failure.

    Its transactions reach no collection's tables. `within` gives one whose transactions do.
    """

    def __init__(self, url: sa.URL, clock: Clock = time.time, zone: tzinfo = UTC) -> None:
        self.clock = clock
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        """None for PostgreSQL."""
        self.scope: Scope | None = None
        self._migrated, self._closed = threading.Event(), threading.Event()
        # SQLite makes its writers poll, and an unlucky one could wait for seconds.
        self._sqlite_writer = threading.Lock()
        self._engine = sa.create_engine(
            url,
            execution_options={"clock": clock, "zone": zone},
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=CONNECTIONS,
            pool_timeout=WAIT_SECONDS,
            # PgBouncer may hand each transaction a connection without our prepared statements.
            connect_args={"timeout": WAIT_SECONDS} if self.file else {"prepare_threshold": None},
        )
        if self.file:
            _require_recent_sqlite()
            sa.event.listen(self._engine, "connect", _set_up_sqlite)

    @classmethod
    def in_file(cls, path: Path, clock: Clock = time.time, zone: tzinfo = UTC) -> Self:
        return cls(sa.URL.create("sqlite", database=str(path)), clock, zone)

    @classmethod
    def of(cls, settings: Settings, clock: Clock = time.time) -> Self:
        if not (text := settings.database_url.get_secret_value()):
            return cls.in_file(settings.data_dir / SQLITE_FILE, clock, settings.zone)
        try:
            url = sa.make_url(text)
            if url.get_backend_name() in ("postgres", "postgresql"):
                query = {**POSTGRESQL_DEFAULTS, **url.query}
                return cls(
                    url.set(drivername="postgresql+psycopg", query=query), clock, settings.zone
                )
            if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
                return cls.in_file(Path(str(url.database)), clock, settings.zone)
        except (sa.exc.ArgumentError, ValueError):
            pass  # Its own message could show the password.
        raise SettingsError(
            "Write postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH.",
            "GAUSSIANFACE_DATABASE_URL",
        )

    def within(self, scope: Scope) -> Self:
        """The same connections, for one collection. The result cannot move to another."""
        if self.scope and self.scope.collection != scope.collection:
            raise RuntimeError("A collection's database was asked for another collection.")
        confined = copy.copy(self)
        confined.scope = scope
        return confined

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction with one consistent view. It holds up no writer."""
        with self._transaction("REPEATABLE READ") as connection:
            yield connection

    @contextmanager
    def reading_as_found(self) -> Iterator[sa.Connection]:
        """As `reading`, but it migrates nothing, so the tables may be an earlier release's."""
        with self._transaction("REPEATABLE READ", migrate=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction during which no other write runs, from any replica. Keep it short."""
        with self._turn_to_write(), self._transaction("READ COMMITTED") as connection:
            connection.execute(state.update().values(counter=state.c.counter))
            if self.scope and self.scope.collection:  # The default one is never deleted.
                own = collections.c.number == self.scope.collection
                if connection.scalar(sa.select(collections.c.id).where(own)) is None:
                    raise NotFoundError("This collection has been deleted.", "collection")
            yield connection

    def in_batches(self, batch: Callable[[sa.Connection], bool]) -> None:
        """Call `batch`, each time in a write transaction, for as long as it returns True.

        After each it pauses for as long as it took, which leaves the lock free for the doors.
        """
        while True:
            with self.writing() as connection:
                started, more = time.monotonic(), batch(connection)
            if not more:
                return
            backlog = self.checkpoint()
            self._pause(min(time.monotonic() - started, 1))
            # An export keeps the log from being copied. Copying a long one later would stop doors.
            while backlog > MOST_BACKLOG_PAGES:
                self._pause(0.5)
                backlog = self.checkpoint()

    def checkpoint(self) -> int:
        """Copy SQLite's write-ahead log into its file. Returns how many pages a reader held back.

        It takes the writer's turn, in this process and among processes: before 3.51.3, SQLite can
        corrupt the file if a checkpoint runs beside a commit that starts the log afresh.
        """
        if not self.file:
            return 0
        with (
            self._turn_to_write(),
            self.outside_transaction() as writer,
            self.outside_transaction() as connection,
        ):
            writer.exec_driver_sql("BEGIN IMMEDIATE")
            _, pages, copied = connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
        return int(pages - copied)

    def empty_log(self) -> bool:
        """Empty SQLite's write-ahead log, which keeps old copies of deleted rows.

        Returns False if a long read, such as an export, still needs the log.
        """
        for _ in range(EMPTY_LOG_TRIES):
            if not self.file or (not self.checkpoint() and self._truncate_log()):
                return True
            time.sleep(EMPTY_LOG_MILLISECONDS / 1000)
        return False

    @contextmanager
    def without_foreign_keys(self) -> Iterator[sa.Connection]:
        """A write transaction on SQLite in which deleting or renaming a table affects no other."""
        with self._turn_to_write(), self.outside_transaction() as connection:
            connection.detach()  # It is closed afterwards, so that nothing else runs on it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def ping(self) -> None:
        """Ask a trivial question, on a new connection since the pool's may all be waiting."""
        try:
            with sa.create_engine(self._engine.url, poolclass=sa.NullPool).connect() as connection:
                connection.exec_driver_sql("SELECT 1")
        except sa.exc.SQLAlchemyError as error:
            raise UnavailableError("The database refused a connection.") from error

    @contextmanager
    def outside_transaction(self) -> Iterator[sa.Connection]:
        """A connection for the statements that a transaction may not hold."""
        with self._guarded(), self._engine.connect() as connection:
            if not self.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection

    def close(self) -> None:
        """Close the idle connections, and end any `in_batches` after its current batch."""
        self._closed.set()
        self._engine.dispose()

    def _pause(self, seconds: float) -> None:
        if self._closed.wait(seconds):
            raise UnavailableError("The service is stopping. Try again.")

    def _truncate_log(self) -> bool:
        with self._turn_to_write(), self.outside_transaction() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {EMPTY_LOG_MILLISECONDS}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS}")

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if not self.file:
            yield
            return
        if not self._sqlite_writer.acquire(timeout=WAIT_SECONDS):
            raise UnavailableError("The database is locked. Deny, and try again.")
        try:
            yield
        finally:
            self._sqlite_writer.release()

    @contextmanager
    def _transaction(self, isolation: str, *, migrate: bool = True) -> Iterator[sa.Connection]:
        with self._guarded(), in_scope(self.scope):
            if migrate and not self._migrated.is_set():
                self._migrate()
            with self._engine.connect() as connection:
                if not self.file:
                    connection.execution_options(isolation_level=isolation)
                connection.exec_driver_sql("BEGIN" if self.file else POSTGRESQL_LIMITS)
                yield connection
                connection.commit()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, OSError) as error:
            self._migrated.clear()
            # Only the first line: later ones can quote a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.error("The database failed: %s", cause)
            raise UnavailableError(
                "The database cannot be used now; the log says why. Deny, and try again."
            ) from error

    def _migrate(self) -> None:
        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(mode=0o600)
        with self._engine.connect() as connection:
            current = revision_of(connection) == REVISIONS[-1]
        if not current:
            self.upgrade(REVISIONS[-1])
        if self.file:
            with self._engine.connect() as connection:  # Readers then never block the writer.
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
        self._migrated.set()

    def upgrade(self, revision: str) -> None:
        """Migrate up to `revision` in one transaction, so that a kill changes nothing."""
        with self._engine.connect() as connection:
            if self.file:
                # SQLite alters a table by copying and dropping it, which must not cascade.
                connection.detach()
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            lock = f"{POSTGRESQL_LIMITS}; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else lock)
            run_migrations(connection, revision)
            if self.file and revision == REVISIONS[-1]:
                guide_sqlites_planner(connection)
            connection.commit()


def run_migrations(connection: sa.Connection, revision: str) -> None:
    """Migrate up to `revision`. On SQLite, the connection's foreign keys must be off."""
    from alembic import command, config, util  # Slow to import, and rarely needed.

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", "gaussianface.storage:migrations")
    try:
        with _MIGRATING:
            command.upgrade(options, revision)
    except util.CommandError as error:
        raise UnavailableError(
            "The database was written by a newer GaussianFace, or by another program. "
            "Upgrade GaussianFace, or name another database."
        ) from error


def revision_of(connection: sa.Connection) -> str | None:
    """The last migration that the database has had."""
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def now_in(connection: sa.Connection) -> float:
    """The time, by the clock of the `Database` that opened this connection."""
    clock: Clock = connection.get_execution_options()["clock"]
    return clock()


def zone_in(connection: sa.Connection) -> tzinfo:
    """The service's time zone."""
    zone: tzinfo = connection.get_execution_options()["zone"]
    return zone


def count_change(connection: sa.Connection, *, removes: bool) -> int:
    """Raise the counter that replicas watch. `removes` asks for the files to be scrubbed."""
    values: dict[str, Any] = {"counter": state.c.counter + 1}
    if removes:
        values |= {"unscrubbed": True, "last_removal": state.c.counter + 1}
    connection.execute(state.update().values(values))
    return int(connection.execute(_COUNTER).scalar_one())


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise SettingsError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and GaussianFace needs "
            f"{LEAST_SQLITE[0]}.{LEAST_SQLITE[1]} or later. Use a Python that has a newer one, "
            "or the container image."
        )


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `Database` begins its own transactions.
    for pragma in (
        "foreign_keys = ON",
        "secure_delete = ON",
        "synchronous = EXTRA",
        "temp_store = MEMORY",  # There may be no writable temporary folder.
        "wal_autocheckpoint = 0",  # Maintenance does it, so that no door's commit has to.
        "journal_size_limit = 0",
    ):
        connection.execute(f"PRAGMA {pragma}")
