"""A person's own page, and its calls. They take only the session of somebody who has signed in."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from gaussianface.challenges.flow import managing
from gaussianface.results.challenges import NewChallenge
from gaussianface.results.sessions import OwnRecords
from gaussianface.service.actions import self_service
from gaussianface.service.routes.page import POLICY, WEB
from gaussianface.service.sign_in.cookies import SESSION, own_address, session_token
from gaussianface.service.state import ServiceDependency

INVITATION_SECONDS = 600

router = APIRouter(prefix="/me")


async def _person(request: Request, service: ServiceDependency) -> self_service.Person:
    return await self_service.person_of(service, session_token(request), request.is_disconnected)


Person = Annotated[self_service.Person, Depends(_person)]


@router.get("")
async def own_page(request: Request, service: ServiceDependency) -> Response:
    """The page holds nothing personal, so a link on another site may lead to it."""
    session = await service.find_session(SESSION.read(request))
    if session is None or session.account is None:
        return RedirectResponse(f"{own_address(request)}/auth/login?return_to=me", 302)
    headers = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'"}
    return FileResponse(WEB / "me/index.html", headers=headers)


@router.get("/records")
async def own_records(person: Person) -> OwnRecords:
    return await self_service.records(person)


@router.post("/records/{uid}/invitation", status_code=201)
async def invite_self(request: Request, person: Person, uid: str) -> NewChallenge:
    """A challenge that asks for consent, and enrols a first face."""
    (context, subject_id), home = await person.open(uid), own_address(request)
    wanted = managing.AskedChallenge(
        purpose="enrol",
        kind="prompts",
        fmr=None,
        subject_id=subject_id,
        badge=None,
        reference=None,
        details={},
        consent_notice=None,
        replace=False,
        expires_in=INVITATION_SECONDS,
        return_to=f"{home}/me",
        lang=None,
        session=person.session,
    )
    return await managing.create(context, wanted, home)


@router.delete("/records/{uid}/consent", status_code=204)
async def withdraw_consent(person: Person, uid: str) -> None:
    await self_service.withdraw(person, uid)
