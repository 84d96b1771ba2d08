"""The two clients. They differ only in how they wait."""

from asyncio import sleep as sleep_async
from asyncio import to_thread
from time import sleep
from typing import Generic, Self, TypedDict, TypeVar, Unpack

import httpx

from gaussianface.client import calls
from gaussianface.client.transport import Call, Image, Policy, Reply, ServiceError, reaching
from gaussianface.results import FaceChoice, ModelCard, Verdict
from gaussianface.results.subjects import (
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectVerdict,
)

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class DoorOptions(TypedDict, total=False):
    fmr: float
    faces: FaceChoice


class VerifyOptions(DoorOptions, total=False):
    method: str
    explain: bool


class ListOptions(TypedDict, total=False):
    limit: int
    cursor: int | None
    needs_reenrolment: bool


class _Connection(Generic[Http]):
    """`timeout` limits each step of one attempt. A longer Retry-After than `longest_wait` raises.

    A call that counts or changes something (an enrolment, a deletion, a try at the door) is sent
    again only if the service cannot have begun it.
    """

    _kind: type[Http]

    def __init__(
        self,
        url: str = "http://localhost:8000",
        key: str | None = None,
        *,
        timeout: float = 10,
        retries: int = 2,
        longest_wait: float = 5,
    ) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http: Http = self._kind(base_url=url, headers=headers, timeout=timeout)
        self._policy = Policy(retries, longest_wait)


class Client(_Connection[httpx.Client]):
    _kind = httpx.Client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def verify(self, a: Image, b: Image, **options: Unpack[VerifyOptions]) -> Verdict:
        return self._send(calls.verify(a, b, **options))

    def enrol(self, subject_id: str, image: Image) -> Enrolment:
        return self._send(calls.enrol(subject_id, image))

    def verify_subject(
        self, subject_id: str, image: Image, **options: Unpack[DoorOptions]
    ) -> SubjectVerdict:
        return self._send(calls.verify_subject(subject_id, image, **options))

    def identify(self, image: Image, **options: Unpack[DoorOptions]) -> Identification:
        return self._send(calls.identify(image, **options))

    def subject(self, subject_id: str) -> Subject:
        return self._send(calls.subject(subject_id))

    def subjects(self, **options: Unpack[ListOptions]) -> SubjectPage:
        return self._send(calls.subjects(**options))

    def delete(self, subject_id: str, *, erase_trail: bool = False) -> None:
        self._send(calls.delete(subject_id, erase_trail=erase_trail))

    def delete_face(self, subject_id: str, face_id: str) -> None:
        self._send(calls.delete(subject_id, "faces", face_id))

    def unlock(self, subject_id: str) -> None:
        self._send(calls.delete(subject_id, "lock"))

    def model(self) -> ModelCard:
        return self._send(calls.MODEL)

    def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = call.request(), 0
        while True:
            try:
                with reaching():
                    return call.read(self._http.request(**request))
            except ServiceError as error:
                sleep(self._policy.pause(call, attempt, error))
                attempt += 1


class AsyncClient(_Connection[httpx.AsyncClient]):
    _kind = httpx.AsyncClient

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def verify(self, a: Image, b: Image, **options: Unpack[VerifyOptions]) -> Verdict:
        return await self._send(calls.verify(a, b, **options))

    async def enrol(self, subject_id: str, image: Image) -> Enrolment:
        return await self._send(calls.enrol(subject_id, image))

    async def verify_subject(
        self, subject_id: str, image: Image, **options: Unpack[DoorOptions]
    ) -> SubjectVerdict:
        return await self._send(calls.verify_subject(subject_id, image, **options))

    async def identify(self, image: Image, **options: Unpack[DoorOptions]) -> Identification:
        return await self._send(calls.identify(image, **options))

    async def subject(self, subject_id: str) -> Subject:
        return await self._send(calls.subject(subject_id))

    async def subjects(self, **options: Unpack[ListOptions]) -> SubjectPage:
        return await self._send(calls.subjects(**options))

    async def delete(self, subject_id: str, *, erase_trail: bool = False) -> None:
        await self._send(calls.delete(subject_id, erase_trail=erase_trail))

    async def delete_face(self, subject_id: str, face_id: str) -> None:
        await self._send(calls.delete(subject_id, "faces", face_id))

    async def unlock(self, subject_id: str) -> None:
        await self._send(calls.delete(subject_id, "lock"))

    async def model(self) -> ModelCard:
        return await self._send(calls.MODEL)

    async def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = await to_thread(call.request), 0
        while True:
            try:
                with reaching():
                    return call.read(await self._http.request(**request))
            except ServiceError as error:
                await sleep_async(self._policy.pause(call, attempt, error))
                attempt += 1
