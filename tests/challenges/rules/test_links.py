"""The rules on slow links, in poor light and beside other faces. Heads move by the clock."""

from random import Random

import pytest

from gaussianface.challenges.rules import Arrival, Seen, advance, excuse_stall, start
from gaussianface.challenges.rules.link import MOST_ALLOWANCE
from gaussianface.challenges.rules.plan import ANSWER_SECONDS
from gaussianface.challenges.rules.steps import MOST_EXCUSED_SECONDS
from simulated_turns import OWNER, SAME_SCORE, Person, recording, run, run_over

QUICK, SLOW = {"speed": 1.4, "delay": 0.3}, {"speed": 0.3, "delay": 2.4}
AT_REST = Seen(0, 0, OWNER)


@pytest.mark.parametrize("delay", [0.4, 1.0])
@pytest.mark.parametrize("mover", [QUICK, SLOW], ids=["quick", "slow"])
def test_an_owner_is_live_on_a_slow_link(delay, mover):
    assert {run_over(Person(**mover), delay, seed).outcome for seed in range(8)} == {"live"}


def test_a_link_that_cannot_carry_a_challenge_is_named_and_counts_no_try():
    waiting_for_each_reply = run(Person(), rate=0.5)[-2]
    for last in (run_over(Person(), delay=2), waiting_for_each_reply):
        assert (last.hint, last.prompted) == ("slow_connection", False)


@pytest.mark.parametrize("pause", [1.2, 5.5, 8.0])
def test_a_recording_that_pretends_to_have_a_slow_link_passes_no_other_plans(pause):
    """Each pause is long enough for one timing, and none fits both."""
    sides, passed = (1, -1, -1, 1), set()
    played = recording(sides, pause)

    def camera(now, prompt):
        return played(max(0, now - 7 + min(pause, 6)), prompt)

    for seed in range(300):
        steps = start("prompts", 0, Random(seed), SAME_SCORE).steps
        if tuple(step.side for step in steps) != sides:
            continue
        if run_over(camera, 0, seed, claimed=2.8).outcome == "live":
            passed.add(any(step.wait > ANSWER_SECONDS for step in steps))
    assert passed == ({False} if pause < ANSWER_SECONDS + MOST_ALLOWANCE else set())


def test_frames_that_come_together_cannot_answer_a_prompt_that_was_not_sent():
    waiting = next(each for each in run(Person()) if each.answered and each.phase == "waiting")
    side = waiting.steps[waiting.answered].side
    for position, turn in enumerate([0, 0.1, 0.2, 0.3]):
        seen = Seen(side * turn, 0, OWNER)
        waiting = advance(waiting, waiting.due + 1, seen, Arrival(position, 4))
    assert waiting.outcome == "turned_early"


def test_a_stall_of_the_service_is_given_back_once_and_within_a_bound():
    before = next(each for each in run(Person()) if each.answered and each.phase == "waiting")
    now = before.time
    assert excuse_stall(before, now, now + 0.3) == before
    # Both requests waited through the same stall.
    after = excuse_stall(excuse_stall(before, now, now + 2.5), now + 0.2, now + 2.5)
    assert (after.due - before.due, after.deadline - before.deadline) == pytest.approx((2, 2))
    assert not after.is_in_step_with(before)  # Or it might be stored under one plan alone.
    longest = excuse_stall(after, now + 3, now + 60)
    assert longest.deadline - before.deadline == pytest.approx(MOST_EXCUSED_SECONDS)


@pytest.mark.parametrize(
    ("kind", "fault", "hint"),
    [
        ("prompts", "too_dark", "more_light"),
        ("turn", "too_dark", "more_light"),
        ("prompts", "rivalled", "several_faces"),
    ],
)
def test_the_try_begins_only_once_the_person_has_put_the_picture_right(kind, fault, hint):
    person = Person()
    states = run(lambda now, prompt: person(now, prompt)._replace(**{fault: now < 9}), kind)
    assert {(each.hint, each.prompted) for each in states[1:90]} == {(hint, False)}
    assert states[-1].outcome == "live"


def test_a_black_frame_gets_no_hint_unless_the_last_was_black_too():
    progress, hints = start("prompts", 0, Random(0), SAME_SCORE), []
    for tick, black in enumerate([False, True, False, True, True]):
        progress = advance(progress, tick / 10, None if black else AT_REST, black=black)
        hints.append(progress.hint)
    assert hints == [None, None, None, None, "more_light"]
