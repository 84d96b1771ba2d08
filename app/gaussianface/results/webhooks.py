"""What the webhook routes return."""

from datetime import datetime
from typing import Literal, TypeAlias

from gaussianface.results.base import Result
from gaussianface.results.subjects import Action

State: TypeAlias = Literal["active", "failing", "disabled", "unreadable"]


class Webhook(Result):
    webhook_id: str
    url: str
    """Without its password, if it has one. Empty while the webhook is `unreadable`."""
    actions: list[Action] | None
    """Null for every action."""
    collection: str | None
    """Null for every collection."""
    created_at: datetime
    state: State
    """`failing` if the last delivery or test failed. `disabled` after 410, until a test passes.
    `unreadable` if its encryption key is not set: nothing is sent, and its entries wait."""
    waiting: int
    """Entries that have not been delivered yet."""
    delivered_at: datetime | None
    """The last delivery that succeeded."""
    paused_until: datetime | None = None
    """After a failure, nothing is sent until then, unless a test passes. See `Retry-After`."""
    error: str | None
    """Why the last delivery or test failed, if it did."""


class NewWebhook(Webhook):
    secret: str
    """For the receiver to check signatures with. It is shown only now."""


class WebhookList(Result):
    webhooks: list[Webhook]
    """Oldest first."""


class WebhookTest(Result):
    delivered: bool
    """Whether the receiver answered with a status from 200 to 299."""
    error: str | None
