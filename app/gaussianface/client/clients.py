"""The blocking client and the async one, which send the same calls. The methods are in `calls`."""

from asyncio import sleep as sleep_async
from asyncio import to_thread
from time import sleep
from typing import Generic, Self, TypeVar

import httpx

from gaussianface.client.calls import Calls
from gaussianface.client.endpoint import with_methods
from gaussianface.client.transport import (
    Call,
    Reply,
    RetryPolicy,
    ServiceError,
    network_errors_as_unreachable,
)

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Connection(Calls, Generic[Http]):
    """The settings that both clients take.

    `collection` is the one that calls work in unless they name another. A bound key needs none.

    `timeout` is in seconds, for each of connecting, sending and reading. A failed call is sent
    again up to `retries` times, unless the service asks to wait over `longest_wait` seconds.

    A call that counts or changes something (an enrolment, a deletion, a try at the door) is sent
    again only if the service cannot have begun it.
    """

    _kind: type[Http]

    def __init__(
        self,
        url: str = "http://localhost:8000",
        key: str | None = None,
        *,
        collection: str | None = None,
        timeout: float = 10,
        retries: int = 2,
        longest_wait: float = 5,
    ) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http: Http = self._kind(base_url=url, headers=headers, timeout=timeout)
        self._policy, self._collection = RetryPolicy(retries, longest_wait), collection


@with_methods
class Client(_Connection[httpx.Client]):
    _kind = httpx.Client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = call.request(self._collection), 0
        while True:
            try:
                with network_errors_as_unreachable():
                    return call.read(self._http.request(**request))
            except ServiceError as error:
                sleep(self._policy.pause(call, attempt, error))
                attempt += 1


@with_methods
class AsyncClient(_Connection[httpx.AsyncClient]):
    _kind = httpx.AsyncClient

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = await to_thread(call.request, self._collection), 0
        while True:
            try:
                with network_errors_as_unreachable():
                    return call.read(await self._http.request(**request))
            except ServiceError as error:
                await sleep_async(self._policy.pause(call, attempt, error))
                attempt += 1
