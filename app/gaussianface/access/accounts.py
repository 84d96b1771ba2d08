"""The people who have signed in at the company's provider, and what becomes of them here.

An account's `id` stands for it in the trail, as a key's does. The account is the same person as any
subject who has its `external_id`, in one of its `collections`. Other collections' subjects are not,
so that one customer cannot suspend or erase another's admin.
"""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.storage.database import Database, count_change
from gaussianface.storage.scope import current_scope, of_all_collections
from gaussianface.storage.subjects import SubjectRow
from gaussianface.storage.tables import accounts, audit, challenges, collections, sessions, subjects

PREFIX = "account-"  # Of an id. A key's id starts with its role.
SELF = "self"  # As the trail names a person who acts on their own record.

_AUDIT, _CHALLENGES, _SUBJECTS = map(of_all_collections, (audit, challenges, subjects))


class Account(NamedTuple):
    """The columns of `accounts`, which `tables.py` explains."""

    id: str
    issuer: str
    external_id: str
    name: str
    groups: str | None
    collections: tuple[str, ...]
    deleted_uids: tuple[str, ...]
    signed_in_at: float


class OwnSubject(NamedTuple):
    """A subject who is the same person as an account."""

    collection_id: str
    collection: int
    id: str
    uid: str
    suspended: bool


def read_accounts(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Account]:
    return [Account._make(row) for row in connection.execute(accounts.select().where(*conditions))]


def subjects_of(connection: sa.Connection, account: Account) -> list[OwnSubject]:
    query = (
        sa.select(collections.c.id, *_SUBJECTS.c["collection", "id", "uid", "suspended"])
        .join_from(collections, _SUBJECTS, collections.c.number == _SUBJECTS.c.collection)
        .where(collections.c.id.in_(account.collections))
        .where(_SUBJECTS.c.external_id == account.external_id)
        .order_by(_SUBJECTS.c.number)
    )
    return [OwnSubject._make(row) for row in connection.execute(query)]


def is_ambiguous(own: Collection[OwnSubject]) -> bool:
    """Whether two are in one collection. Either could then be somebody else."""
    return len({subject.collection for subject in own}) < len(own)


def accounts_of(connection: sa.Connection, subject: SubjectRow) -> list[Account]:
    if subject.external_id is None:
        return []
    own = sa.select(collections.c.id).where(collections.c.number == current_scope().collection)
    alike = read_accounts(connection, accounts.c.external_id == subject.external_id)
    return [each for each in alike if connection.scalar(own) in each.collections]


def sign_out(
    connection: sa.Connection, subject: SubjectRow, *, deleted: bool = False
) -> list[Account]:
    """End the sessions and the roles of somebody who is suspended or deleted. Returns whose."""
    for account in (found := accounts_of(connection, subject)):
        uids = (*account.deleted_uids, subject.uid) if deleted else account.deleted_uids
        this = accounts.update().where(accounts.c.id == account.id)
        connection.execute(this.values(groups=None, deleted_uids=uids))
        connection.execute(sessions.delete().where(sessions.c.key == account.id))
    return found


def erase(connection: sa.Connection, uids: Collection[str]) -> None:
    """Forget who these deleted subjects' accounts were. Their entries keep only a random id."""
    stored = sa.type_coerce(accounts.c.deleted_uids, sa.Text)
    for uid in uids:
        for account in read_accounts(connection, stored.contains(f"/{uid}/", autoescape=True)):
            connection.execute(sessions.delete().where(sessions.c.key == account.id))
            connection.execute(accounts.delete().where(accounts.c.id == account.id))
            count_change(connection, removes=True)


def has_no_role(key: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """Whether `key` is the id of an account that has lost its roles, or has been erased."""
    with_roles = sa.select(accounts.c.id).where(accounts.c.groups.is_not(None))
    return key.startswith(PREFIX) & key.not_in(with_roles)


def delete_unused(database: Database) -> None:
    """Delete the sessions that have expired, and then the accounts that nothing names."""
    expired = sessions.c.expires_at <= database.clock()
    by_index = _AUDIT.c.collection.in_(sa.select(collections.c.number))
    unused = (
        ~sa.exists().where(sessions.c.key == accounts.c.id, ~expired)
        & ~sa.exists().where(by_index, _AUDIT.c.key == accounts.c.id)
        & accounts.c.id.not_in(sa.select(_CHALLENGES.c.key))
    )
    for table, chosen in ((sessions, expired), (accounts, unused)):
        with database.reading() as connection:
            found = connection.execute(table.select().where(chosen).limit(1)).first()
        if found:
            with database.writing() as connection:
                connection.execute(table.delete().where(chosen))
