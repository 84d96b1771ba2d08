"""One call over HTTP: its request, its reply, and whether to send it again."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import httpx

from gaussianface.errors import GaussianFaceError
from gaussianface.retry_after import seconds_to_wait

Image: TypeAlias = bytes | str | os.PathLike[str]
OneOrMore: TypeAlias = Image | Sequence[Image]
"""One photo, or a list of up to five frames of one try."""
Reply = TypeVar("Reply")

FIRST_PAUSE = 0.2
IN_NO_COLLECTION = tuple(
    f"/v1/{name}"
    for name in ("verify", "liveness", "detect", "model", "whoami", "collections", "ledger")
)
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class ServiceError(GaussianFaceError):
    """A failed call, on which a door must deny.

    `code` is the service's own, or `unreachable`, or `bad_reply` if something else answered.
    """

    def __init__(self, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(detail, field)
        self.code = code
        self.status: int | None = None
        self.min_fmr: float | None = None


@dataclass(frozen=True)
class Call(Generic[Reply]):
    parse: Callable[[bytes], Reply]
    method: str
    path: str
    images: Mapping[str, OneOrMore] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    body: dict[str, Any] | None = None
    """Sent as JSON."""
    accept: str = "application/json"
    repeatable: bool = True
    """Whether sending the call twice has the same effect as sending it once."""
    token: str | None = field(default=None, repr=False)
    """A challenge's, to send in place of the key. Such a call is never sent again."""

    def request(self, collection: str | None = None) -> dict[str, Any]:
        """The arguments for httpx. `collection` is the client's. Image files are read now."""
        files = [
            (name, image if isinstance(image, bytes) else Path(image).read_bytes())
            for name, given in self.images.items()
            for image in ([given] if isinstance(given, bytes | str | os.PathLike) else given)
        ]
        if self.images and not files:
            raise ServiceError("invalid_request", "Send one frame or more.", "image")
        options = {name: value for name, value in self.options.items() if value is not None}
        if collection is not None and not self.token and not self.path.startswith(IN_NO_COLLECTION):
            options.setdefault("collection", collection)
        headers = {"Accept": self.accept}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        return {
            "method": self.method,
            "url": self.path,
            "headers": headers,
            "params": _with_iso_dates(options),
            "files": files or None,
            "json": self.body and _with_iso_dates(self.body),
        }

    def read(self, response: httpx.Response) -> Reply:
        """Parse a success, or raise the `ServiceError` that the reply describes."""
        try:
            if response.is_success:
                return self.parse(response.content)
            problem = response.json()
            error = ServiceError(problem["code"], problem["detail"], problem.get("field"))
            error.min_fmr = problem.get("min_fmr")
        except (ValueError, KeyError, TypeError):
            error = ServiceError(
                "bad_reply", f"HTTP {response.status_code}, and not the service's reply."
            )
        error.status = response.status_code
        error.retry_after = seconds_to_wait(response.headers, datetime.now(UTC))
        raise error


@dataclass(frozen=True)
class RetryPolicy:
    retries: int
    longest_wait: float

    def pause(self, call: Call[Any], attempt: int, error: ServiceError) -> float:
        """Seconds to wait before a retry. Raises the error if the call must not be retried."""
        not_begun = error.code == "busy" or isinstance(error.__cause__, NEVER_SENT)
        temporary = error.code == "unreachable" or error.status in (502, 503, 504)
        pause: float = error.retry_after or FIRST_PAUSE * 2**attempt
        worth_it = attempt < self.retries and pause <= self.longest_wait and not call.token
        if not (worth_it and (not_begun or (temporary and call.repeatable))):
            raise error
        return pause


@contextmanager
def network_errors_as_unreachable() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        raise ServiceError("unreachable", f"No reply from the service: {error!r}") from error


def _with_iso_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_iso_dates(each) for name, each in value.items()}
    return value.isoformat() if isinstance(value, date) else value
