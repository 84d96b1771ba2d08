"""The routes that list and cancel invitations. `POST /v1/challenges` makes them."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from gaussianface.results.invitations import InvitationPage
from gaussianface.service.actions import admin
from gaussianface.service.context import Admin
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import NO_NUL, InvitationOptions
from gaussianface.service.routes.options import InCollection

router = APIRouter(
    prefix="/v1/invitations", tags=["Subjects"], responses=documented(401, 403, 404, 422, 500, 503)
)


@router.get("")
async def list_invitations(
    context: Admin, options: Annotated[InvitationOptions, Query()]
) -> InvitationPage:
    """The links to enrol that can still be used, oldest first."""
    return await admin.list_invitations(context, **options.model_dump())


@router.delete("/{invitation_id}", status_code=204)
async def cancel_invitation(
    context: Admin,
    invitation_id: Annotated[str, Path(pattern=NO_NUL)],
    _: Annotated[InCollection, Query()],
) -> None:
    """Stop the link. The person stays."""
    await admin.cancel_invitation(context, invitation_id)
