"""Migrate the database at argv[1] again and again, each time killed a few statements later.

Fails if a kill changes anything, and otherwise prints how many kills came before the one whole run.
"""

import itertools
import os
import signal
import sys

import alembic.command  # noqa: F401  Imported once, and not in each child.
import sqlalchemy as sa

from gaussianface.settings import Settings
from gaussianface.storage.database import Database

STEP = 3  # Statements. All run in one transaction, so killing after each would only take longer.


def contents(url):
    """Every table's columns, indexes and rows. A bundle's archive counts by its length."""
    engine = sa.create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool
    )
    with engine.connect() as connection:
        (metadata := sa.MetaData()).reflect(connection)
        return {
            name: (
                table.c.keys(),
                sorted(index.name for index in table.indexes),
                connection.execute(
                    sa.select(*map(_short, table.c)).order_by(*table.primary_key)
                ).all(),
            )
            for name, table in metadata.tables.items()
        }


def _short(column):
    return sa.func.length(column).label(column.name) if column.name == "archive" else column


def migrate(url, changes_allowed):
    changes = itertools.count()

    @sa.event.listens_for(sa.Engine, "after_cursor_execute")
    def kill_in_time(connection, cursor, statement, *_):
        changing = statement.split()[0] in ("ALTER", "CREATE", "DROP", "INSERT", "UPDATE")
        if changing and next(changes) == changes_allowed:
            os.kill(os.getpid(), signal.SIGKILL)

    with Database.of(Settings(database_url=url)).reading():
        os._exit(0)


def main(url):
    before = contents(url)
    for kills in itertools.count():
        if not (child := os.fork()):
            migrate(url, STEP * kills)
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == 0:
            break
        assert code == -signal.SIGKILL
        assert contents(url) == before, f"Kill {kills} changed the database."
    print(kills)


if __name__ == "__main__":
    main(sys.argv[1])
