"""Rewrite a SQLite table, so that its pages keep no copy of a deleted row.

SQLite zeroes a deleted row, but not the copies that it left when it moved rows between pages.

A small table is emptied and filled again in one transaction. That would hold up the doors for
seconds if the table were large. So a large one is copied in batches to a new table, which triggers
keep current. The two then swap names, and the old one is emptied in batches and dropped.
"""

import re
import secrets
from collections.abc import Iterable

import sqlalchemy as sa

from gaussianface.storage.database import Database

MOST_ROWS_AT_ONCE, ROWS_A_BATCH = 2000, 250
SPARE = "scrub_"  # The start of every spare table's name, and of its triggers'.
EVENTS = ("INSERT", "UPDATE", "DELETE")


def rewrite(database: Database, tables: Iterable[str]) -> None:
    _drop_spares(database)  # A kill may have left some.
    for table in tables:
        with database.reading() as connection:
            count = f"SELECT count(*) FROM (SELECT 1 FROM {table} LIMIT {MOST_ROWS_AT_ONCE + 1})"
            is_large = connection.exec_driver_sql(count).scalar_one() > MOST_ROWS_AT_ONCE
            # An index that has a name of its own could not exist on both tables.
            can_swap = not _names(connection, "index", f"tbl_name = '{table}' AND sql NOT NULL")
        if is_large and can_swap:
            _swap_for_copy(database, table)
            _drop_spares(database)
        else:
            _refill(database, table)


def _refill(database: Database, table: str) -> None:
    with database.without_foreign_keys() as connection:
        connection.exec_driver_sql(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
        connection.exec_driver_sql(f"DELETE FROM {table}")
        connection.exec_driver_sql(f"INSERT INTO {table} SELECT * FROM kept")


def _swap_for_copy(database: Database, table: str) -> None:
    copy, last = _spare_name(), -1
    with database.writing() as connection:
        columns = _start_copy(connection, table, copy)

    def batch(connection: sa.Connection) -> bool:
        nonlocal last
        following = (
            f"SELECT rowid AS n FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT {ROWS_A_BATCH}"
        )
        end = connection.exec_driver_sql(f"SELECT max(n) FROM ({following})", (last,)).scalar()
        if end is None:
            return False
        rows = f"SELECT {columns} FROM {table} WHERE rowid > ? AND rowid <= ?"
        # The triggers have copied some of these already.
        connection.exec_driver_sql(f"INSERT OR IGNORE INTO {copy} ({columns}) {rows}", (last, end))
        last = end
        return True

    database.in_batches(batch)
    with database.without_foreign_keys() as connection:
        # Dropping the triggers fails if another process has given this copy up meanwhile.
        for event in EVENTS:
            connection.exec_driver_sql(f"DROP TRIGGER {copy}_{event}")
        # With this, other tables' foreign keys keep the name, and do not follow the old table.
        connection.exec_driver_sql("PRAGMA legacy_alter_table = ON")
        connection.exec_driver_sql(f"ALTER TABLE {table} RENAME TO {_spare_name()}")
        connection.exec_driver_sql(f"ALTER TABLE {copy} RENAME TO {table}")


def _start_copy(connection: sa.Connection, table: str, copy: str) -> str:
    """Make the empty copy and its triggers. Returns the list of columns, with `rowid`."""
    find = "SELECT sql FROM sqlite_master WHERE name = ?"
    definition = connection.exec_driver_sql(find, (table,)).scalar_one()
    connection.exec_driver_sql(re.sub(rf'"?{table}"?', copy, definition, count=1))
    names = [column["name"] for column in sa.inspect(connection).get_columns(table)]
    columns = ", ".join(["rowid", *(f'"{name}"' for name in names)])
    remove = f"DELETE FROM {copy} WHERE rowid = old.rowid;"
    add = f"INSERT INTO {copy} ({columns}) SELECT {columns} FROM {table} WHERE rowid = new.rowid;"
    for event, steps in zip(EVENTS, (add, remove + add, remove), strict=True):
        connection.exec_driver_sql(
            f"CREATE TRIGGER {copy}_{event} AFTER {event} ON {table} BEGIN {steps} END"
        )
    return columns


def _drop_spares(database: Database) -> None:
    is_spare = f"name GLOB '{SPARE}*'"

    def batch(connection: sa.Connection) -> bool:
        # First, so that a copy which is being emptied can never be swapped in.
        for trigger in _names(connection, "trigger", is_spare):
            connection.exec_driver_sql(f"DROP TRIGGER {trigger}")
        for spare in (spares := _names(connection, "table", is_spare))[:1]:
            some = f"SELECT rowid FROM {spare} LIMIT {ROWS_A_BATCH}"
            if not connection.exec_driver_sql(
                f"DELETE FROM {spare} WHERE rowid IN ({some})"
            ).rowcount:
                connection.exec_driver_sql(f"DROP TABLE {spare}")
        return bool(spares)

    database.in_batches(batch)


def _names(connection: sa.Connection, kind: str, condition: str) -> list[str]:
    query = f"SELECT name FROM sqlite_master WHERE type = '{kind}' AND {condition}"
    return list(connection.exec_driver_sql(query).scalars())


def _spare_name() -> str:
    return SPARE + secrets.token_hex(8)
