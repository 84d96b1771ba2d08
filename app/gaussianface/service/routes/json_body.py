"""Small JSON bodies. FastAPI's own would be read whole, at any size, before the key is checked."""

from typing import Any, Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.service.problems import documented
from gaussianface.service.request_checks import MOST_TEXT_BYTES

Body = TypeVar("Body", bound=BaseModel)


class JsonBody(Generic[Body]):
    """A dependency that gives the body as `model`. List it after the one that checks the key."""

    def __init__(self, model: type[Body], most_bytes: int = MOST_TEXT_BYTES) -> None:
        self._model, self._most_bytes = model, most_bytes

    async def __call__(self, request: Request) -> Body:
        content = await read_body(request, self._most_bytes)
        try:
            return self._model.model_validate_json(content.decode("utf-8-sig"))
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0]) if first["loc"] else None
            raise InvalidRequestError(f"{first['msg']}.", field) from None
        except UnicodeError:
            raise InvalidRequestError("The body is not UTF-8.") from None

    def described(self, *statuses: int) -> dict[str, Any]:
        """The route's arguments that describe this body in OpenAPI."""
        schema = self._model.model_json_schema()
        content = {"application/json": {"schema": _inlined(schema, schema.pop("$defs", {}))}}
        return {
            "openapi_extra": {"requestBody": {"required": True, "content": content}},
            "responses": documented(413, *statuses),
        }


async def read_body(request: Request, most_bytes: int) -> bytes:
    content = bytearray()
    try:
        async for chunk in request.stream():
            content += chunk
            if len(content) > most_bytes:
                raise TooLargeError(f"This route takes at most {most_bytes} bytes of JSON.")
    except ClientDisconnect:
        raise InvalidRequestError("The body is cut off.") from None
    return bytes(content)


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """The schema without references, which would be looked up from the whole document's root."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {name: _inlined(each, definitions) for name, each in schema.items()}
