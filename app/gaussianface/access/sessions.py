"""Browsers' sessions, each of a key or of an account. Only a token's hash is stored.

Nothing is cached, so a session ends at once on every replica.
"""

import hashlib
import json
import secrets
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.access.accounts import (
    PREFIX,
    Account,
    OwnSubject,
    is_ambiguous,
    read_accounts,
    subjects_of,
)
from gaussianface.errors import InactiveError
from gaussianface.settings import Grant, Settings
from gaussianface.storage.collections import read_collections
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.tables import accounts, collections, sessions

MOST_SESSIONS = 100  # Of one key or account. A further one ends the oldest.


class Identity(NamedTuple):
    """What the provider vouches for."""

    external_id: str
    name: str
    groups: Collection[str]
    has_too_many_groups: bool = False
    """The provider left the groups out, because there are too many for a token."""

    def in_words(self) -> str:
        groups = ", ".join(self.groups) or "none"
        return f"For an admin: the identifier is {self.external_id}, and the groups are {groups}."


class Session(NamedTuple):
    key: str
    """The id of a key or of an account."""
    account: Account | None = None
    grants: tuple[Grant, ...] = ()
    """An account's roles. The first is the one that it acts in."""


class Sessions:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings

    def start_for_key(self, key_id: str) -> str:
        """Returns the session's token."""
        with self._database.writing() as connection:
            return self._start(connection, key_id)

    def start_for(self, identity: Identity) -> str | None:
        """As `start_for_key`. None for somebody who has no role and is no subject.

        The account's other sessions get the groups that the provider gives now.
        """
        with self._database.writing() as connection:
            account = self._account_of(connection, identity)
            own = subjects_of(connection, account)
            if any(subject.suspended for subject in own):
                raise InactiveError("You are suspended here. Ask an admin.")
            this = accounts.update().where(accounts.c.id == account.id)
            is_stored = connection.execute(this, account._asdict()).rowcount
            if not own and not self._grants(connection, account):
                connection.execute(sessions.delete().where(sessions.c.key == account.id))
                return None
            if not is_stored:
                connection.execute(accounts.insert(), account._asdict())
            return self._start(connection, account.id)

    def find(self, token: str) -> Session | None:
        with self._database.reading() as connection:
            return self._live(connection, digest_of(token))

    def belongs_to(self, digest: str, uid: str | None) -> bool:
        """Whether the session with this digest still lasts, and can only be this subject's."""
        with self._database.reading() as connection:
            session = self._live(connection, digest)
            own = subjects_of(connection, session.account) if session and session.account else []
        return any(subject.uid == uid for subject in own) and not is_ambiguous(own)

    def of_account(self, account_id: str) -> Session | None:
        """The session that the account would have now. Its challenges outlast its real ones."""
        with self._database.reading() as connection:
            return self._session(connection, account_id, None)

    def subjects(self, account: Account) -> list[OwnSubject]:
        with self._database.reading() as connection:
            return subjects_of(connection, account)

    def choose_role(self, token: str, role: str) -> None:
        """`find` takes it only while the account has it."""
        with self._database.writing() as connection:
            connection.execute(sessions.update().where(_opened_by(token)).values(role=role))

    def end(self, token: str) -> None:
        with self._database.writing() as connection:
            connection.execute(sessions.delete().where(_opened_by(token)))

    def _start(self, connection: sa.Connection, key: str) -> str:
        token, hours = secrets.token_urlsafe(32), self._settings.session_hours
        own = sa.select(sessions.c.digest).where(sessions.c.key == key)
        oldest = own.order_by(sessions.c.expires_at.desc()).offset(MOST_SESSIONS - 1)
        connection.execute(sessions.delete().where(sessions.c.digest.in_(oldest.correlate(None))))
        row = {"digest": digest_of(token), "expires_at": now_in(connection) + 3600 * hours}
        connection.execute(sessions.insert().values(key=key, **row))
        return token

    def _live(self, connection: sa.Connection, digest: str) -> Session | None:
        live = sessions.c.digest == digest, sessions.c.expires_at > now_in(connection)
        row = connection.execute(sessions.select().where(*live)).first()
        return None if row is None else self._session(connection, row.key, row.role)

    def _session(self, connection: sa.Connection, key: str, role: str | None) -> Session | None:
        if not key.startswith(PREFIX):
            return Session(key)
        same_provider = accounts.c.issuer == self._settings.oidc_issuer
        if not (found := read_accounts(connection, accounts.c.id == key, same_provider)):
            return None
        grants = sorted(self._grants(connection, found[0]), key=lambda each: str(each) != role)
        return Session(key, found[0], tuple(grants))

    def _grants(self, connection: sa.Connection, account: Account) -> list[Grant]:
        """By today's settings, in the collections that exist. The widest comes first."""
        grants = self._settings.grants_of(json.loads(account.groups or "[]"))
        bound = {each.collection for each in grants if each.collection}
        found = read_collections(connection, collections.c.id.in_(bound)) if bound else []
        existing = {None, *(row.id for row in found)}
        return sorted((each for each in grants if each.collection in existing), key=Grant.rank)

    def _account_of(self, connection: sa.Connection, identity: Identity) -> Account:
        """The row as it is to be stored. Groups that give no role are not kept."""
        settings = self._settings
        groups = sorted({group for group, _ in settings.oidc_roles if group in identity.groups})
        bound = {each.collection for each in settings.grants_of(groups) if each.collection}
        stored = read_accounts(
            connection,
            accounts.c.issuer == settings.oidc_issuer,
            accounts.c.external_id == identity.external_id,
        )
        return Account(
            id=stored[0].id if stored else PREFIX + secrets.token_hex(6),
            issuer=settings.oidc_issuer,
            external_id=identity.external_id,
            name=identity.name,
            groups=json.dumps(groups) if groups else None,
            collections=tuple(sorted({*settings.oidc_collections, *bound})),
            deleted_uids=stored[0].deleted_uids if stored else (),
            signed_in_at=now_in(connection),
        )


def _opened_by(token: str) -> sa.ColumnElement[bool]:
    return sessions.c.digest == digest_of(token)


def digest_of(token: str) -> str:
    """A fast hash is enough for 256 random bits."""
    return hashlib.sha256(token.encode()).hexdigest()
