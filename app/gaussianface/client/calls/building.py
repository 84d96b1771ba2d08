"""The parts that several calls are built from."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from gaussianface.client.transport import Call, Reply
from gaussianface.ids import clean_id

IN_THE_ADDRESS = ("collection", "if_uid", "if_created_at")  # Even where the rest is in the body.


def segment(value: str, field: str = "subject_id") -> str:
    """An id in a URL's path. An id such as '..' is refused, since it would name another route."""
    return quote(clean_id(value, field), safe="")


def reading(parse: Callable[[bytes], Reply], path: str, **options: object) -> Call[Reply]:
    return Call(parse, "GET", path, options=options)


def deletion(path: str, **options: object) -> Call[None]:
    return Call(lambda _: None, "DELETE", path, options=options, repeatable=False)


def change(
    parse: Callable[[bytes], Reply], method: str, path: str, fields: Mapping[str, Any]
) -> Call[Reply]:
    """A call that sends its fields as JSON, apart from those that go in the query string."""
    body = dict(fields)
    options = {name: body.pop(name) for name in IN_THE_ADDRESS if name in body}
    return Call(parse, method, path, options=options, body=body, repeatable=False)
