"""Create, list, test and delete webhooks. Only an admin who is bound to nothing may."""

from collections.abc import Sequence
from datetime import UTC, datetime

from gaussianface.access.deliveries import new_message_id
from gaussianface.events.posting import Message, post
from gaussianface.events.receivers import UNREADABLE
from gaussianface.ids import clean_collection_id, clean_id
from gaussianface.results.webhooks import NewWebhook, WebhookList, WebhookTest
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.auth import require_operator
from gaussianface.service.context import Context


async def create_webhook(
    context: Context, url: str, actions: Sequence[str] | None, collection: str | None
) -> NewWebhook:
    require_operator(context.caller)
    collection = None if collection is None else clean_collection_id(collection)
    create = context.service.webhooks.create
    return await as_admin(context, create, context.caller.name, url, actions, collection)


async def list_webhooks(context: Context) -> WebhookList:
    require_operator(context.caller)
    return WebhookList(webhooks=await as_admin(context, context.service.webhooks.listed))


async def test_webhook(context: Context, webhook_id: str) -> WebhookTest:
    require_operator(context.caller)
    webhooks, webhook_id = context.service.webhooks, clean_id(webhook_id, "webhook_id")
    if (receiver := await as_admin(context, webhooks.receiver, webhook_id)) is None:
        return WebhookTest(delivered=False, error=UNREADABLE)
    message_id, data = new_message_id(), {"webhook_id": webhook_id}
    outcome = await post(receiver, Message(message_id, "webhook.test", datetime.now(UTC), data))
    await as_admin(context, webhooks.record_test, webhook_id, outcome.error)
    return WebhookTest(delivered=outcome.error is None, error=outcome.error)


async def delete_webhook(context: Context, webhook_id: str) -> None:
    require_operator(context.caller)
    delete = context.service.webhooks.delete
    await as_admin(context, delete, context.caller.name, clean_id(webhook_id, "webhook_id"))
