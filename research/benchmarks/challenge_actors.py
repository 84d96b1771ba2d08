"""People and attackers before the camera of `challenges.py`, and the loop that plays a try."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple, TypeAlias

from gaussianface.challenges.rules import Kind, Progress, Prompt, Slot, advance, start
from research.benchmarks.challenge_frames import WOBBLE, Clip, Frame, Head, Reader

Actor: TypeAlias = Callable[[float, Prompt | None], Frame | None]
"""Gives the frame at a time, knowing the prompt on the screen."""
SIDES = {"turn_left": 1, "turn_right": -1}
DROPPED_SHARE, LATE_SHARE, OVERSHOOT_SHARE = 0.1, 0.08, 0.2
PATIENCE_SECONDS = 45


class Try(NamedTuple):
    end: Progress
    kept: list[Frame]


def play(reader: Reader, actor: Actor, kind: Kind, rng: Random, rate: float | None = None) -> Try:
    """Frames come unevenly, at 5 to 15 a second unless `rate` is given, and some are lost."""
    progress, now = start(kind, 0, rng, reader.same_score), 0.0
    rate = rate or rng.uniform(5, 15)
    kept: dict[Slot, Frame] = {}
    while not progress.outcome and now < PATIENCE_SECONDS:
        frame = actor(now, progress.prompt)
        if rng.random() >= DROPPED_SHARE:
            seen = reader.seen(frame, kept.get("anchor")) if frame else None
            progress = advance(progress, now, seen)
            if frame and progress.keep:
                kept[progress.keep] = frame
        now += rng.uniform(0.75, 1.25) / rate
    return Try(progress, [*kept.values()])


def picture_of(head: Head, degrees: float, tilt: int = 0) -> Frame | None:
    """The nearest of Pointing'04's pictures, which are 15 degrees apart."""
    return head[tilt, 15 * max(-4, min(round(degrees / 15), 4))]


class Person:
    """Answers after a delay, sometimes late, and turns too far at times. The head wobbles."""

    def __init__(self, head: Head, rng: Random, delay: float = 0.5) -> None:
        self._head, self._rng, self._delay = head, rng, delay
        self._speed, self._reach = rng.uniform(60, 140), rng.uniform(28, 45)
        self._prompt: Prompt | None = "face_camera"
        self._degrees = self._target = self._next_target = self._moves_at = self._time = 0.0
        self._tilt = 0

    def __call__(self, now: float, prompt: Prompt | None) -> Frame | None:
        rng, seconds, self._time = self._rng, now - self._time, now
        if prompt != self._prompt:
            late = rng.uniform(0.5, 2) * (rng.random() < LATE_SHARE)
            self._moves_at = now - seconds + self._delay * rng.lognormvariate(0, 0.3) + late
            reach = 60 if rng.random() < OVERSHOOT_SHARE else self._reach
            self._prompt, self._next_target = prompt, SIDES.get(prompt or "", 0) * reach
        if now >= self._moves_at:
            self._target = self._next_target
        step = self._speed * seconds
        self._degrees += max(-step, min(self._target - self._degrees, step))
        if rng.random() < seconds:
            self._tilt = rng.choice([-WOBBLE, 0, 0, WOBBLE]) if self._tilt == 0 else 0
        return picture_of(self._head, self._degrees + rng.gauss(0, 3.5), self._tilt)


class Steered:
    """Moves through pictures as the prompts ask. They run from the most turned right to left."""

    def __init__(self, pictures: Clip, rest: int, seconds_a_turn: float) -> None:
        self._pictures, self._rest, self._place = pictures, rest, float(rest)
        self._speed, self._time = len(pictures) / 2 / seconds_a_turn, 0.0

    def __call__(self, now: float, prompt: Prompt | None) -> Frame | None:
        target = {"turn_left": len(self._pictures) - 1, "turn_right": 0}.get(
            prompt or "", self._rest
        )
        step, self._time = self._speed * (now - self._time), now
        self._place += max(-step, min(target - self._place, step))
        return self._pictures[round(self._place)]


def best_use_of(reader: Reader, clip: Clip, rng: Random) -> Steered:
    """An attacker who knows what the network reads in each picture, and rests in the middle."""
    frames = sorted((each for each in clip if each), key=lambda each: reader.pose(each).turn)
    if not frames:
        return Steered([None], 0, 1)
    usual = frames[len(frames) // 2]
    frames = [
        each for each in frames if reader.likeness(each, usual) >= reader.same_score
    ] or frames
    turns = [reader.pose(each).turn for each in frames]
    rest = min(range(len(turns)), key=lambda n: abs(turns[n] - (turns[0] + turns[-1]) / 2))
    return Steered([*frames], rest, rng.uniform(0.5, 1.5))


def sweeping_video(head: Head, rng: Random) -> Actor:
    """The owner looks both ways for ever. Half of the videos pause in the middle each time."""
    pause, turn, begins = (
        rng.choice([0, rng.uniform(0.5, 2)]),
        rng.uniform(0.8, 2),
        rng.random() * 9,
    )

    def actor(now: float, prompt: Prompt | None) -> Frame | None:
        index, within = divmod(now + begins, pause + turn)
        away = 40 * math.sin(math.pi * max(0, within - pause) / turn)
        return picture_of(head, away * (-1) ** int(index))

    return actor


def made_recording(
    head: Head, sides: Sequence[int], pause: float = 1.2, begins: float = 0.5
) -> Actor:
    """Starts with the challenge, outlasts every short wait, and then turns as it has guessed."""

    def actor(now: float, prompt: Prompt | None) -> Frame | None:
        index, within = divmod(max(now - begins, 0), pause + 1.4)
        away = 35 * math.sin(math.pi * max(0, within - pause) / 1.4)
        return picture_of(head, away * sides[int(index)] if index < len(sides) else 0)

    return actor


def looped_clip(clip: Clip, rate: float, rng: Random) -> Actor:
    """Played forwards and backwards from any frame, so that it has no cut."""
    there_and_back, begins = clip + clip[-2:0:-1], rng.randrange(len(clip))
    return lambda now, prompt: there_and_back[(begins + round(now * rate)) % len(there_and_back)]
