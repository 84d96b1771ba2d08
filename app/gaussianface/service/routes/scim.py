"""SCIM 2.0, for a key with the role `directory`."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import scim2_models as scim
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from gaussianface.directory.endpoint import KINDS, Endpoint, Reply, dumped, listing
from gaussianface.directory.schema import CONFIG, RESOURCE_TYPES, SCHEMAS
from gaussianface.service import scim_errors
from gaussianface.service.actions import directory
from gaussianface.service.auth import DirectoryKey
from gaussianface.service.context import Context, open_context
from gaussianface.service.request_checks import MOST_TEXT_BYTES
from gaussianface.service.routes.json_body import read_body
from gaussianface.service.scim_errors import MEDIA_TYPE, PREFIX
from gaussianface.service.state import ServiceDependency

MOST_BYTES = {"Users": MOST_TEXT_BYTES, "Groups": 4 * 2**20}  # A group may list all its members.
DESCRIPTIONS: dict[str, Sequence[scim.Resource[Any]]] = {
    "ResourceTypes": RESOURCE_TYPES,
    "Schemas": SCHEMAS,
}
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]

router = APIRouter(prefix=PREFIX)


async def _context(request: Request, service: ServiceDependency, caller: DirectoryKey) -> Context:
    return await open_context(request, service, caller)


@router.api_route("/{path:path}", methods=METHODS)
async def answer(
    request: Request, context: Annotated[Context, Depends(_context)], path: str
) -> Response:
    """One route serves all paths, so that each unknown one gets SCIM's own error."""
    kind, _, resource_id = path.strip("/").partition("/")
    base = str(request.base_url).rstrip("/") + PREFIX
    try:
        if not resource_id.isprintable():
            raise scim.NotFoundException(detail="Nothing has this id.")
        if kind in KINDS:
            content = await read_body(request, MOST_BYTES[kind])
            call = _call(request.method, resource_id, content)
            reply = await directory.perform(context, kind, base, request.query_params, call)
        else:
            reply = _description(request.method, kind, resource_id)
    except scim.SCIMException as error:
        return scim_errors.response(error.to_error())
    headers = {"Location": reply.location} if reply.location else None
    if reply.body is None:
        return Response(status_code=reply.status)
    return JSONResponse(reply.body, reply.status, headers, MEDIA_TYPE)


def _call(method: str, resource_id: str, content: bytes) -> Callable[[Endpoint], Reply]:
    match method, resource_id:
        case "GET", "":
            return Endpoint.list
        case "POST", "":
            return lambda endpoint: endpoint.create(content)
        case "POST", ".search":
            return lambda endpoint: endpoint.search(content)
        case ("POST", _) | (_, ""):
            raise _not_allowed(method)
        case "GET", _:
            return lambda endpoint: endpoint.get(resource_id)
        case "PUT", _:
            return lambda endpoint: endpoint.replace(resource_id, content)
        case "PATCH", _:
            return lambda endpoint: endpoint.patch(resource_id, content)
    return lambda endpoint: endpoint.delete(resource_id)


def _description(method: str, kind: str, resource_id: str) -> Reply:
    if kind in ("Bulk", "Me", ".search"):
        raise scim.NotImplementedException(
            detail=f"/{kind} is not supported. Use /Users or /Groups."
        )
    if kind not in (*DESCRIPTIONS, "ServiceProviderConfig"):
        raise scim.NotFoundException(detail="SCIM has no such path. Use /Users or /Groups.")
    if method != "GET":
        raise _not_allowed(method)
    if kind not in DESCRIPTIONS:
        return Reply(200, dumped(CONFIG))
    found = [dumped(each) for each in DESCRIPTIONS[kind] if resource_id in ("", each.id)]
    if not found:
        raise scim.NotFoundException(detail="Nothing has this id.")
    return Reply(200, found[0]) if resource_id else listing(found, len(found))


def _not_allowed(method: str) -> scim.SCIMException:
    error = scim.Error(status=405, detail=f"This path does not take {method}.")
    return scim.SCIMException.from_error(error)
