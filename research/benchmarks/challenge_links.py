"""Play a try of `challenges.py` over a simulated link."""

from collections import deque
from random import Random
from typing import NamedTuple

from gaussianface.challenges.rules import Arrival, Kind, Prompt, Slot, advance, start
from research.benchmarks.challenge_actors import Actor, Try
from research.benchmarks.challenge_frames import Frame, Reader

TICK, PATIENCE_SECONDS, JITTER = 0.04, 90, 0.15
FRAME_SECONDS, REQUEST_SECONDS = 0.12, 0.24  # As the page sends on a slow link.


class Link(NamedTuple):
    delay: float
    """Seconds each way. The way up takes up to `JITTER` more."""
    waits: bool = False
    """Whether the device sends one frame and waits for its reply."""
    claims: float | None = None
    """The round trip that it states, if that is not the true one."""


def play_over(link: Link, reader: Reader, actor: Actor, kind: Kind, rng: Random) -> Try:
    progress, now = start(kind, link.delay, rng, reader.same_score), 0.0
    kept: dict[Slot, Frame] = {}
    taken: list[Frame | None] = []
    replies = deque[tuple[float, Prompt | None]]()  # With when each reaches the device.
    prompt: Prompt | None = "face_camera"
    round_trip, frame_at, request_at = 0.0, 0.0, 0.0
    while not progress.outcome and now < PATIENCE_SECONDS:
        while replies and replies[0][0] <= now:
            prompt = replies.popleft()[1]
        frame = actor(now, prompt)
        if now >= frame_at:
            taken, frame_at = [frame] if link.waits else [*taken, frame], now + FRAME_SECONDS - 1e-6
        if now >= request_at and taken and not (link.waits and replies):
            arrived = max(now + link.delay + rng.uniform(0, JITTER), progress.time)
            stated = 0 if link.waits else link.claims or round_trip
            for position, each in enumerate([frame] if link.waits else taken):
                seen = reader.seen(each, kept.get("anchor")) if each else None
                arrival = Arrival(position, len(taken), stated)
                progress = advance(progress, arrived, seen, arrival)
                if each and progress.keep:
                    kept[progress.keep] = each
            replies.append((arrived + link.delay, progress.prompt))
            round_trip, taken = arrived + link.delay - now, []
            request_at = now + REQUEST_SECONDS - 1e-6
        now += TICK
    return Try(progress, [*kept.values()])
