"""What a device does with a challenge's token: read its instructions, send frames, or stop.

A frame is read by a worker between two transactions. The second stores the new progress only if no
other frame was stored meanwhile, so frames sent in parallel gain nothing, on any replica.
"""

import asyncio
from collections.abc import Awaitable, Callable
from random import SystemRandom
from typing import NamedTuple

from gaussianface.challenges import rules
from gaussianface.challenges.flow.deciding import compare_or_enrol, probe_of
from gaussianface.challenges.flow.jobs import FrameReading, read_frame
from gaussianface.challenges.flow.stored import Evidence, StoredRequest
from gaussianface.challenges.rows import ChallengeRow, Changes
from gaussianface.challenges.rules import Progress
from gaussianface.challenges.rules.plan import TOSSES
from gaussianface.decision.policy import OWN_FACE
from gaussianface.decision.threshold import Measured
from gaussianface.errors import (
    GaussianFaceError,
    NoFaceError,
    TooLargeError,
    UnreadableImageError,
)
from gaussianface.results.challenges import FrameReply, Instructions, StopReason
from gaussianface.service.actions.reading import read_same_face
from gaussianface.service.auth import UnauthorizedError
from gaussianface.service.context import Context
from gaussianface.service.state import Service
from gaussianface.storage.model_registry import Model

BAD_TOKEN = "Send the challenge's own token as 'Authorization: Bearer TOKEN', before it expires."
FINISHED = FrameReply(state="finished", progress=1)


class Opened(NamedTuple):
    """A challenge that a token has opened."""

    context: Context
    """That of the key which made the challenge."""
    row: ChallengeRow
    token: str


async def open_with_token(
    service: Service, challenge_id: str, token: str, disconnected: Callable[[], Awaitable[bool]]
) -> Opened:
    """A token works only for as long as the key that made its challenge does."""
    found = await service.in_database(service.all_challenges.find, challenge_id, token)
    if found is None or (caller := await service.caller_named(found[0].key)) is None:
        raise UnauthorizedError(BAD_TOKEN)
    row, collection_id = found
    collection = await service.open_collection(caller, collection_id)
    context = Context(service, caller, collection, disconnected, in_challenge=True)
    return Opened(context, row, token)


async def instructions(opened: Opened) -> Instructions:
    context, row, _ = opened
    row = await context.service.in_database(context.challenges.read, row.id)
    request, outcome = StoredRequest.of(row), row.stored_outcome()
    return Instructions(
        state=row.shown_state,
        purpose=row.purpose,
        kind=row.kind,
        completed=outcome.passed if row.purpose == "enrol" else outcome.live,
        consent_notice=request.notice,
        return_to=request.return_to,
    )


async def stop(opened: Opened, reason: StopReason) -> Instructions:
    context, row, _ = opened
    await context.service.in_database(context.challenges.stop, row.id, reason)
    return await instructions(opened)


async def take_frame(opened: Opened, frame: bytes, consent: bool) -> FrameReply:
    """A frame is dropped if the challenge has ended, or if another of its frames is being read."""
    context, row, _ = opened
    service, being_read = context.service, context.service.challenges_being_read
    if row.takes_frames and row.id not in being_read:
        being_read.add(row.id)
        try:
            if stored := await _advance(opened, frame, consent):
                return _reply(stored)
        finally:
            being_read.remove(row.id)
    return _reply(await service.in_database(context.challenges.read, row.id))


async def _advance(opened: Opened, frame: bytes, consent: bool) -> ChallengeRow | None:
    """The row after this frame, or None if the frame does not count."""
    context, row, token = opened
    service, challenges = context.service, context.challenges
    evidence = Evidence(model_id=service.served_id)
    if row.evidence:
        evidence = Evidence.from_bytes(challenges.decrypt(token, row.evidence))
    if evidence.model_id != service.served_id:  # The service was given another bundle meanwhile.
        return await service.in_database(challenges.stop, row.id, "model_mismatch")
    older_ids = StoredRequest.of(row).older_models
    served, *older = await service.in_database(challenges.models, older_ids)
    pause = row.frame_at + rules.LEAST_FRAME_SECONDS - service.clock()
    await asyncio.sleep(min(pause, rules.LEAST_FRAME_SECONDS))
    before = _progress(row, served, service.clock())
    columns: Changes = {"frame_at": service.clock()}

    reading, refusal = await _read(context, served, frame, evidence)
    progress = rules.advance(before, service.clock(), reading.seen if reading else None)
    if reading and progress.keep == "anchor":
        # Earlier bundles may be slow, so they read only the anchor, before any prompt is timed.
        evidence.older = await read_same_face(context, older, frame, reading.observation.face)
        if row.purpose == "verify" and older and not evidence.older:
            progress = rules.advance(before, service.clock(), None)  # The verdict could not use it.
    if reading and progress.keep:
        evidence.kept[progress.keep] = reading.observation
        evidence.consented |= consent
        columns["evidence"] = challenges.encrypt(token, evidence.as_bytes())

    ending, probe = progress.outcome, None
    if ending == "live" and (probe := await probe_of(context, served, evidence)).denial:
        ending = "face_changed"
    columns["progress"] = progress.model_dump_json()
    stored = await service.in_database(challenges.advance, row, progress.prompted, ending, columns)
    if refusal:
        raise refusal
    if stored and probe and stored.state == "deciding":
        return await compare_or_enrol(context, stored, served, evidence, probe)
    return stored


def _progress(row: ChallengeRow, served: Model, now: float) -> Progress:
    if row.progress:
        return Progress.model_validate_json(row.progress)
    same_score = Measured(served.curve).threshold(OWN_FACE).score
    return rules.start(row.kind, now, SystemRandom(), same_score)


async def _read(
    context: Context, served: Model, frame: bytes, evidence: Evidence
) -> tuple[FrameReading | None, GaussianFaceError | None]:
    """The face, if any. A file that is no frame counts as one without a face, and is refused."""
    anchor = evidence.kept.get("anchor")
    try:
        return await context.in_worker(read_frame, frame, served.method_name, anchor), None
    except NoFaceError:
        return None, None
    except (UnreadableImageError, TooLargeError) as error:
        return None, error


def _reply(row: ChallengeRow) -> FrameReply:
    if row.outcome:
        return FINISHED
    if row.state != "running" or row.progress is None:
        return FrameReply(state="running", prompt="face_camera")
    progress = Progress.model_validate_json(row.progress)
    # The true number of prompts would tell which ones are to come.
    share = min(progress.answered / (TOSSES if row.kind == "prompts" else 2), 0.9)
    return FrameReply(state="running", prompt=progress.prompt, hint=progress.hint, progress=share)
