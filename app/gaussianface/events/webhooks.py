"""Create, list and delete webhooks."""

import base64
import secrets
from collections.abc import Sequence
from typing import Any

import httpx
import sqlalchemy as sa

from gaussianface.access import audit
from gaussianface.errors import InvalidRequestError, NotFoundError
from gaussianface.events.posting import Receiver
from gaussianface.results.webhooks import NewWebhook, Webhook
from gaussianface.storage.collections import find_collection
from gaussianface.storage.database import Database, now_in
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


class Webhooks:
    """It reaches every collection, so its callers must check the key. `key` is the key's id."""

    def __init__(self, database: Database) -> None:
        self._database = database.within(DEFAULT_SCOPE)  # Its trail records these changes.

    def create(
        self, key: str, url: str, actions: Sequence[str] | None, collection: str | None
    ) -> NewWebhook:
        row = {
            "id": f"hook-{secrets.token_hex(6)}",
            "url": _checked(url),
            "secret": (secret := "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()),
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
            made = connection.execute(_DESCRIBED.where(webhooks.c.id == row["id"])).one()
        return NewWebhook(**_fields(made), secret=secret)

    def listed(self) -> list[Webhook]:
        with self._database.reading() as connection:
            return [Webhook(**_fields(row)) for row in connection.execute(_DESCRIBED)]

    def receiver(self, webhook_id: str) -> Receiver:
        query = sa.select(webhooks.c.url, webhooks.c.secret).where(webhooks.c.id == webhook_id)
        with self._database.reading() as connection:
            if row := connection.execute(query).first():
                return Receiver(row.url, row.secret)
        raise NotFoundError(NO_SUCH_WEBHOOK, "webhook_id")

    def resume(self, webhook_id: str) -> None:
        """The receiver has passed a test, so what waits for it is due now."""
        with self._database.writing() as connection:
            healthy = {"disabled": False, "failures": 0, "error": None}
            connection.execute(webhooks.update().where(webhooks.c.id == webhook_id).values(healthy))
            later = (deliveries.c.webhook == webhook_id) & (
                deliveries.c.due > (now := now_in(connection))
            )
            connection.execute(deliveries.update().where(later).values(due=now))

    def delete(self, key: str, webhook_id: str) -> None:
        """What was waiting to be sent goes with it."""
        with self._database.writing() as connection:
            if not connection.execute(
                webhooks.delete().where(webhooks.c.id == webhook_id)
            ).rowcount:
                raise NotFoundError(NO_SUCH_WEBHOOK, "webhook_id")
            audit.record(connection, key, "update", None, "webhook_deleted")


def _checked(text: str) -> str:
    try:
        url = httpx.URL(text)
        plain = text.isprintable() and " " not in text and 0 < (url.port or 1) < 2**16
        if url.scheme in ("http", "https") and url.host and url.port != 0 and plain:
            return text
    except (httpx.InvalidURL, ValueError):
        pass
    raise InvalidRequestError("Write an address that starts with https:// or http://.", "url")


def _fields(row: Any) -> dict[str, Any]:
    url = httpx.URL(row.url)
    return {
        "webhook_id": row.id,
        "url": str(url.copy_with(username=url.username, password="")) if url.password else row.url,
        "actions": row.actions,
        "collection": row.collection,
        "created_at": as_datetime(row.created_at),
        "state": "disabled" if row.disabled else "failing" if row.failures else "active",
        "waiting": row.waiting,
        "delivered_at": as_datetime(row.delivered_at),
        "error": row.error,
    }
