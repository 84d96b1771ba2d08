"""Read SCIM's requests, in the forms that Entra ID and Okta send as well as the standard's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import scim2_models as scim
from pydantic import ValidationError
from pydantic_core import from_json
from scim2_models import Context, PatchOp, Path, SearchRequest

from gaussianface.directory.schema import POLICY, Access, Group, User

MOST_OPERATIONS, LONGEST_PATH = 5000, 1000  # A filter counts as a path.
NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")  # PostgreSQL cannot store it.
QUERY_OPTIONS = ("filter", "startindex", "count", "attributes", "excludedattributes")
# With these, a path is a standard attribute that the service drops, and not a misspelt one.
STANDARD: dict[Any, Any] = {User: (scim.User, scim.EnterpriseUser), Group: (scim.Group,)}
# Building these classes is slow, and pydantic forgets one that nothing refers to.
PATCHES: dict[Any, type[PatchOp[Any]]] = {User: PatchOp[User], Group: PatchOp[Group]}
SEARCHES: dict[Any, type[SearchRequest[Any]]] = {
    User: SearchRequest[User],
    Group: SearchRequest[Group],
}

Model = TypeVar("Model", bound=scim.BaseModel)


def json_object(content: bytes) -> dict[str, Any]:
    try:
        body = from_json(content.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise scim.InvalidSyntaxException(detail=f"The body is not JSON: {error}.") from None
    if not isinstance(body, dict):
        raise scim.InvalidSyntaxException(detail="The body must be a JSON object.")
    if b"\\u0000" in content and NUL.search(content):
        raise scim.InvalidValueException(detail="No text may hold the character U+0000.")
    return body


def validated(model: type[Model], body: Mapping[str, Any], context: Context) -> Model:
    try:
        with POLICY:
            return model.model_validate(body, scim_ctx=context)
    except ValidationError as error:
        raise scim.SCIMException.from_error(scim.Error.from_validation_errors(error)[0]) from None


def search_request(model: Any, options: Mapping[str, Any]) -> SearchRequest[Any]:
    """From an address's options, or the body of a search. Options that are not supported go."""
    known = {name.lower(): v for name, v in options.items() if name.lower() in QUERY_OPTIONS}
    for name in ("filter", "attributes", "excludedattributes"):
        if len(str(known.get(name))) > LONGEST_PATH:
            kind = scim.InvalidFilterException if name == "filter" else scim.InvalidPathException
            raise kind(detail=f"{name} has at most {LONGEST_PATH} characters.")
    return validated(SEARCHES[model], known, Context.SEARCH_REQUEST)


def patch_of(model: Any, body: dict[str, Any]) -> PatchOp[Any]:
    """The operations, each with a path, so that none is dropped for the way it is written."""
    given = _lower(body)
    if not isinstance(operations := given.get("operations"), list) or not all(
        isinstance(each, dict) for each in operations
    ):
        raise scim.InvalidSyntaxException(detail="A PATCH needs Operations, a list of objects.")
    if len(operations) > MOST_OPERATIONS:
        raise scim.PayloadTooLargeException(detail=f"Send at most {MOST_OPERATIONS} operations.")
    given["operations"] = [each for one in operations for each in _expanded(model, _lower(one))]
    return validated(PATCHES[model], given, Context.RESOURCE_PATCH_REQUEST)


def _expanded(model: Any, operation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    removes = str(operation.get("op")).lower() == "remove"
    path, value = operation.get("path"), operation.get("value")
    if not path and not removes and isinstance(value, dict) and value:
        for name, each in value.items():
            if name.lower() in ("id", "meta", "schemas", "groups") or each is None:
                # Okta repeats the id. The library lets that pass only without a path.
                yield operation | {"path": None, "value": {_full_path(model, name): each}}
            else:
                yield operation | {"path": _full_path(model, name), "value": each}
    elif not isinstance(path, str) or not path:
        yield operation
    elif removes and not _lists_objects(model, path := _full_path(model, path)):
        yield {"op": "remove", "path": path}  # Any value only repeats what goes.
    else:
        yield operation | {"path": _full_path(model, path)}


def _full_path(model: Any, path: str) -> str:
    """Raises for an attribute that no schema has, since "actve" must not pass for done."""
    if len(path) > LONGEST_PATH:
        raise scim.InvalidPathException(detail=f"A path has at most {LONGEST_PATH} characters.")
    if model is User and re.match(r"badges\b", path, re.I):
        path = f"{Access.__schema__}:{path}"
    parsed, own = Path[model](path), [model.__schema__, *model.get_extension_models()]
    is_foreign = path.lower().startswith("urn:") and not path.lower().startswith(
        tuple(map(str.lower, own))
    )
    if is_foreign or parsed.model or any(map(parsed.resolve, [model, *STANDARD[model]])):
        return path
    raise scim.InvalidPathException(detail=f"No schema has the attribute {path!r}.")


def _lists_objects(model: Any, path: str) -> bool:
    """Whether the path is a whole list, from which a value can pick what to remove."""
    parsed = Path[model](path)
    binding = parsed.resolve()
    whole = binding is not None and not binding.sub_field_name and not parsed.value_filter
    return whole and binding is not None and binding.field_name in ("members", "emails")


def _lower(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in fields.items()}
