"""Pagination tokens. Each holds the last item's place in the order, and not a count of items.

So a caller who deletes each page before asking for the next skips nothing.
"""

import hashlib
from collections.abc import Sequence

from gaussianface.service.compatibility.rekognition.errors import NamedError


def next_token(listing: str, places: Sequence[str], size: int) -> dict[str, str]:
    """The reply's `NextToken`, if there are more places than a page of this size holds."""
    return {"NextToken": _token(listing, places[size - 1])} if len(places) > size else {}


def place_in(listing: str, token: str | None) -> str:
    """The place after which the page begins. Raises for a token from another listing."""
    if not token:
        return ""
    place = token.partition("-")[0]
    if not (place.isascii() and place.isalnum() and token == _token(listing, place)):
        detail = "Pass the token from the last page of this same listing."
        raise NamedError("InvalidPaginationTokenException", "invalid_request", detail, "NextToken")
    return place


def _token(listing: str, place: str) -> str:
    """The checksum only catches mistakes. A token grants nothing, so it needs no secret."""
    return f"{place}-{hashlib.sha256(f'{listing}/{place}'.encode()).hexdigest()[:16]}"
