"""The routes that start and end a browser's session. They are for pages, and not in OpenAPI."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from gaussianface.errors import GaussianFaceError, NotFoundError
from gaussianface.results.sessions import SignIn
from gaussianface.service.actions import sessions
from gaussianface.service.auth import Bearer
from gaussianface.service.sign_in.attempts import Attempt, return_address
from gaussianface.service.sign_in.cookies import (
    ATTEMPT,
    SESSION,
    SIGNED_OUT,
    own_address,
    require_own_page,
    session_token,
)
from gaussianface.service.sign_in.refusals import refusal_page
from gaussianface.service.state import ServiceDependency

NO_PROVIDER = "Signing in with a company's account is not set up here. An admin can invite you."

router = APIRouter(prefix="/auth")


@router.get("/login")
async def login(
    request: Request, service: ServiceDependency, return_to: str = "", afresh: bool = False
) -> Response:
    home, address = own_address(request), ""
    try:
        if service.provider is None:
            raise NotFoundError(NO_PROVIDER)
        address = return_address(home, return_to)
        attempt = Attempt(return_to=address, expires_at=service.clock() + (ATTEMPT.seconds or 0))
        # After a sign-out, the next user of this browser must not get in by the provider's session.
        afresh = afresh or bool(SIGNED_OUT.read(request))
        url = await service.provider.login_url(attempt, f"{home}/auth/callback", afresh=afresh)
    except GaussianFaceError as error:
        return refusal_page(request, error, address)
    ATTEMPT.set(request, response := RedirectResponse(url, 302), attempt.packed())
    return response


@router.get("/callback")
async def callback(request: Request, service: ServiceDependency, state: str = "") -> Response:
    home, address, sent, reply = own_address(request), "", "", request.query_params
    try:
        if service.provider is None:
            raise NotFoundError(NO_PROVIDER)
        attempt = Attempt.resumed(ATTEMPT.read(request), state, service.clock())
        address, own_page = return_address(home, attempt.return_to), f"{home}/me"
        identity = await service.provider.identify(attempt, f"{home}/auth/callback", reply)
        sent = identity.in_words()
        token, has_role = await sessions.sign_in(service, identity, for_console=address != own_page)
        await sessions.sign_out(service, SESSION.read(request))
    except GaussianFaceError as error:
        return refusal_page(request, error, address, sent)
    response = RedirectResponse(address if has_role else own_page, 303)
    for cookie, value in ((SESSION, token), (ATTEMPT, ""), (SIGNED_OUT, "")):
        cookie.set(request, response, value)
    return response


@router.post("/logout", status_code=204)
async def logout(request: Request, response: Response, service: ServiceDependency) -> None:
    await _replace_session(request, response, service, "")


@router.post("/session", status_code=204)
async def exchange_key(
    request: Request, response: Response, service: ServiceDependency, bearer: Bearer
) -> None:
    """Start a session for the request's key. A session cannot start another."""
    require_own_page(request)
    caller = await service.authenticator.key_holder(request, bearer.credentials if bearer else "")
    await _replace_session(request, response, service, await sessions.exchange_key(service, caller))


@router.get("/session")
async def describe_session(request: Request, service: ServiceDependency) -> SignIn:
    login_url = f"{own_address(request)}/auth/login" if service.provider else None
    return await sessions.describe(service, session_token(request), login_url)


@router.patch("/session", status_code=204)
async def choose_role(request: Request, service: ServiceDependency, role: str) -> None:
    """For somebody whose groups give them several."""
    await sessions.choose_role(service, session_token(request), role)


async def _replace_session(
    request: Request, response: Response, service: ServiceDependency, token: str
) -> None:
    require_own_page(request)
    await sessions.sign_out(service, SESSION.read(request))
    if service.provider:  # Its own session may last, even where ours had ended already.
        SIGNED_OUT.set(request, response, "yes")
    SESSION.set(request, response, token)
