"""Move a challenge on by one frame.

The head first settles, which fixes the anchor and the resting turn. Under `kind=prompts` it then
waits, turns and returns, once for each step of the plan. Whether a frame counts as a turn never
depends on the side that was asked for, so a recording cannot try both sides for one prompt.
"""

import math
from random import Random
from statistics import median

from gaussianface.challenges.rules import kept_frames
from gaussianface.challenges.rules.link import ALONE, Arrival
from gaussianface.challenges.rules.movement import (
    REACH,
    UNDER_WAY,
    is_jump,
    side_reached,
    travelled,
)
from gaussianface.challenges.rules.plan import (
    ANSWER_SECONDS,
    FIRST_ANSWER_SECONDS,
    LEFT,
    RIGHT,
    SHORT_WAIT,
    Step,
    draw_steps,
)
from gaussianface.challenges.rules.progress import Hint, Kind, Phase, Progress, Seen

MOST_FRAMES, LEAST_FRAME_SECONDS = 2000, 0.05
"""The caller must delay or drop a frame that comes sooner than this after the last one."""
SETTLING_SECONDS, RETURN_SECONDS, BOTH_WAYS_SECONDS = 180.0, 6.0, 20.0
MOST_RESTING_TURN, MOST_RESTING_PITCH = 0.25, 50.0
STILL_SECONDS, STILL_FRAMES, STILL_SPREAD = 0.35, 3, 0.09
MOST_RESTING_FRAMES = 10
LIGHT_SECONDS = 3.0
USUAL_ANSWER_SECONDS, MOST_EXCUSED_SECONDS = 0.5, 3.0  # The first is the service's, for a request.
RETURNED = 0.11  # From rest.
MOST_STEPS = 7  # With those that are added because the head was not seen on its way.
MOST_JUMPS, MOST_STRANGERS = 5, 4
SLOW_SECONDS = 1.5  # After this long, somebody who has not done as asked gets a hint.
HINTS: dict[str, Hint] = {
    "small_face": "move_closer",
    "cut_off": "move_to_centre",
    "dark": "more_light",
    "overexposed": "less_light",
    "occluded": "uncover_face",
}


def start(kind: Kind, now: float, rng: Random, same_score: float) -> Progress:
    """A challenge before its first frame. In service, `rng` must be a `SystemRandom`.

    A frame shows the anchor's person if its likeness is at least `same_score`.
    """
    steps = draw_steps(rng) if kind == "prompts" else (Step(LEFT, 0), Step(RIGHT, 0))
    return Progress(
        kind=kind, same_score=same_score, steps=steps, time=now, deadline=now + SETTLING_SECONDS
    )


def advance(
    before: Progress,
    now: float,
    seen: Seen | None,
    arrival: Arrival = ALONE,
    black: bool = False,
) -> Progress:
    """The state after a frame, with `seen` None if it has no face. An outcome never changes.

    `now` is when the frame's request arrived. Waits and deadlines use no other time, and a prompt
    is shown only after a request's last frame, so sending several together gains nothing.
    """
    progress = before.model_copy()  # Its collections are replaced, and never changed in place.
    progress.keep = progress.hint = None
    if progress.outcome:
        return progress
    progress.time = max(now, before.time)  # The clocks of two replicas may differ a little.
    if progress.frames and not arrival.position:
        progress.link = progress.link.after(progress.time - before.time, arrival)
    progress.frames += 1
    progress.black_frames = before.black_frames + 1 if black else 0
    if seen and not all(map(math.isfinite, (seen.turn, seen.pitch, seen.likeness or 0))):
        seen = None
    if progress.time > progress.deadline:
        progress.outcome = "timed_out"
    elif progress.frames > MOST_FRAMES:
        progress.outcome = "too_many_frames"
    elif black:  # An infrared camera may light only every second frame.
        progress.hint = "more_light" if before.black_frames else before.hint
        progress.warnings = before.warnings or ("dark",) * (before.black_frames > 0)
    elif seen is None:
        progress.hint = "no_face"
    else:
        progress.hint = next((HINTS[code] for code in HINTS if code in seen.warnings), None)
        taken = progress.time - arrival.frames_after * progress.link.last_frame_gap
        (_settle if progress.phase == "settling" else _follow)(progress, seen, taken)
    if progress.outcome:
        progress.hint = None
    elif progress.phase == "waiting" and progress.time >= progress.due and not arrival.frames_after:
        progress.phase, progress.prompted = "turning", True
    return progress


def excuse_stall(before: Progress, arrived: float, answered: float) -> Progress:
    """Stop the challenge's clock for as long as the service kept a request unusually long.

    The wait and the deadline move together, so a recording gains nothing by causing a stall.
    """
    stalled = answered - max(arrived + USUAL_ANSWER_SECONDS, before.excused_until)
    seconds = min(stalled, MOST_EXCUSED_SECONDS - before.excused)
    if seconds <= 0 or not before.prompted:
        return before
    moved = {name: getattr(before, name) + seconds for name in ("due", "deadline", "excused")}
    return before.model_copy(update=moved | {"excused_until": answered})


def _is_same_person(progress: Progress, seen: Seen) -> bool:
    return seen.likeness is not None and seen.likeness >= progress.same_score


def _settle(progress: Progress, seen: Seen, taken: float) -> None:
    """Take the frame as the anchor, unless it shows the anchor's person still at rest.

    No try has been counted yet, so this is also where poor light or a slow link holds it up.
    """
    with_prompts = progress.kind == "prompts"
    progress.warnings = tuple(sorted({*seen.warnings, *["dark"] * seen.too_dark}))
    too_turned = abs(seen.turn) > MOST_RESTING_TURN or abs(seen.pitch) > MOST_RESTING_PITCH
    if with_prompts and seen.rivalled:
        progress.hint, progress.resting = "several_faces", ()
        return
    if _waits_for_light(progress, seen):
        progress.hint, progress.resting = "more_light", ()
        return
    if too_turned or "small_face" in seen.warnings:
        progress.hint, progress.resting = progress.hint or "look_straight", ()
        return
    if too_slow := with_prompts and progress.link.is_too_slow:
        progress.hint = "slow_connection"
    resting = (*progress.resting, seen.turn)[-MOST_RESTING_FRAMES:]
    # With no screen nobody is told to keep still, so `kind=turn` does not wait for it.
    moved = with_prompts and max(resting) - min(resting) > STILL_SPREAD
    if not progress.resting or moved or not _is_same_person(progress, seen):
        if progress.resting:
            progress.hint = progress.hint or "hold_still"
        progress.keep, progress.resting, progress.due = "anchor", (seen.turn,), taken
        return
    progress.resting, progress.rest = resting, median(resting)
    progress.last = (taken, seen.turn)
    is_still = len(resting) >= STILL_FRAMES and taken - progress.due >= STILL_SECONDS
    if not with_prompts:
        progress.prompted, progress.turns = True, frozenset(round(100 * each) for each in resting)
        _enter(progress, "looking_both_ways", BOTH_WAYS_SECONDS)
    elif is_still and progress.link.is_measured and not too_slow:
        _wait(progress)


def _waits_for_light(progress: Progress, seen: Seen) -> bool:
    """Most people pass in light that is only dim, so there it is asked for only briefly."""
    if seen.too_dark or "dark" not in seen.warnings or progress.kind == "turn":
        return seen.too_dark
    if progress.asked_for_light is None:
        progress.asked_for_light = progress.time
    return progress.time - progress.asked_for_light < LIGHT_SECONDS


def _follow(progress: Progress, seen: Seen, taken: float) -> None:
    assert progress.last is not None
    (then, turn_then), away = progress.last, seen.turn - progress.rest
    side = side_reached(turn_then - progress.rest, away)
    if _is_same_person(progress, seen):
        progress.last = (taken, seen.turn)
        _record(progress, seen, is_jump(turn_then, seen.turn, taken - then))
    elif not (side and side * (turn_then - progress.rest) >= UNDER_WAY and taken - then < 1):
        # Only an owner who has just set off to that side may go on into profile and stop matching.
        _pass_over(progress, seen)
        return
    if progress.outcome:
        return
    if progress.kind == "turn":
        _look_both_ways(progress)
    elif progress.phase == "turning":
        _answer(progress, side, away)
    elif progress.phase == "returning":
        _return(progress, side, away)
    elif side and progress.prompted:
        progress.outcome = "turned_early"
    elif side:  # No prompt has been shown yet, so the head may settle afresh.
        progress.resting, progress.turns, progress.jumps = (), frozenset(), 0
        _enter(progress, "settling", SETTLING_SECONDS)


def _record(progress: Progress, seen: Seen, jumped: bool) -> None:
    """Remember a frame of the anchor's person."""
    progress.strangers = 0
    if not jumped:
        progress.turns |= {round(100 * seen.turn)}
    elif progress.jumps < MOST_JUMPS:
        progress.jumps += 1
    else:
        progress.outcome = "no_movement"
    if progress.prompted:  # Until then the anchor may change, and with it the person.
        kept_frames.offer(progress, seen)


def _pass_over(progress: Progress, seen: Seen) -> None:
    """A frame that does not match does nothing, unless several in a row show a frontal stranger."""
    if abs(seen.turn - progress.rest) >= REACH:
        progress.hint = progress.hint or "turn_less"
    elif (seen.likeness or 0) <= 0:
        progress.strangers += 1
        if progress.strangers > MOST_STRANGERS:
            progress.outcome = "face_changed"


def _answer(progress: Progress, side: int | None, away: float) -> None:
    asked = progress.steps[progress.answered].side
    if side == asked:
        progress.answered += 1
        _enter(progress, "returning", RETURN_SECONDS)
        _pass_if_done(progress)
    elif side:
        progress.outcome = "wrong_side"
    elif asked * away >= UNDER_WAY and progress.time - progress.due > SLOW_SECONDS:
        progress.hint = progress.hint or "turn_further"
    elif progress.jumps or progress.steps[progress.answered].slowly or progress.link.is_thin:
        progress.hint = progress.hint or "turn_slowly"


def _return(progress: Progress, side: int | None, away: float) -> None:
    came_from = progress.steps[progress.answered - 1].side
    if side == -came_from:
        progress.outcome = "turned_early"
        return
    _pass_if_done(progress)
    if progress.outcome or came_from * away > RETURNED:
        return
    if progress.answered < len(progress.steps):
        _wait(progress)
    elif len(progress.steps) < MOST_STEPS:
        progress.steps += (Step(_sides_not_travelled(progress)[0], SHORT_WAIT[1], slowly=True),)
        _wait(progress)
    else:
        progress.outcome = "no_movement"


def _look_both_ways(progress: Progress) -> None:
    """The person may have been caught in mid-turn, so any pose that was seen may be their rest."""
    turns = progress.turns if {"left", "right"} <= progress.merits.keys() else frozenset()
    for rest in (each / 100 for each in turns if abs(each) <= 100 * MOST_RESTING_TURN):
        if travelled(turns, rest, LEFT) and travelled(turns, rest, RIGHT):
            progress.outcome, progress.answered = "live", 2
            return
    if len(missing := _sides_not_travelled(progress)) == 1:
        progress.steps, progress.answered = (Step(-missing[0], 0), Step(missing[0], 0)), 1


def _sides_not_travelled(progress: Progress) -> list[int]:
    return [side for side in (LEFT, RIGHT) if not travelled(progress.turns, progress.rest, side)]


def _pass_if_done(progress: Progress) -> None:
    if progress.answered == len(progress.steps) and not _sides_not_travelled(progress):
        progress.outcome = "live"


def _wait(progress: Progress) -> None:
    """The time to answer runs from when the prompt is due, so holding frames back gains nothing."""
    allowance = progress.link.allowance
    progress.phase = "waiting"
    progress.due = progress.time + progress.steps[progress.answered].wait_with(allowance)
    to_answer = ANSWER_SECONDS if progress.answered else FIRST_ANSWER_SECONDS
    progress.deadline = progress.due + to_answer + allowance


def _enter(progress: Progress, phase: Phase, seconds: float) -> None:
    progress.phase, progress.due = phase, progress.time
    progress.deadline = progress.time + seconds + progress.link.allowance
