"""What a person does at /me. Each step reaches only a subject who is that person."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from gaussianface.access.accounts import OwnSubject, is_ambiguous
from gaussianface.access.sessions import digest_of
from gaussianface.errors import ConflictError, NotFoundError
from gaussianface.people import self_service
from gaussianface.results.sessions import OwnRecord, OwnRecords
from gaussianface.service.actions.sessions import of_account
from gaussianface.service.context import Context
from gaussianface.service.keys import Caller
from gaussianface.service.state import Service
from gaussianface.storage.scope import Expected

AMBIGUOUS = (
    "More than one person here has your account's identifier, so no record can be shown. "
    "Ask an admin to correct their external ids."
)


class Person(NamedTuple):
    """Somebody who has signed in."""

    service: Service
    session: str
    """Its digest."""
    name: str
    subjects: list[OwnSubject]
    disconnected: Callable[[], Awaitable[bool]]

    async def open(self, uid: str) -> tuple[Context, str]:
        """A context that is confined to one of their subjects, and that subject's id."""
        if not (own := next((each for each in self.subjects if each.uid == uid), None)):
            raise NotFoundError("You have no such record.", "uid")
        caller = Caller.of_self(own.collection_id, own.collection)
        collection = await self.service.open_collection(caller, None)
        context = Context(self.service, caller, collection, self.disconnected)
        return context.expecting(Expected(uid)), own.id


async def person_of(
    service: Service, token: str, disconnected: Callable[[], Awaitable[bool]]
) -> Person:
    account = (await of_account(service, token)).account
    assert account
    subjects = await service.in_database(service.sessions.subjects, account)
    if is_ambiguous(subjects):
        raise ConflictError(AMBIGUOUS)
    return Person(service, digest_of(token), account.name, subjects, disconnected)


async def records(person: Person) -> OwnRecords:
    service, found = person.service, []
    for own in person.subjects:
        context, subject_id = await person.open(own.uid)
        record = await service.in_admin_thread(context.collection.admin.record, subject_id)
        (collection,) = await service.in_admin_thread(service.collections.describe, own.collection)
        found.append(OwnRecord(record=record, **dict(collection)))
    return OwnRecords(name=person.name, time_zone=service.settings.time_zone, records=found)


async def withdraw(person: Person, uid: str) -> None:
    context, subject_id = await person.open(uid)
    database = context.collection.database
    await person.service.in_admin_thread(self_service.withdraw, database, subject_id)
