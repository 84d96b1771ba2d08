"""Keep each collection's rows from every other's. This is the one place that does it.

A transaction runs in a `Scope`, and a `CollectionTable` shows it only its own collection's rows:

    SELECT ... FROM subjects        runs as   SELECT ... FROM (SELECT * FROM subjects WHERE ...)
    UPDATE subjects, DELETE FROM    gain      ... AND subjects.collection = the scope's
    INSERT INTO subjects            gets      the scope's collection

So no query names a collection, and none can forget to. Using such a table without a scope raises.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

SAME_MOMENT = 0.001  # Seconds. JavaScript's dates keep only milliseconds.


class Expected(NamedTuple):
    """The person whom a caller means by an id, which may have passed to somebody else since."""

    uid: str | None = None
    created_at: float | None = None

    def fits(self, uid: str, created_at: float) -> bool:
        same_moment = self.created_at is None or abs(created_at - self.created_at) <= SAME_MOMENT
        return same_moment and self.uid in (None, uid)


ANYBODY = Expected()


class Scope(NamedTuple):
    """What a caller's transactions may reach."""

    collection: int
    """The collection's number."""
    groups: tuple[str, ...] | None = None
    """If set, the caller deals only with the members of these groups."""
    expected: Expected = ANYBODY
    """An id that the caller names must be this person's."""

    def includes(self, groups: Collection[str]) -> bool:
        """Whether the caller may deal with a subject who is in these groups."""
        return self.groups is None or any(group in groups for group in self.groups)


DEFAULT_SCOPE = Scope(0)

_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


@contextmanager
def in_scope(scope: Scope | None) -> Iterator[None]:
    """`Database` enters this for each transaction."""
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)


def current_scope() -> Scope:
    """The scope of the transaction under way."""
    if (scope := _current.get()) is None:
        raise RuntimeError("A collection's table was used in a transaction that has no scope.")
    return scope


class CollectionTable(sa.Table):
    """A table whose rows each belong to one collection. Give it a `collection_column()`."""

    inherit_cache = True


def collection_column(*, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        "collection",
        sa.BigInteger,
        primary_key=primary_key,
        autoincrement=False,
        nullable=False,
        default=_current_collection,
        server_default="0",  # Released rows are in the default collection.
    )


def of_all_collections(table: sa.Table) -> sa.TableClause:
    """The table without the filter, for the service's own upkeep and for finding a key."""
    return sa.table(table.name, *(sa.column(each.name, each.type) for each in table.c))


def guide_sqlites_planner(connection: sa.Connection) -> None:
    """Tell SQLite that a collection holds many rows. Call it after the indexes have changed.

    Without statistics it expects ten rows for each value of an index's first column. It would then
    read a whole collection rather than look a row up by its own key. Measured statistics would go
    out of date, so these are fixed: 50,000 of a million rows, and ten for each value within those.
    """
    connection.exec_driver_sql("ANALYZE sqlite_master")  # This only creates `sqlite_stat1`.
    connection.exec_driver_sql("DELETE FROM sqlite_stat1")
    connection.exec_driver_sql("""
        INSERT INTO sqlite_stat1 (tbl, idx, stat)
        SELECT tables.name, indexes.name, '1000000 50000 10 5 2 1 1 1'
        FROM sqlite_master AS tables, pragma_index_list(tables.name) AS indexes
        WHERE tables.type = 'table'
            AND (SELECT name FROM pragma_index_info(indexes.name) WHERE seqno = 0) = 'collection'
    """)


def _current_collection() -> int:
    return current_scope().collection


# Its value is read at each execution, so that one compiled statement serves all collections.
_OWN = sa.bindparam("own_collection", type_=sa.BigInteger, callable_=_current_collection)


@compiles(CollectionTable)
def _read_own_rows(table: CollectionTable, compiler: SQLCompiler, **options: Any) -> str:
    name: str = compiler.visit_table(table, **options)  # type: ignore[no-untyped-call]
    if not options.get("asfrom") or options.get("iscrud"):
        return name
    # Both databases merge this subquery into the outer one, so it costs nothing.
    own = f"(SELECT * FROM {name} WHERE collection = {compiler.process(_OWN)})"
    alias = options.get("enclosing_alias")
    return own if alias is not None and alias.element is table else f"{own} AS {name}"


@compiles(sa.Update)
@compiles(sa.Delete)
def _change_own_rows(statement: Any, compiler: SQLCompiler, **options: Any) -> str:
    if isinstance(statement.table, CollectionTable):
        statement = statement.where(statement.table.c.collection == _OWN)
    text: str = getattr(compiler, f"visit_{statement.__visit_name__}")(statement, **options)
    return text
