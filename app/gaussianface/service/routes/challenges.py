"""The routes of head-turn challenges. Three take a key, and three take the challenge's token."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import Field

from gaussianface.challenges.flow import frames, managing, opening
from gaussianface.results.challenges import (
    Challenge,
    FrameReply,
    Instructions,
    NewChallenge,
    StopReason,
)
from gaussianface.service.context import AnyRole
from gaussianface.service.problems import documented
from gaussianface.service.routes.admin_options import NO_NUL
from gaussianface.service.routes.challenge_request import described, wanted_challenge
from gaussianface.service.routes.options import InCollection, Options
from gaussianface.service.shares import current_share
from gaussianface.service.state import ServiceDependency
from gaussianface.service.uploads import Images

MOST_FRAMES_A_REQUEST = 8
FRAMES = Images("image", most=MOST_FRAMES_A_REQUEST, most_bytes=5 * 2**20)
TOKEN = HTTPBearer(auto_error=False, scheme_name="ChallengeToken")

ChallengeId = Annotated[str, Path(pattern=NO_NUL)]


class FrameOptions(Options):
    consent: bool = False
    """The person has agreed to be enrolled. Their consent is then recorded with their face."""
    sequence: int = Field(0, ge=0, le=10**6)
    """To send without waiting: number the requests from 0, and wait for the reply to 0 alone."""
    round_trip: float = Field(0, ge=0, le=3600)
    """If you do not wait for each reply: how many seconds the last one took."""
    device: str = Field("", pattern=r"^[0-9A-Za-z_-]{0,64}$")
    """A random name for this device. Another that has the same link then gets `conflict`."""


class StopOptions(Options):
    reason: StopReason = "abandoned"


async def _opened(
    request: Request,
    service: ServiceDependency,
    challenge_id: ChallengeId,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(TOKEN)],
) -> opening.Opened:
    token = bearer.credentials if bearer else ""
    shares = service.authenticator.shares
    current_share.set(shares.recall(token))
    opened = await opening.open_with_token(service, challenge_id, token, request.is_disconnected)
    share = service.running_challenges.share_of(challenge_id) or opened.context.share
    shares.remember(token, share)
    current_share.set(share)
    return opened


WithToken = Annotated[opening.Opened, Depends(_opened)]


router = APIRouter(
    prefix="/v1/challenges", tags=["Challenges"], responses=documented(401, 404, 422, 500, 503)
)


@router.post("", status_code=201, **described())
async def create_challenge(
    request: Request,
    context: AnyRole,
    wanted: Annotated[managing.AskedChallenge, Depends(wanted_challenge)],
) -> NewChallenge:
    """Make a challenge that verifies, compares, searches, enrols, or checks liveness alone."""
    return await managing.create(context, wanted, str(request.base_url))


@router.get("/{challenge_id}", responses=documented(403))
async def get_challenge(
    context: AnyRole, challenge_id: ChallengeId, _: Annotated[InCollection, Query()]
) -> Challenge:
    """The outcome so far, for the key that made the challenge. Act on `passed`."""
    return await managing.read(context, challenge_id)


@router.delete("/{challenge_id}", status_code=204, responses=documented(403))
async def delete_challenge(
    context: AnyRole, challenge_id: ChallengeId, _: Annotated[InCollection, Query()]
) -> None:
    """Cancel a challenge, or forget its outcome."""
    await managing.delete(context, challenge_id)


@router.post("/{challenge_id}/frames", **FRAMES.described())
async def send_frame(
    request: Request, opened: WithToken, options: Annotated[FrameOptions, Query()]
) -> FrameReply:
    """Send one frame, unmirrored, or up to eight, oldest first."""
    with frames.taking_frames(opened) as (opened, place):
        async with FRAMES.held(request, opened.context.service, opened.context.share) as images:
            sent = frames.Sent(images, **options.model_dump())
            return await frames.take_frames(opened, place, sent)


@router.get("/{challenge_id}/instructions")
async def get_instructions(opened: WithToken) -> Instructions:
    """What a page needs to run the challenge."""
    return await opening.instructions(opened)


@router.post("/{challenge_id}/stop")
async def stop_challenge(
    opened: WithToken, options: Annotated[StopOptions, Query()]
) -> Instructions:
    """End the challenge, because the person has left or cannot turn their head."""
    return await opening.stop(opened, options.reason)
