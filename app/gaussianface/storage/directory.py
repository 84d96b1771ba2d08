"""Read and write what a company's directory has said about people."""

from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.storage.tables import directory_users


class DirectoryUser(NamedTuple):
    """Columns of `directory_users`, which `tables.py` explains."""

    attributes: str
    known_badges: tuple[str, ...]
    may_reinstate: bool
    modified_at: float


COLUMNS = [directory_users.c[name] for name in DirectoryUser._fields]


def directory_user(connection: sa.Connection, number: int) -> DirectoryUser | None:
    row = connection.execute(sa.select(*COLUMNS).where(directory_users.c.subject == number)).first()
    return DirectoryUser._make(row) if row else None


def store_directory_user(connection: sa.Connection, number: int, user: DirectoryUser) -> None:
    update = directory_users.update().where(directory_users.c.subject == number)
    if not connection.execute(update, user._asdict()).rowcount:
        connection.execute(directory_users.insert(), {"subject": number, **user._asdict()})


def take_over_suspension(connection: sa.Connection, number: int) -> None:
    """Somebody has suspended or reinstated this subject, so the directory's own has ended."""
    update = directory_users.update().where(directory_users.c.subject == number)
    connection.execute(update.values(may_reinstate=False))
