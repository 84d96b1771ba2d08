"""Queue a new entry of the trail for the webhooks that want it. `events` sends it."""

import secrets

import sqlalchemy as sa

from gaussianface.storage.database import now_in
from gaussianface.storage.scope import current_scope
from gaussianface.storage.tables import deliveries, webhooks

_LISTENING = sa.select(*webhooks.c["id", "actions", "only_collection"]).where(~webhooks.c.disabled)


def queue_entry(connection: sa.Connection, number: int, action: str) -> None:
    """Call it in the transaction that writes the entry, so that neither is kept alone."""
    rows = [
        {
            "entry": number,
            "webhook": each.id,
            "message_id": new_message_id(),
            "due": now_in(connection),
        }
        for each in connection.execute(_LISTENING).all()
        if (each.actions is None or action in each.actions)
        and each.only_collection in (None, current_scope().collection)
    ]
    if rows:
        connection.execute(deliveries.insert(), rows)


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"
