"""Copy a table's rows between two databases, for export and import."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from gaussianface.storage.database import ROWS_A_BATCH
from gaussianface.storage.tables import models


class Batch(NamedTuple):
    table: sa.Table
    names: list[str]
    rows: list[list[Any]]
    """Values as the database stores them, in the order of `names`."""

    def insert(self, connection: sa.Connection) -> None:
        # Plain tuples go in several times faster than SQLAlchemy's dictionaries.
        marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(self.names))
        names = ", ".join(f'"{name}"' for name in self.names)
        if self.rows:
            statement = f"INSERT INTO {self.table.name} ({names}) VALUES ({marks})"
            connection.exec_driver_sql(statement, [*map(tuple, self.rows)])


def stored_table(table: sa.Table) -> sa.TableClause:
    """The table with all collections' rows and their stored values."""
    return sa.table(table.name, *(sa.column(c.name, _stored_type(c)) for c in table.c))


def batches(
    connection: sa.Connection,
    table: sa.Table,
    stored: sa.TableClause,
    *conditions: sa.ColumnElement[bool],
    left_out: Sequence[str] = (),
    size: int = ROWS_A_BATCH,
) -> Iterator[Batch]:
    """The rows of `stored` that meet the conditions, in the order of the table's key."""
    columns = [column for column in stored.c if column.name not in left_out]
    order = [stored.c[key.name] for key in table.primary_key]
    query = sa.select(*columns).where(*conditions).order_by(*order)
    at_once = {"yield_per": 1 if table.name == models.name else size}
    for part in connection.execute(query, execution_options=at_once).partitions():
        yield Batch(table, [column.name for column in columns], [*map(list, part)])


def is_exported(table: sa.Table) -> bool:
    return bool(table.info.get("exported", True))


def _stored_type(column: sa.Column[Any]) -> Any:
    return column.type.impl if isinstance(column.type, sa.TypeDecorator) else column.type
