"""Read a multipart body into memory."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.imaging.decode import FILE_TOO_LARGE, MAX_FILE_BYTES

MAX_PARTS = 32


class _Parts:
    """Collects parts as they stream in. Starlette's own parser would spool photos to disk."""

    def __init__(self, repeats: Mapping[str, int]) -> None:
        self.by_name: dict[str, list[bytearray]] = {}
        self._repeats = repeats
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
        parts, most = self.by_name.setdefault(self._name, []), self._repeats.get(self._name, 1)
        if len(parts) >= most > 1:
            raise InvalidRequestError(f"Send from 1 to {most} frames.", self._name)
        if len(parts) >= most or len(self.by_name) > MAX_PARTS:
            raise InvalidRequestError("Send each of the route's fields once.", self._name)
        parts.append(bytearray())

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        (part := self.by_name[self._name][-1]).extend(data[start:end])
        if len(part) > MAX_FILE_BYTES:
            raise TooLargeError(FILE_TOO_LARGE, self._name)

    def on_end(self) -> None:
        self.complete = True


async def read_multipart(
    chunks: AsyncIterator[bytes], boundary: bytes, repeats: Mapping[str, int]
) -> dict[str, list[bytearray]]:
    """The parts' contents by field name. A name may come once, or as often as `repeats` says."""
    parts = _Parts(repeats)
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
