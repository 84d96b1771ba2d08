"""The routes for webhooks."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from gaussianface.results.subjects import Action
from gaussianface.results.webhooks import NewWebhook, WebhookList, WebhookTest
from gaussianface.service.actions import webhooks
from gaussianface.service.context import Admin
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import Body
from gaussianface.service.routes.json_body import JsonBody


class WebhookRequest(Body):
    url: str = Field(max_length=2000)
    """The receiver's address, which starts with https:// or http://."""
    actions: list[Action] | None = Field(None, min_length=1)
    """Send the trail's entries for these actions. Null for all."""
    collection: str | None = None
    """Send only this collection's entries. Null for those of every collection."""


REQUEST = JsonBody(WebhookRequest)

router = APIRouter(tags=["Webhooks"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/webhooks", status_code=201, **REQUEST.described())
async def create_webhook(
    context: Admin, body: Annotated[WebhookRequest, Depends(REQUEST)]
) -> NewWebhook:
    """Send the trail's new entries to an address. The reply's `secret` is shown only this once."""
    return await webhooks.create_webhook(context, **body.model_dump())


@router.get("/v1/webhooks")
async def list_webhooks(context: Admin) -> WebhookList:
    """Each webhook and its state, without its secret."""
    return await webhooks.list_webhooks(context)


@router.post("/v1/webhooks/{webhook_id}/test")
async def test_webhook(context: Admin, webhook_id: str) -> WebhookTest:
    """Send one signed message of the type `webhook.test` now, and say how it went."""
    return await webhooks.test_webhook(context, webhook_id)


@router.delete("/v1/webhooks/{webhook_id}", status_code=204)
async def delete_webhook(context: Admin, webhook_id: str) -> None:
    """End a webhook, and drop what was waiting to be sent to it."""
    await webhooks.delete_webhook(context, webhook_id)
