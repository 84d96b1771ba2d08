"""One kind of resource, from a request's body and options to the reply's JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import scim2_models as scim
from scim2_models import Context

from gaussianface.directory.groups import Groups
from gaussianface.directory.parsing import json_object, patch_of, search_request, validated
from gaussianface.directory.users import Users

Json: TypeAlias = dict[str, Any]
KINDS: dict[str, type[Users] | type[Groups]] = {"Users": Users, "Groups": Groups}


class Reply(NamedTuple):
    status: int
    body: Json | None = None
    location: str | None = None


class Endpoint:
    """Each method blocks. It reads the whole request before it changes anything."""

    def __init__(self, resources: Users | Groups, options: Mapping[str, str]) -> None:
        self._resources: Any = resources
        self._model, self._options = resources.model, options

    def list(self) -> Reply:
        return self._page(self._asked())

    def search(self, content: bytes) -> Reply:
        return self._page(search_request(self._model, json_object(content)))

    def get(self, resource_id: str) -> Reply:
        return _reply(200, self._resources.get(resource_id, asked := self._asked()), asked)

    def create(self, content: bytes) -> Reply:
        given = validated(self._model, json_object(content), Context.RESOURCE_CREATION_REQUEST)
        return _reply(201, self._resources.create(given, asked := self._asked()), asked)

    def replace(self, resource_id: str, content: bytes) -> Reply:
        given = validated(self._model, json_object(content), Context.RESOURCE_REPLACEMENT_REQUEST)
        replaced = self._resources.replace(resource_id, given, asked := self._asked())
        return _reply(200, replaced, asked)

    def patch(self, resource_id: str, content: bytes) -> Reply:
        patch = patch_of(self._model, json_object(content))
        patched = self._resources.patch(resource_id, patch, asked := self._asked())
        return Reply(204) if patched is None else _reply(200, patched, asked)

    def delete(self, resource_id: str) -> Reply:
        self._resources.delete(resource_id)
        return Reply(204)

    def _asked(self) -> scim.SearchRequest[Any]:
        return search_request(self._model, self._options)

    def _page(self, asked: scim.SearchRequest[Any]) -> Reply:
        found, total = self._resources.search(asked)
        return listing([dumped(each, asked) for each in found], total, asked.start_index or 1)


def dumped(resource: scim.Resource[Any], asked: scim.SearchRequest[Any] | None = None) -> Json:
    return resource.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=asked)


def listing(resources: Sequence[Json], total: int, start_index: int = 1) -> Reply:
    """Written by hand, since the library leaves out an empty `Resources`, which Okta needs."""
    body = {
        "schemas": [scim.ListResponse.__schema__],
        "totalResults": total,
        "startIndex": start_index,
        "itemsPerPage": len(resources),
        "Resources": resources,
    }
    return Reply(200, body)


def _reply(status: int, resource: scim.Resource[Any], asked: scim.SearchRequest[Any]) -> Reply:
    return Reply(status, dumped(resource, asked), resource.meta.location if resource.meta else None)
