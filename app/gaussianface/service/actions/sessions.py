"""Start, describe and end a browser's session."""

from gaussianface.access.sessions import Identity, Session
from gaussianface.errors import ForbiddenError, InvalidRequestError
from gaussianface.results.sessions import SignIn
from gaussianface.service.auth import LOCAL, SESSION_ENDED, UnauthorizedError
from gaussianface.service.keys import Caller
from gaussianface.service.state import Service

NOBODY = (
    "Your account has no role here, and nobody here has its identifier. "
    "If you have only just joined, try again in an hour. Otherwise ask an admin."
)
TOO_MANY_GROUPS = (
    "You are in too many groups for the provider to send them, so you have no role here. "
    "An admin can have it send only the groups that are assigned to this application."
)


async def sign_in(service: Service, identity: Identity, *, for_console: bool) -> tuple[str, bool]:
    """The new session's token, and whether the person has a role."""
    if identity.has_too_many_groups and for_console:
        raise ForbiddenError(TOO_MANY_GROUPS)
    if not (token := await service.in_database(service.sessions.start_for, identity)):
        raise ForbiddenError(NOBODY)
    return token, bool((await of_account(service, token)).grants)


async def exchange_key(service: Service, caller: Caller) -> str:
    """The token of a session that works for no longer than the key does."""
    if caller == LOCAL:
        raise InvalidRequestError("This service needs no key here, and so no session.")
    return await service.in_database(service.sessions.start_for_key, caller.name)


async def describe(service: Service, token: str, login_url: str | None) -> SignIn:
    session = await service.find_session(token)
    if session is None or session.account is None:
        return SignIn(login_url=login_url)
    return SignIn(
        login_url=login_url,
        name=session.account.name,
        roles=[*map(str, session.grants)],
        has_record=bool(await service.in_database(service.sessions.subjects, session.account)),
    )


async def choose_role(service: Service, token: str, role: str) -> None:
    if role not in map(str, (await of_account(service, token)).grants):
        raise ForbiddenError("Your groups do not give you this role.", "role")
    await service.in_database(service.sessions.choose_role, token, role)


async def sign_out(service: Service, token: str) -> None:
    if await service.find_session(token):  # So that a stranger's request takes no write lock.
        await service.in_database(service.sessions.end, token)


async def of_account(service: Service, token: str) -> Session:
    if (session := await service.find_session(token)) is None or session.account is None:
        raise UnauthorizedError(SESSION_ENDED)
    return session
