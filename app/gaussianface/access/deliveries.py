"""Queue a new entry of the trail for the webhooks that want it. `events` sends it."""

import secrets

import sqlalchemy as sa

from gaussianface.storage.database import now_in
from gaussianface.storage.scope import current_scope
from gaussianface.storage.tables import deliveries, webhooks

_LISTENING = sa.select(*webhooks.c["id", "actions", "only_collection"]).where(~webhooks.c.disabled)


def queue_entry(connection: sa.Connection, number: int, action: str, of_service: bool) -> None:
    """Call it in the transaction that writes the entry, so that neither is kept alone.

    An entry about the whole service goes only to the webhooks of every collection.
    """
    collection = None if of_service else current_scope().collection
    rows = [
        {
            "entry": number,
            "webhook": each.id,
            "message_id": new_message_id(),
            "due": now_in(connection),
        }
        for each in connection.execute(_LISTENING).all()
        if (each.actions is None or action in each.actions)
        and each.only_collection in (None, collection)
    ]
    if rows:
        connection.execute(deliveries.insert(), rows)


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"
