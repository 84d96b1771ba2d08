"""Create, describe, change and delete collections, and hand out the ledger."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

from gaussianface.errors import ForbiddenError
from gaussianface.ids import clean_collection_id, clean_name
from gaussianface.results.collections import CollectionInfo, CollectionList
from gaussianface.service.actions.admin import as_admin
from gaussianface.service.auth import require_admin, require_enroller, require_operator
from gaussianface.service.context import Context
from gaussianface.workers.jobs import logo_png


async def within(context: Context, collection_id: str) -> Context:
    """The same request in the named collection, if its key may use that one."""
    opened = await context.service.open_collection(context.caller, collection_id)
    return replace(context, collection=opened)


async def create_collection(
    context: Context, collection_id: str, **settings: Any
) -> CollectionInfo:
    require_operator(context.caller)
    create, key = context.service.collections.create, context.caller.name
    collection_id = clean_collection_id(collection_id, "collection_id")
    return await as_admin(context, create, key, collection_id, await _as_stored(context, settings))


async def list_collections(context: Context) -> CollectionList:
    """A key that is bound to a collection sees only that one."""
    own = None if context.caller.reaches_all_collections else context.caller.collection_number
    if not context.caller.reaches_all_collections:  # Whoever does must choose among them.
        require_admin(context.caller)
    described = await context.service.in_admin_thread(context.service.collections.describe, own)
    periods = {"subject_retention_days", "audit_retention_days"}
    usual = context.service.settings.model_dump(include=periods)
    return CollectionList(collections=described, **usual)


async def get_collection(context: Context, collection_id: str) -> CollectionInfo:
    """A key that enrols may ask too, since it must know which consent to ask for."""
    require_enroller(context.caller)
    service, number = context.service, await _number_of(context, collection_id)
    return (await service.in_admin_thread(service.collections.describe, number))[0]


async def update_collection(
    context: Context, collection_id: str, **settings: Any
) -> CollectionInfo:
    number = await _number_of(context, collection_id)
    if context.caller.groups is not None:
        raise ForbiddenError(
            "These settings affect everybody, so a key with groups cannot set them."
        )
    update, settings = context.service.collections.update, await _as_stored(context, settings)
    return await as_admin(context, update, context.caller.name, number, settings)


async def delete_collection(context: Context, collection_id: str) -> None:
    require_operator(context.caller)
    delete, key = context.service.collections.delete, context.caller.name
    await as_admin(context, delete, key, clean_collection_id(collection_id))


async def ledger(context: Context) -> bytes:
    """All collections' entries, as the ledger's file holds them."""
    require_operator(context.caller)
    return await as_admin(context, context.service.ledger_file.content)


async def _as_stored(context: Context, settings: dict[str, Any]) -> dict[str, Any]:
    stored = dict(settings)
    if (name := settings.get("display_name")) is not None:
        stored["display_name"] = clean_name(name, "display_name") or None
    if (logo := settings.get("logo")) is not None:
        png = await context.in_worker(logo_png, logo)
        stored["logo"] = f"data:image/png;base64,{b64encode(png).decode()}"
    return stored


async def _number_of(context: Context, collection_id: str) -> int:
    return (await within(context, collection_id)).collection.scope.collection
