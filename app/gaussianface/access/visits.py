"""Which visit a try belongs to. Like the request's id, it follows the work to the trail."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Visit(NamedTuple):
    began: float
    """When the challenge was made, or the photos had arrived."""
    id: str | None = None
    """The challenge's."""


current_visit: ContextVar[Visit | None] = ContextVar("visit", default=None)


@contextmanager
def during(visit: Visit) -> Iterator[None]:
    token = current_visit.set(visit)
    try:
        yield
    finally:
        current_visit.reset(token)
