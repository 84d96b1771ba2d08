"""Refuse, for every route at once, addresses that are too long or that routing would misread."""

from collections import Counter

from starlette.datastructures import QueryParams
from starlette.types import Scope

from gaussianface.errors import GaussianFaceError, InvalidRequestError, TooLargeError

MOST_TEXT_BYTES = 2**16
"""The most that an address may hold, and a body beside its images."""
REPEATABLE = ("decision",)
NO_SLASH = "An id cannot hold a slash or a line break. Use a dash instead."


def fault_in_address(scope: Scope) -> GaussianFaceError | None:
    """The error for a request's path or query string, or None if they are sound."""
    path = (scope.get("raw_path") or b"").lower()
    if len(path) + len(scope["query_string"]) > MOST_TEXT_BYTES:
        return TooLargeError(f"An address has at most {MOST_TEXT_BYTES} bytes.")
    # Routing decodes %2F and overlooks a last %0A, so such an id would reach another subject.
    if b"/v1/subjects/" in path and (b"%2f" in path or b"%0a" in path):
        return InvalidRequestError(NO_SLASH, "subject_id")
    if b"/v1/collections/" in path and (b"%2f" in path or b"%0a" in path):
        return InvalidRequestError("A collection's id has no slash or line break.", "collection")
    # Of `fmr=1e-4&fmr=0.5`, FastAPI would silently use the last.
    names = Counter(name for name, _ in QueryParams(scope["query_string"]).multi_items())
    for name, count in names.items():
        if count > 1 and name not in REPEATABLE:
            return InvalidRequestError("Give this option only once.", name)
    return None
