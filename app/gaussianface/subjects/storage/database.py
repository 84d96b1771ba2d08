"""Transactions on SQLite or PostgreSQL. Any fault of the database becomes `unavailable`."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from gaussianface.errors import SettingsError, UnavailableError
from gaussianface.settings import Settings
from gaussianface.subjects.storage.tables import state

SQLITE_FILE = "subjects.sqlite"
CONNECTIONS, WAIT_SECONDS, MIGRATION_LOCK = 8, 10, 0x6761_7573
POSTGRESQL_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": str(1000 * WAIT_SECONDS),
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    # A replica that freezes while it holds the lock must not stop the others.
    "options": f"-c lock_timeout={WAIT_SECONDS}s -c idle_in_transaction_session_timeout=60s",
}

_MIGRATING = threading.Lock()  # Alembic keeps its context in a global.

log = logging.getLogger(__name__)


class Database:
    """It connects and migrates on first use, and again after any failure."""

    def __init__(self, url: sa.URL) -> None:
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        """None for PostgreSQL."""
        self._migrated = False
        self._engine = sa.create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=CONNECTIONS,
            pool_timeout=WAIT_SECONDS,
            connect_args={"timeout": WAIT_SECONDS} if self.file else {},
        )
        if self.file:
            sa.event.listen(self._engine, "connect", _set_up_sqlite)

    @classmethod
    def in_file(cls, path: Path) -> Self:
        return cls(sa.URL.create("sqlite", database=str(path)))

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if not (text := settings.database_url.get_secret_value()):
            return cls.in_file(settings.data_dir / SQLITE_FILE)
        try:
            url = sa.make_url(text)
            if url.get_backend_name() in ("postgres", "postgresql"):
                query = {**POSTGRESQL_DEFAULTS, **url.query}
                return cls(url.set(drivername="postgresql+psycopg", query=query))
            if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
                return cls.in_file(Path(str(url.database)))
        except (sa.exc.ArgumentError, ValueError):
            pass  # Its own message could show the password.
        raise SettingsError(
            "Write postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH.",
            "GAUSSIANFACE_DATABASE_URL",
        )

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One consistent view."""
        with self._transaction("REPEATABLE READ") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """No other write, from any replica, runs until this one ends."""
        with self._transaction("READ COMMITTED") as connection:
            connection.execute(state.update().values(counter=state.c.counter))
            yield connection

    def scrub(self) -> None:
        """Rewrite PostgreSQL's tables, which keep deleted rows. SQLite zeroes them at once."""
        if not self.file:
            with self._guarded(), self._engine.connect() as connection:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.exec_driver_sql("VACUUM FULL faces, subjects")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, isolation: str) -> Iterator[sa.Connection]:
        with self._guarded():
            if not self._migrated:
                self._migrate()
            with self._engine.connect() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN")
                else:
                    connection.execution_options(isolation_level=isolation)
                yield connection
                connection.commit()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, OSError) as error:
            self._migrated = False
            # Only the first line: later ones can quote a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.error("The database failed: %s", cause)
            raise UnavailableError(
                "The database cannot be used now; the log says why. Deny, and try again."
            ) from error

    def _migrate(self) -> None:
        from alembic import command, config, util  # Slow to import, and rarely needed.

        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(mode=0o600)
        with self._engine.begin() as connection, _MIGRATING:
            lock = f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else lock)
            options = config.Config(attributes={"connection": connection})
            options.set_main_option("script_location", "gaussianface.subjects.storage:migrations")
            try:
                command.upgrade(options, "head")
            except util.CommandError as error:
                raise UnavailableError(
                    "The database was written by a newer GaussianFace, or by another program. "
                    "Upgrade GaussianFace, or name another database."
                ) from error
        self._migrated = True


def count_change(connection: sa.Connection, *, removes: bool) -> int:
    """Raise the counter that replicas watch. `removes` tells that templates go."""
    values = {"counter": state.c.counter + 1} | ({"unscrubbed": True} if removes else {})
    return int(connection.scalar(state.update().values(values).returning(state.c.counter)) or 0)


def _set_up_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `Database` begins its own transactions.
    # A write-ahead log would keep deleted templates, so the journal stays the default one.
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
        connection.execute(f"PRAGMA {pragma}")
