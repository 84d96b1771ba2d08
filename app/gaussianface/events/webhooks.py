"""Create, list and delete webhooks, and keep them under the current encryption key."""

import base64
import logging
import secrets
from collections.abc import Sequence

import httpx
import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import InvalidRequestError, NotFoundError
from gaussianface.events.posting import Receiver
from gaussianface.events.receivers import UNREADABLE, StoredReceiver, read_receivers
from gaussianface.results.webhooks import NewWebhook, State, Webhook
from gaussianface.storage.collections import find_collection
from gaussianface.storage.database import Database, count_change, now_in
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.scope import DEFAULT_SCOPE
from gaussianface.storage.tables import collections, deliveries, webhooks
from gaussianface.times import as_datetime

MOST_WEBHOOKS = 50  # Each one adds a row to the transaction of a try.
NO_SUCH_WEBHOOK = "No webhook has this id."

_WAITING = sa.select(sa.func.count()).where(deliveries.c.webhook == webhooks.c.id)
_DESCRIBED = (
    sa.select(
        webhooks, collections.c.id.label("collection"), _WAITING.scalar_subquery().label("waiting")
    )
    .outerjoin_from(webhooks, collections)
    .order_by(webhooks.c.created_at)
)

log = logging.getLogger(__name__)


class Webhooks:
    """It reaches every collection, so its callers must check the key. `key` is the key's id."""

    def __init__(self, database: Database, cipher: TemplateCipher) -> None:
        self._database = database.within(DEFAULT_SCOPE)  # Its trail records these changes.
        self._cipher = cipher

    def create(
        self, key: str, url: str, actions: Sequence[str] | None, collection: str | None
    ) -> NewWebhook:
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        webhook_id, receiver = f"hook-{secrets.token_hex(6)}", Receiver(_checked(url), secret)
        row = {
            **StoredReceiver.of(self._cipher, webhook_id, receiver)._asdict(),
            "actions": actions and sorted(set(actions)),
            "created_at": self._database.clock(),
        }
        with self._database.writing() as connection:
            count = connection.execute(sa.select(sa.func.count(webhooks.c.id))).scalar_one()
            if count >= MOST_WEBHOOKS:
                raise InvalidRequestError(f"There may be {MOST_WEBHOOKS} webhooks. Delete one.")
            if collection is not None:
                row["only_collection"] = find_collection(connection, collection).number
            audit.record(connection, key, "update", None, "webhook_created")
            connection.execute(webhooks.insert().values(row))
            (made,) = self._described(connection, webhooks.c.id == webhook_id)
        return NewWebhook(**dict(made), secret=secret)

    def listed(self) -> list[Webhook]:
        with self._database.reading() as connection:
            return self._described(connection)

    def receiver(self, webhook_id: str) -> Receiver | None:
        """None if it cannot be decrypted."""
        this = webhooks.c.id == webhook_id
        with self._database.reading() as connection:
            if not connection.scalar(sa.select(sa.exists().where(this))):
                raise NotFoundError(NO_SUCH_WEBHOOK, "webhook_id")
            return read_receivers(connection, self._cipher, this).get(webhook_id)

    def record_test(self, webhook_id: str, error: str | None) -> None:
        """A failed test counts as a failed delivery. After a pass, whatever waits is due now."""
        this = webhooks.update().where(webhooks.c.id == webhook_id)
        with self._database.writing() as connection:
            if error is not None:
                connection.execute(this.values(failures=webhooks.c.failures + 1, error=error))
                return
            # Without failures, `busy_until` is no pause but a replica's claim, which must stay.
            connection.execute(this.where(webhooks.c.failures > 0).values(busy_until=0))
            connection.execute(this.values(disabled=False, failures=0, error=None))
            now = now_in(connection)
            later = (deliveries.c.webhook == webhook_id) & (deliveries.c.due > now)
            connection.execute(deliveries.update().where(later).values(due=now))

    def delete(self, key: str, webhook_id: str) -> None:
        """What was waiting to be sent goes with it."""
        with self._database.writing() as connection:
            if not connection.execute(
                webhooks.delete().where(webhooks.c.id == webhook_id)
            ).rowcount:
                raise NotFoundError(NO_SUCH_WEBHOOK, "webhook_id")
            audit.record(connection, key, "update", None, "webhook_deleted")
            count_change(connection, removes=True)

    def reencrypt(self) -> None:
        """Bring each readable webhook under the first key, and have its earlier copies scrubbed."""
        outdated = webhooks.c.sealed_by != self._cipher.key_id
        with self._database.writing() as connection:
            for webhook_id, receiver in read_receivers(connection, self._cipher, outdated).items():
                stored = StoredReceiver.of(self._cipher, webhook_id, receiver)._asdict()
                this = webhooks.c.id == stored.pop("id")
                connection.execute(webhooks.update().where(this).values(stored))
                count_change(connection, removes=True)

    def report_unreadable(self) -> None:
        for each in self.listed():
            if each.state == "unreadable":
                log.error("The webhook %s cannot be read. %s", each.webhook_id, UNREADABLE)

    def _described(
        self, connection: sa.Connection, *conditions: sa.ColumnElement[bool]
    ) -> list[Webhook]:
        receivers, described = read_receivers(connection, self._cipher, *conditions), []
        for row in connection.execute(_DESCRIBED.where(*conditions)):
            receiver = receivers.get(row.id)
            state: State = "disabled" if row.disabled else "failing" if row.failures else "active"
            paused = state == "failing" and row.busy_until > self._database.clock()
            webhook = Webhook(
                webhook_id=row.id,
                url=_without_password(receiver.url) if receiver else "",
                actions=row.actions,
                collection=row.collection,
                created_at=as_datetime(row.created_at),
                state=state if receiver else "unreadable",
                waiting=row.waiting,
                delivered_at=as_datetime(row.delivered_at),
                paused_until=as_datetime(row.busy_until if paused else None),
                error=row.error if receiver else UNREADABLE,
            )
            described.append(webhook)
        return described


def _checked(text: str) -> str:
    try:
        url = httpx.URL(text)
        plain = text.isprintable() and " " not in text and 0 < (url.port or 1) < 2**16
        if url.scheme in ("http", "https") and url.host and url.port != 0 and plain:
            return text
    except (httpx.InvalidURL, ValueError):
        pass
    raise InvalidRequestError("Write an address that starts with https:// or http://.", "url")


def _without_password(text: str) -> str:
    url = httpx.URL(text)
    return str(url.copy_with(username=url.username, password="")) if url.password else text
