"""The routes for API keys."""

from typing import Annotated

from fastapi import APIRouter, Depends

from gaussianface.results.keys import CurrentKey, KeyList, NewKey
from gaussianface.service.actions import admin
from gaussianface.service.context import Admin, AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import KeyRequest
from gaussianface.service.routes.json_body import JsonBody
from gaussianface.subjects.ids import clean_id

KEY_REQUEST = JsonBody(KeyRequest)

router = APIRouter(tags=["Keys"], responses=documented(401, 403, 404, 422, 500, 503))


@router.post("/v1/keys", status_code=201, **KEY_REQUEST.described())
async def create_key(context: Admin, body: Annotated[KeyRequest, Depends(KEY_REQUEST)]) -> NewKey:
    """Make a named key. The reply's `key` is shown only this once."""
    return await admin.create_key(context, **body.model_dump())


@router.get("/v1/keys")
async def list_keys(context: Admin) -> KeyList:
    """The named keys, without their secrets. Configured keys are not listed."""
    return await admin.list_keys(context)


@router.delete("/v1/keys/{key_id}", status_code=204)
async def revoke_key(context: Admin, key_id: str) -> None:
    """Revoke a named key, at once and on every replica."""
    await admin.revoke_key(context, clean_id(key_id, "key_id"))


@router.get("/v1/whoami")
async def whoami(context: AnyRole) -> CurrentKey:
    """The role, name and limits of the caller's own key, whatever its role."""
    caller = context.caller
    return CurrentKey(
        key_id=caller.name,
        name=caller.key_name,
        role=caller.role,
        max_fmr=caller.max_fmr,
        require_liveness=context.requires_liveness,
        time_zone=context.service.settings.time_zone,
    )
