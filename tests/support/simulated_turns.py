"""Simulated heads that answer a challenge, as numbers alone."""

from random import Random

from gaussianface.challenges.rules import Arrival, Progress, Seen, advance, start

OWNER, STRANGER, SAME_SCORE = 9.0, -8.0, 1.0
TARGETS = {"face_camera": 0, "turn_left": 1, "turn_right": -1}


def run(camera, kind="prompts", seed=0, rate=10):
    """Every state of a challenge. `camera(time, prompt)` gives each frame's `Seen`, or None."""
    states = [start(kind, 0, Random(seed), SAME_SCORE)]
    while not states[-1].outcome:
        now = len(states) / rate
        stored = Progress.model_validate_json(states[-1].model_dump_json())
        states.append(advance(stored, now, camera(now, stored.prompt)))
    return states


def outcome(camera, **options):
    return run(camera, **options)[-1].outcome


class Person:
    """Turns as far as `reach` at `speed` a second, `delay` seconds after each prompt."""

    def __init__(self, reach=0.3, speed=1.0, delay=0.4, rest=0.0):
        self.reach, self.speed, self.delay, self.rest = reach, speed, delay, rest
        self.away, self.time, self.heard = 0.0, 0.0, [(-9.0, "face_camera")]

    def __call__(self, now, prompt):
        self.heard.append((now, prompt))
        heard = next(each for time, each in reversed(self.heard) if time <= now - self.delay)
        step, self.time = self.speed * (now - self.time), now
        self.away += max(-step, min(self.reach * TARGETS[heard] - self.away, step))
        return Seen(self.rest + self.away, 0, OWNER)


def recording(sides, pause=1.0, loop=False):
    """Rests for `pause` seconds before each turn, which takes 0.8 seconds out and back."""

    def camera(now, prompt):
        index, within = divmod(now, pause + 0.8)
        if index >= len(sides) and not loop:
            return Seen(0, 0, OWNER)
        away = max(0, 0.4 - abs(within - pause - 0.4))
        return Seen(sides[int(index) % len(sides)] * away, 0, OWNER)

    return camera


def run_over(camera, delay, seed=0, claimed=None, together=2, rate=8):
    """The last state, where frames go `together` without waiting, and take `delay` each way."""
    progress, frames, replies = start("prompts", 0, Random(seed), SAME_SCORE), [], [(0, None)]
    now = 0
    while not progress.outcome and (progress.prompted or now < 20):
        now += 1 / rate
        prompt = next(each for time, each in reversed(replies) if time <= now)
        frames.append(camera(now, prompt or "face_camera"))
        if len(frames) == together:
            for position, seen in enumerate(frames):
                arrival = Arrival(position, together, claimed or 2 * delay)
                progress = advance(progress, now + delay, seen, arrival)
            frames, replies = [], [*replies, (now + 2 * delay, progress.prompt)]
    return progress
