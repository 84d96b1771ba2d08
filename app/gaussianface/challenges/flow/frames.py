"""Take a challenge's frames.

Frames are read by a worker between two transactions. The second stores the new progress only if no
other request's was stored meanwhile, so frames sent in parallel gain nothing, on any replica.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import SystemRandom
from typing import NamedTuple

from gaussianface.access.visits import during
from gaussianface.challenges import rules
from gaussianface.challenges.flow.deciding import compare_or_enrol, probe_of
from gaussianface.challenges.flow.opening import Opened
from gaussianface.challenges.flow.reading import FrameReader
from gaussianface.challenges.flow.stored import Evidence, StoredRequest
from gaussianface.challenges.rows import ChallengeRow, Changes
from gaussianface.challenges.rules import Arrival, Progress
from gaussianface.challenges.rules.plan import TOSSES
from gaussianface.challenges.running import NO_ROOM, SLOW_SECONDS, Place
from gaussianface.decision.policy import OWN_FACE
from gaussianface.decision.threshold import Measured
from gaussianface.errors import BusyError, ConflictError
from gaussianface.results.challenges import FrameReply
from gaussianface.service.context import Context
from gaussianface.service.shares import current_share
from gaussianface.storage.model_registry import Model
from gaussianface.workers.fair_queue import Share

FINISHED = FrameReply(state="finished", progress=1)
MOST_WAITING = 8  # Requests of one challenge.
BEHIND_SECONDS = 0.4  # A request that waited this long has only every second frame read.
IN_USE = "Another device is answering this challenge."


class Sent(NamedTuple):
    """One request's frames, oldest first, and its options."""

    frames: list[bytes]
    consent: bool
    sequence: int
    round_trip: float
    device: str


@dataclass(frozen=True, kw_only=True)
class _InPlace(Context):
    """A context whose jobs count against a running challenge's own share."""

    place: Place

    @property
    def share(self) -> Share:
        return self.place.share


@contextmanager
def taking_frames(opened: Opened) -> Iterator[tuple[Opened, Place | None]]:
    """Hold the challenge's place for a request, before its body is read. Raises `BusyError`."""
    context, row, _ = opened
    if not row.takes_frames:
        yield opened, None
        return
    running = context.service.running_challenges
    with running.place(row.id, context.share, under_way=row.counted_at is not None) as place:
        current_share.set(place.share)
        yield opened._replace(context=_InPlace(**vars(context), place=place)), place


async def take_frames(opened: Opened, place: Place | None, sent: Sent) -> FrameReply:
    """Frames are dropped after the end, if too many requests wait, or if they were overtaken."""
    context, row, _ = opened
    service, arrived = context.service, context.service.clock()
    if place is not None and place.requests <= MOST_WAITING:
        async with place.lock:
            row = _newer(row, place.row)
            if service.clock() - arrived > BEHIND_SECONDS:
                sent = sent._replace(frames=sent.frames[::-2][::-1])
            if _is_wanted(row, sent) and (
                stored := await _advance(opened._replace(row=row), place, sent, arrived)
            ):
                return _reply(stored)
    return _reply(await service.in_database(context.challenges.read, row.id))


def _newer(read: ChallengeRow, kept: ChallengeRow | None) -> ChallengeRow:
    """The place's row may have been stored while a request waited, or may not be stored yet."""
    if kept and (
        kept.frames > read.frames or (kept.frames, kept.state) == (read.frames, read.state)
    ):
        return kept
    return read


def _is_wanted(row: ChallengeRow, sent: Sent) -> bool:
    """Only request 0 begins a try, so that the last frames of a failed one begin no other.

    Until the first prompt, it also takes the try from another device, which may have been left.
    """
    if row.progress is None:
        return row.takes_frames and not sent.sequence
    progress = Progress.model_validate_json(row.progress)
    if progress.is_of_another(sent.device) and (sent.sequence or progress.prompted):
        raise ConflictError(IN_USE, "device")
    return row.takes_frames and (not sent.sequence or sent.sequence > progress.sequence)


async def _advance(opened: Opened, place: Place, sent: Sent, arrived: float) -> ChallengeRow | None:
    """The row after these frames, or None if they do not count."""
    context, row, token = opened
    service, challenges = context.service, context.challenges
    evidence = Evidence(model_id=service.served_id)
    if row.evidence:
        evidence = Evidence.from_bytes(challenges.decrypt(token, row.evidence))
    if evidence.model_id != service.served_id:  # The service was given another bundle meanwhile.
        return await service.in_database(challenges.stop, row.id, "model_mismatch")
    if not place.models:
        older_ids = StoredRequest.of(row).older_models
        place.models = await service.in_database(challenges.models, older_ids)
    least = len(sent.frames) * rules.LEAST_FRAME_SECONDS
    pause = max(0, min(row.frame_at + least - service.clock(), least))
    await asyncio.sleep(pause)
    columns: Changes = {"frame_at": service.clock()}

    served, reader = place.models[0], FrameReader(context, place, evidence, row.purpose == "verify")
    before = progress = _progress(row, sent.device, served, arrived)
    for position, frame in enumerate(sent.frames):
        arrival = Arrival(position, len(sent.frames), sent.round_trip)
        progress = await reader.advance(progress, arrived, frame, arrival)
    progress = rules.excuse_stall(progress, arrived + pause, service.clock())
    progress.sequence, progress.device = sent.sequence, sent.device
    _measure_load(opened, progress, (service.clock() - arrived - pause) / len(sent.frames))
    if reader.all_unmoved and progress.is_in_step_with(before):
        # To another replica it looks as if these frames were never sent, which saves a write.
        place.row = row._replace(progress=progress.model_dump_json(), frame_at=columns["frame_at"])
        return place.row
    if reader.kept_any:
        evidence.consented |= sent.consent
        columns["evidence"] = challenges.encrypt(token, evidence.as_bytes())

    ending, probe = progress.outcome, None
    if ending == "live" and (probe := await probe_of(context, served, evidence)).denial:
        ending = "face_changed"
    columns["progress"] = progress.model_dump_json()
    stored = await service.in_database(challenges.advance, row, progress.prompted, ending, columns)
    place.row = stored
    if stored and stored.state != "running":
        service.running_challenges.release(row.id)
    if stored and probe and stored.state == "deciding":
        with during(stored.visit):
            return await compare_or_enrol(context, stored, served, evidence, probe)
    if reader.refusal:
        raise reader.refusal
    return stored


def _measure_load(opened: Opened, progress: Progress, frame_seconds: float) -> None:
    """If other challenges are why this one's frames are too few to begin, give up its place."""
    running = opened.context.service.running_challenges
    running.measure(frame_seconds)
    held_up = progress.link.is_thin and frame_seconds > SLOW_SECONDS
    if held_up and opened.row.counted_at is None and running.is_crowded:
        running.release(opened.row.id)
        raise BusyError(NO_ROOM)


def _progress(row: ChallengeRow, device: str, served: Model, now: float) -> Progress:
    stored = Progress.model_validate_json(row.progress) if row.progress else None
    if stored and not stored.is_of_another(device):
        return stored
    same_score = Measured(served.curve).threshold(OWN_FACE).score
    return rules.start(row.kind, now, SystemRandom(), same_score)


def _reply(row: ChallengeRow) -> FrameReply:
    if row.outcome:
        return FINISHED
    if row.state != "running" or row.progress is None:
        return FrameReply(state="running", prompt="face_camera")
    progress = Progress.model_validate_json(row.progress)
    # The true number of prompts would tell which ones are to come.
    share = min(progress.answered / (TOSSES if row.kind == "prompts" else 2), 0.9)
    return FrameReply(state="running", prompt=progress.prompt, hint=progress.hint, progress=share)
