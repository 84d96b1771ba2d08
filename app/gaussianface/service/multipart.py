"""Read a multipart body into memory."""

from collections.abc import AsyncIterator
from typing import Any

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.imaging.decode import FILE_TOO_LARGE, MAX_FILE_BYTES

MAX_PARTS = 32


class _Parts:
    """Collects parts as they stream in. Starlette's own parser would spool photos to disk."""

    def __init__(self) -> None:
        self.by_name: dict[str, bytearray] = {}
        self.complete = False
        self._header, self._value, self._name = b"", b"", ""

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._name = parse_options_header(self._value)[1].get(b"name", b"").decode("latin-1")
        self._header = self._value = b""

    def on_headers_finished(self) -> None:
        if self._name in self.by_name or len(self.by_name) >= MAX_PARTS:
            raise InvalidRequestError("Send each of the route's fields once.", self._name)
        self.by_name[self._name] = bytearray()

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self.by_name[self._name] += data[start:end]
        if len(self.by_name[self._name]) > MAX_FILE_BYTES:
            raise TooLargeError(FILE_TOO_LARGE, self._name)

    def on_end(self) -> None:
        self.complete = True


async def read_multipart(chunks: AsyncIterator[bytes], boundary: bytes) -> dict[str, bytearray]:
    """Each part's content by its field's name. A name that comes twice is refused."""
    parts = _Parts()
    callbacks: Any = {name: getattr(parts, name) for name in dir(parts) if name.startswith("on_")}
    try:
        parser = MultipartParser(boundary, callbacks)
        async for chunk in chunks:
            parser.write(chunk)
    except FormParserError:
        parts.complete = False
    if not parts.complete:
        raise InvalidRequestError("The multipart body is malformed or cut off.")
    return parts.by_name
