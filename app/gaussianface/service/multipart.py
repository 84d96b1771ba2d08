"""Read a multipart body into memory."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from gaussianface.errors import InvalidRequestError, TooLargeError
from gaussianface.imaging.decode import FILE_TOO_LARGE, MAX_FILE_BYTES
from gaussianface.service.request_checks import MOST_TEXT_BYTES

MAX_PARTS = 32
TOO_MUCH_TEXT = f"Beside its images, a body may hold at most {MOST_TEXT_BYTES} bytes."


class _Parts:
    """Collects parts as they stream in. Starlette's own parser would spool photos to disk."""

    def __init__(self, files: Mapping[str, int], with_text: bool) -> None:
        self.by_name: dict[str, list[bytearray]] = {}
        self._files, self._with_text, self._text_bytes = files, with_text, 0
        self.complete = False
        self._header, self._value, self._name = b"", b"", ""

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._count_text(end - start, None)
        self._header += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._count_text(end - start, None)
        self._value += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._name = parse_options_header(self._value)[1].get(b"name", b"").decode("latin-1")
        self._header = self._value = b""

    def on_headers_finished(self) -> None:
        parts, most = self.by_name.setdefault(self._name, []), self._files.get(self._name, 1)
        if len(parts) >= most > 1:
            raise InvalidRequestError(f"Send from 1 to {most} frames.", self._name)
        if len(parts) >= most or len(self.by_name) > MAX_PARTS:
            raise InvalidRequestError("Send each of the route's fields once.", self._name)
        parts.append(bytearray())

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._with_text and self._name not in self._files:
            self._count_text(end - start, self._name)
        (part := self.by_name[self._name][-1]).extend(data[start:end])
        if len(part) > MAX_FILE_BYTES:
            raise TooLargeError(FILE_TOO_LARGE, self._name)

    def on_end(self) -> None:
        self.complete = True

    def _count_text(self, size: int, field: str | None) -> None:
        self._text_bytes += size
        if self._text_bytes > MOST_TEXT_BYTES:
            raise TooLargeError(TOO_MUCH_TEXT, field)


async def read_multipart(
    chunks: AsyncIterator[bytes],
    boundary: bytes,
    files: Mapping[str, int],
    *,
    with_text: bool = False,
) -> dict[str, list[bytearray]]:
    """The parts' contents by field name. A name may come once, or as often as `files` says.

    Pass `with_text` to read the other parts as text, which has a much lower limit than a file.
    """
    parts = _Parts(files, with_text)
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
