"""The routes for API keys."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from gaussianface.errors import InvalidRequestError
from gaussianface.ids import clean_id
from gaussianface.results.keys import CurrentKey, KeyList, NewKey
from gaussianface.service.actions import keys
from gaussianface.service.context import Admin, AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import KeyRequest
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.service.routes.options import InCollection

KEY_REQUEST = JsonBody(KeyRequest)
Named = Annotated[InCollection, Query()]

router = APIRouter(tags=["Keys"], responses=documented(401, 403, 404, 409, 422, 500, 503))


@router.post("/v1/keys", status_code=201, **KEY_REQUEST.described())
async def create_key(
    context: Admin, body: Annotated[KeyRequest, Depends(KEY_REQUEST)], options: Named
) -> NewKey:
    """Make a named key. The reply's `key` is shown only this once."""
    if len(named := {body.collection, options.collection} - {None}) > 1:
        raise InvalidRequestError("The body and the address name different ones.", "collection")
    fields = body.model_dump(exclude={"collection"})
    return await keys.create_key(context, collection=next(iter(named), None), **fields)


@router.get("/v1/keys")
async def list_keys(context: Admin, options: Named) -> KeyList:
    """The named keys, without their secrets. With `collection`, those that reach only it."""
    return await keys.list_keys(context, only_bound=options.collection is not None)


@router.delete("/v1/keys/{key_id}", status_code=204)
async def revoke_key(context: Admin, key_id: str) -> None:
    """Revoke a named key, at once and on every replica."""
    await keys.revoke_key(context, clean_id(key_id, "key_id"))


@router.get("/v1/whoami")
async def whoami(context: AnyRole) -> CurrentKey:
    """The role, name and limits of the caller's own key, whatever its role."""
    return keys.whoami(context)
