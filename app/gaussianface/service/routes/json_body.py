"""Small JSON bodies. FastAPI's own would be read whole, at any size, before the key is checked."""

from typing import Any, Generic, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.service.problems import documented

MOST_BYTES = 2**16

Body = TypeVar("Body", bound=BaseModel)


class JsonBody(Generic[Body]):
    """A dependency that gives the body as `model`. List it after the one that checks the key."""

    def __init__(self, model: type[Body]) -> None:
        self._model = model

    async def __call__(self, request: Request) -> Body:
        content = bytearray()
        try:
            async for chunk in request.stream():
                content += chunk
                if len(content) > MOST_BYTES:
                    raise TooLargeError(f"This route takes at most {MOST_BYTES} bytes of JSON.")
            return self._model.model_validate_json(content.decode("utf-8-sig"))
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0]) if first["loc"] else None
            raise InvalidRequestError(f"{first['msg']}.", field) from None
        except (ClientDisconnect, UnicodeError):
            raise InvalidRequestError("The body is cut off, or is not UTF-8.") from None

    def described(self) -> dict[str, Any]:
        """The route's arguments that describe this body in OpenAPI."""
        content = {"application/json": {"schema": self._model.model_json_schema()}}
        return {
            "openapi_extra": {"requestBody": {"required": True, "content": content}},
            "responses": documented(413),
        }
