"""The blocking client and the async one, which have the same methods."""

from asyncio import sleep as sleep_async
from asyncio import to_thread
from time import sleep
from typing import Generic, Self, TypeVar, Unpack

import httpx

from gaussianface.client import calls
from gaussianface.client.options import (
    AuditFilters,
    AuditOptions,
    ChallengeOptions,
    Changes,
    CollectionSettings,
    DoorOptions,
    EnrolOptions,
    InCollection,
    KeyLimits,
    ListOptions,
    SameSubject,
    VerifyOptions,
    WebhookFilters,
)
from gaussianface.client.transport import (
    Call,
    Image,
    OneOrMore,
    Reply,
    RetryPolicy,
    ServiceError,
    network_errors_as_unreachable,
)
from gaussianface.results import Face, FaceChoice, Liveness, ModelCard, Verdict
from gaussianface.results.challenges import Challenge, FrameReply, NewChallenge
from gaussianface.results.collections import CollectionInfo, CollectionList, ErasureList
from gaussianface.results.keys import CurrentKey, KeyList, NewKey, Role
from gaussianface.results.rates import SiteRates
from gaussianface.results.subjects import (
    AuditPage,
    Enrolment,
    Identification,
    Subject,
    SubjectPage,
    SubjectRecord,
    SubjectVerdict,
)
from gaussianface.results.webhooks import NewWebhook, WebhookList, WebhookTest

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


class _Connection(Generic[Http]):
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

    def detect(self, image: Image) -> list[Face]:
        """Every face, largest first."""
        return self._send(calls.detect(image))

    def liveness(self, image: OneOrMore, *, faces: FaceChoice | None = None) -> Liveness:
        return self._send(calls.liveness(image, faces=faces))

    def enrol(self, subject_id: str, image: Image, **details: Unpack[EnrolOptions]) -> Enrolment:
        return self._send(calls.enrol(subject_id, image, **details))

    def verify_subject(
        self, subject_id: str, image: OneOrMore, **options: Unpack[DoorOptions]
    ) -> SubjectVerdict:
        return self._send(calls.verify_subject(subject_id, image, **options))

    def identify(self, image: OneOrMore, **options: Unpack[DoorOptions]) -> Identification:
        return self._send(calls.identify(image, **options))

    def create_challenge(self, **options: Unpack[ChallengeOptions]) -> NewChallenge:
        return self._send(calls.create_challenge(**options))

    def send_frame(
        self, challenge: NewChallenge, frame: Image, *, consent: bool | None = None
    ) -> FrameReply:
        """Send one frame with the challenge's token. After an error, send a newer frame."""
        return self._send(calls.send_frame(challenge, frame, consent=consent))

    def challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> Challenge:
        return self._send(calls.challenge(challenge_id, **options))

    def delete_challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> None:
        self._send(calls.delete_challenge(challenge_id, **options))

    def subject(self, subject_id: str, **options: Unpack[InCollection]) -> Subject:
        return self._send(calls.subject(subject_id, **options))

    def subjects(self, **options: Unpack[ListOptions]) -> SubjectPage:
        return self._send(calls.subjects(**options))

    def delete(
        self, subject_id: str, *, erase_trail: bool = False, **options: Unpack[SameSubject]
    ) -> None:
        self._send(calls.delete(subject_id, erase_trail=erase_trail, **options))

    def delete_face(
        self,
        subject_id: str,
        face_id: str,
        *,
        keep_subject: bool | None = None,
        **options: Unpack[SameSubject],
    ) -> None:
        self._send(calls.delete(subject_id, "faces", face_id, keep_subject=keep_subject, **options))

    def unlock(self, subject_id: str, **options: Unpack[SameSubject]) -> None:
        self._send(calls.delete(subject_id, "lock", **options))

    def update(self, subject_id: str, **changes: Unpack[Changes]) -> Subject:
        """Change the given fields. None clears a name or a date, or withdraws consent."""
        return self._send(calls.update(subject_id, {**changes}))

    def audit(self, **options: Unpack[AuditOptions]) -> AuditPage:
        return self._send(calls.audit(**options))

    def audit_csv(self, **filters: Unpack[AuditFilters]) -> bytes:
        """Every matching entry, as the bytes of a CSV file."""
        return self._send(calls.audit_csv(**filters))

    def create_key(self, name: str, role: Role, **limits: Unpack[KeyLimits]) -> NewKey:
        return self._send(calls.create_key(name=name, role=role, **limits))

    def rates(self, *, fmr: float | None = None, collection: str | None = None) -> SiteRates:
        return self._send(calls.rates(fmr=fmr, collection=collection))

    def keys(self, **options: Unpack[InCollection]) -> KeyList:
        return self._send(calls.keys(**options))

    def revoke_key(self, key_id: str) -> None:
        self._send(calls.revoke_key(key_id))

    def record(self, subject_id: str, **options: Unpack[InCollection]) -> SubjectRecord:
        """All that is held about a person."""
        return self._send(calls.record(subject_id, **options))

    def erase_trail(self, subject_id: str, **options: Unpack[InCollection]) -> None:
        """Take the id out of the entries of deleted people. It never deletes a subject."""
        self._send(calls.delete(subject_id, "trail", **options))

    def erasures(self, subject_id: str, **options: Unpack[InCollection]) -> ErasureList:
        return self._send(calls.erasures(subject_id=subject_id, **options))

    def ledger(self) -> bytes:
        """The bytes of a file for `gaussianface import --ledger`."""
        return self._send(calls.LEDGER)

    def create_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> CollectionInfo:
        return self._send(calls.create_collection(collection_id=collection_id, **settings))

    def collections(self) -> CollectionList:
        return self._send(calls.COLLECTIONS)

    def collection(self, collection_id: str) -> CollectionInfo:
        return self._send(calls.collection(collection_id))

    def update_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> CollectionInfo:
        return self._send(calls.update_collection(collection_id, **settings))

    def delete_collection(self, collection_id: str) -> None:
        self._send(calls.delete_collection(collection_id))

    def create_webhook(self, url: str, **filters: Unpack[WebhookFilters]) -> NewWebhook:
        return self._send(calls.create_webhook(url=url, **filters))

    def webhooks(self) -> WebhookList:
        return self._send(calls.WEBHOOKS)

    def test_webhook(self, webhook_id: str) -> WebhookTest:
        """A silent receiver takes 15 seconds to fail, which is longer than the default timeout."""
        return self._send(calls.test_webhook(webhook_id))

    def delete_webhook(self, webhook_id: str) -> None:
        self._send(calls.delete_webhook(webhook_id))

    def whoami(self) -> CurrentKey:
        return self._send(calls.WHOAMI)

    def model(self) -> ModelCard:
        return self._send(calls.MODEL)

    def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = call.request(self._collection), 0
        while True:
            try:
                with network_errors_as_unreachable():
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

    async def detect(self, image: Image) -> list[Face]:
        """Every face, largest first."""
        return await self._send(calls.detect(image))

    async def liveness(self, image: OneOrMore, *, faces: FaceChoice | None = None) -> Liveness:
        return await self._send(calls.liveness(image, faces=faces))

    async def enrol(
        self, subject_id: str, image: Image, **details: Unpack[EnrolOptions]
    ) -> Enrolment:
        return await self._send(calls.enrol(subject_id, image, **details))

    async def verify_subject(
        self, subject_id: str, image: OneOrMore, **options: Unpack[DoorOptions]
    ) -> SubjectVerdict:
        return await self._send(calls.verify_subject(subject_id, image, **options))

    async def identify(self, image: OneOrMore, **options: Unpack[DoorOptions]) -> Identification:
        return await self._send(calls.identify(image, **options))

    async def create_challenge(self, **options: Unpack[ChallengeOptions]) -> NewChallenge:
        return await self._send(calls.create_challenge(**options))

    async def send_frame(
        self, challenge: NewChallenge, frame: Image, *, consent: bool | None = None
    ) -> FrameReply:
        return await self._send(calls.send_frame(challenge, frame, consent=consent))

    async def challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> Challenge:
        return await self._send(calls.challenge(challenge_id, **options))

    async def delete_challenge(self, challenge_id: str, **options: Unpack[InCollection]) -> None:
        await self._send(calls.delete_challenge(challenge_id, **options))

    async def subject(self, subject_id: str, **options: Unpack[InCollection]) -> Subject:
        return await self._send(calls.subject(subject_id, **options))

    async def subjects(self, **options: Unpack[ListOptions]) -> SubjectPage:
        return await self._send(calls.subjects(**options))

    async def delete(
        self, subject_id: str, *, erase_trail: bool = False, **options: Unpack[SameSubject]
    ) -> None:
        await self._send(calls.delete(subject_id, erase_trail=erase_trail, **options))

    async def delete_face(
        self,
        subject_id: str,
        face_id: str,
        *,
        keep_subject: bool | None = None,
        **options: Unpack[SameSubject],
    ) -> None:
        await self._send(
            calls.delete(subject_id, "faces", face_id, keep_subject=keep_subject, **options)
        )

    async def unlock(self, subject_id: str, **options: Unpack[SameSubject]) -> None:
        await self._send(calls.delete(subject_id, "lock", **options))

    async def update(self, subject_id: str, **changes: Unpack[Changes]) -> Subject:
        """Change the given fields. None clears a name or a date, or withdraws consent."""
        return await self._send(calls.update(subject_id, {**changes}))

    async def audit(self, **options: Unpack[AuditOptions]) -> AuditPage:
        return await self._send(calls.audit(**options))

    async def audit_csv(self, **filters: Unpack[AuditFilters]) -> bytes:
        """Every matching entry, as the bytes of a CSV file."""
        return await self._send(calls.audit_csv(**filters))

    async def create_key(self, name: str, role: Role, **limits: Unpack[KeyLimits]) -> NewKey:
        return await self._send(calls.create_key(name=name, role=role, **limits))

    async def rates(self, *, fmr: float | None = None, collection: str | None = None) -> SiteRates:
        return await self._send(calls.rates(fmr=fmr, collection=collection))

    async def keys(self, **options: Unpack[InCollection]) -> KeyList:
        return await self._send(calls.keys(**options))

    async def revoke_key(self, key_id: str) -> None:
        await self._send(calls.revoke_key(key_id))

    async def record(self, subject_id: str, **options: Unpack[InCollection]) -> SubjectRecord:
        """All that is held about a person."""
        return await self._send(calls.record(subject_id, **options))

    async def erase_trail(self, subject_id: str, **options: Unpack[InCollection]) -> None:
        """Take the id out of the entries of deleted people. It never deletes a subject."""
        await self._send(calls.delete(subject_id, "trail", **options))

    async def erasures(self, subject_id: str, **options: Unpack[InCollection]) -> ErasureList:
        return await self._send(calls.erasures(subject_id=subject_id, **options))

    async def ledger(self) -> bytes:
        """The bytes of a file for `gaussianface import --ledger`."""
        return await self._send(calls.LEDGER)

    async def create_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> CollectionInfo:
        return await self._send(calls.create_collection(collection_id=collection_id, **settings))

    async def collections(self) -> CollectionList:
        return await self._send(calls.COLLECTIONS)

    async def collection(self, collection_id: str) -> CollectionInfo:
        return await self._send(calls.collection(collection_id))

    async def update_collection(
        self, collection_id: str, **settings: Unpack[CollectionSettings]
    ) -> CollectionInfo:
        return await self._send(calls.update_collection(collection_id, **settings))

    async def delete_collection(self, collection_id: str) -> None:
        await self._send(calls.delete_collection(collection_id))

    async def create_webhook(self, url: str, **filters: Unpack[WebhookFilters]) -> NewWebhook:
        return await self._send(calls.create_webhook(url=url, **filters))

    async def webhooks(self) -> WebhookList:
        return await self._send(calls.WEBHOOKS)

    async def test_webhook(self, webhook_id: str) -> WebhookTest:
        """A silent receiver takes 15 seconds to fail, which is longer than the default timeout."""
        return await self._send(calls.test_webhook(webhook_id))

    async def delete_webhook(self, webhook_id: str) -> None:
        await self._send(calls.delete_webhook(webhook_id))

    async def whoami(self) -> CurrentKey:
        return await self._send(calls.WHOAMI)

    async def model(self) -> ModelCard:
        return await self._send(calls.MODEL)

    async def _send(self, call: Call[Reply]) -> Reply:
        request, attempt = await to_thread(call.request, self._collection), 0
        while True:
            try:
                with network_errors_as_unreachable():
                    return call.read(await self._http.request(**request))
            except ServiceError as error:
                await sleep_async(self._policy.pause(call, attempt, error))
                attempt += 1
