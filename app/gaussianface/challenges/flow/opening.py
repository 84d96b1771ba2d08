"""Open a challenge with its token, read its instructions, or stop it."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from gaussianface.access.accounts import SELF
from gaussianface.challenges.flow.stored import StoredRequest
from gaussianface.challenges.rows import ChallengeRow
from gaussianface.results.challenges import Instructions, StopReason
from gaussianface.service.auth import UnauthorizedError
from gaussianface.service.context import Context
from gaussianface.service.state import Service

BAD_TOKEN = "Send the challenge's own token as 'Authorization: Bearer TOKEN', before it expires."


class Opened(NamedTuple):
    """A challenge that a token has opened."""

    context: Context
    """That of the key which made the challenge."""
    row: ChallengeRow
    token: str


async def open_with_token(
    service: Service, challenge_id: str, token: str, disconnected: Callable[[], Awaitable[bool]]
) -> Opened:
    """A token works only for as long as the key that made its challenge does.

    A person's own works only while they are signed in, and the record is still theirs.
    """
    found = await service.in_database(service.all_challenges.find, challenge_id, token)
    if found is None or (caller := await service.caller_named(found[0].key, found[1])) is None:
        raise UnauthorizedError(BAD_TOKEN)
    row, collection_id = found
    if row.key == SELF:
        session = StoredRequest.of(row).session or ""
        if not await service.in_database(service.sessions.belongs_to, session, row.uid):
            raise UnauthorizedError(BAD_TOKEN)
    collection = await service.open_collection(caller, collection_id)
    context = Context(service, caller, collection, disconnected, in_challenge=True)
    return Opened(context, row, token)


async def instructions(opened: Opened) -> Instructions:
    """Whoever holds the link reads this. Of a live person's verdict it says nothing."""
    context, row, _ = opened
    row, collection, name = await context.service.in_database(context.challenges.shown, row.id)
    request, outcome = StoredRequest.of(row), row.stored_outcome()
    enrols = row.purpose == "enrol"
    return Instructions(
        state=row.shown_state,
        purpose=row.purpose,
        kind=row.kind,
        completed=outcome.passed if enrols else outcome.live,
        reason=outcome.reason if enrols or not outcome.live else None,
        enrols=(request.details.get("name") or name) if enrols and not row.has_ended else None,
        consent_notice=request.notice,
        return_to=request.return_to,
        lang=request.lang,
        display_name=collection.display_name,
        logo=collection.logo,
        colour=collection.colour,
    )


async def stop(opened: Opened, reason: StopReason) -> Instructions:
    context, row, _ = opened
    await context.service.in_database(context.challenges.stop, row.id, reason)
    return await instructions(opened)
