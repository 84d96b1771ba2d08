"""The entries that wait to be sent. `access.deliveries` adds them as the trail is written.

A waiting row only points at its entry, which is read just before each delivery. So whatever
erases or deletes an entry also reaches what waits to be sent.
"""

import random
from typing import NamedTuple

import sqlalchemy as sa

from gaussianface.events.posting import REPLY_SECONDS, Delivery, Message, Receiver
from gaussianface.events.receivers import read_receivers
from gaussianface.results.subjects import AuditEntry
from gaussianface.storage.database import Database, now_in
from gaussianface.storage.encryption import TemplateCipher
from gaussianface.storage.keys import name_of
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import audit, collections, deliveries, webhooks

CLAIM_SECONDS = REPLY_SECONDS + 5  # If a replica dies, another takes over after this.
# After n failures, an entry waits 2ⁿ seconds, and its receiver gets nothing for half of that.
LONGEST_ENTRY_WAIT, LONGEST_RECEIVER_WAIT, LONGEST_RETRY_AFTER = 300, 30, 3600

_AUDIT = of_all_collections(audit)
_ENTRIES = (
    sa.select(_AUDIT, collections.c.id.label("collection_id"))
    .add_columns(name_of(_AUDIT.c.key).label("key_name"))
    .join_from(_AUDIT, collections, collections.c.number == _AUDIT.c.collection)
    .where(collections.c.id.is_not(None))
)


class Claim(NamedTuple):
    """One replica's sole right to send to a webhook, until `until`."""

    webhook_id: str
    until: float
    entry: int
    receiver: Receiver
    message: Message


class Outbox:
    def __init__(self, database: Database, cipher: TemplateCipher) -> None:
        self._database, self._cipher = database, cipher

    def ready(self) -> list[str]:
        """The ids of the webhooks that have an entry due, and that no replica has claimed.

        One that this replica cannot decrypt is left to the others, and its entries wait.
        """
        now = self._database.clock()
        due = sa.exists().where(deliveries.c.webhook == webhooks.c.id, deliveries.c.due <= now)
        with self._database.reading() as connection:
            return [*read_receivers(connection, self._cipher, _is_free(now), due)]

    def claim(self, webhook_id: str) -> Claim | None:
        """The entry that has been due the longest, if the webhook is still ready."""
        with self._database.writing() as connection:
            now, this = now_in(connection), webhooks.c.id == webhook_id
            if not (free := read_receivers(connection, self._cipher, this, _is_free(now))):
                return None
            due = (deliveries.c.webhook == webhook_id) & (deliveries.c.due <= now)
            query = deliveries.select().where(due).order_by(deliveries.c.due, deliveries.c.entry)
            if not (row := connection.execute(query.limit(1)).first()):
                return None
            if not (
                found := connection.execute(_ENTRIES.where(_AUDIT.c.number == row.entry)).first()
            ):
                # Its collection is being deleted.
                connection.execute(deliveries.delete().where(deliveries.c.entry == row.entry))
                return None
            until = now + CLAIM_SECONDS
            connection.execute(webhooks.update().where(this).values(busy_until=until))
        entry = AuditEntry(**found._asdict())
        data = entry.model_dump(mode="json", exclude={"subject_name"})
        data["collection"] = found.collection_id
        message = Message(row.message_id, f"audit.{entry.action}", entry.time, data)
        return Claim(webhook_id, until, row.entry, free[webhook_id], message)

    def settle(self, claim: Claim, delivery: Delivery) -> None:
        """Forget a delivered entry, or set the time of its next delivery. This ends the claim."""
        sent = (
            (deliveries.c.webhook == claim.webhook_id)
            & (deliveries.c.entry == claim.entry)
            & (deliveries.c.message_id == claim.message.id)  # SQLite may use a number again.
        )
        ours = (webhooks.c.id == claim.webhook_id) & (webhooks.c.busy_until == claim.until)
        with self._database.writing() as connection:
            now = now_in(connection)
            if delivery.error is None:
                connection.execute(deliveries.delete().where(sent))
                state = {"failures": 0, "busy_until": 0, "delivered_at": now}
            else:
                count = 1 + (connection.scalar(sa.select(deliveries.c.failures).where(sent)) or 0)
                due = now + _wait(count, LONGEST_ENTRY_WAIT)
                connection.execute(deliveries.update().where(sent).values(failures=count, due=due))
                count = 1 + (connection.scalar(sa.select(webhooks.c.failures).where(ours)) or 0)
                asked = min(delivery.retry_after, LONGEST_RETRY_AFTER)
                pause = max(asked, _wait(count - 1, LONGEST_RECEIVER_WAIT))
                state = {"failures": count, "busy_until": now + pause, "disabled": delivery.gone}
            connection.execute(webhooks.update().where(ours).values(error=delivery.error, **state))


def _is_free(now: float) -> sa.ColumnElement[bool]:
    return ~webhooks.c.disabled & (webhooks.c.busy_until <= now)


def _wait(failures: int, longest: float) -> float:
    """Less a random share, so that the entries of one outage do not all come back together."""
    return min(2.0 ** min(failures, 20), longest) * random.uniform(0.8, 1)
