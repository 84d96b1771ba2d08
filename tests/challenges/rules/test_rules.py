from collections import Counter
from itertools import groupby, product
from random import Random

import pytest

from gaussianface.challenges.rules import FRONTAL_SLOTS, MOST_FRAMES, Seen, advance
from gaussianface.challenges.rules.plan import ANSWER_SECONDS, draw_steps
from simulated_turns import OWNER, STRANGER, TARGETS, Person, outcome, recording, run

KINDS = pytest.mark.parametrize("kind", ["prompts", "turn"])


def altered(change, person=None):
    """A person whose frames pass through `change(seen, time)`."""
    person = person or Person()
    return lambda now, prompt: change(person(now, prompt), now)


@KINDS
@pytest.mark.parametrize(
    ("rate", "person"),
    [
        (10, {}),
        (15, {"speed": 2.4, "reach": 0.8}),
        (5, {"delay": 2.5}),
        (2, {"speed": 0.25}),
        (8, {"rest": 0.2, "reach": 0.22}),
    ],
)
def test_a_person_who_follows_the_prompts_is_live(kind, rate, person):
    assert {outcome(Person(**person), kind=kind, seed=n, rate=rate) for n in range(6)} == {"live"}


def test_each_turn_is_asked_for_from_rest_and_only_then_is_it_a_try():
    states = run(Person())
    prompts = [prompt for prompt, _ in groupby(each.prompt for each in states)]
    assert prompts[:-1:2] == ["face_camera"] * len(states[0].steps)
    assert [TARGETS[each] for each in prompts[1::2]] == [step.side for step in states[0].steps]
    first = next(n for n, each in enumerate(states) if each.prompt != "face_camera")
    assert [each.prompted for each in states] == [n >= first for n in range(len(states))]


@KINDS
def test_an_owner_may_overshoot_into_profile_and_lose_frames(kind):
    rng = Random(0)

    def owner():
        person = Person(0.8, 1.6)

        def change(seen, now):
            # Nobody stays in profile, where they cannot see the screen.
            person.reach = {0: 0.8, 0.8: 0.4}.get(round(abs(seen.turn), 2), person.reach)
            if abs(seen.turn) > 0.6:
                return seen._replace(turn=seen.turn / 2.3, likeness=STRANGER)
            return rng.choices([seen, None, seen._replace(likeness=STRANGER)], [90, 8, 2])[0]

        return altered(change, person)

    assert {outcome(owner(), kind=kind, seed=n) for n in range(10)} == {"live"}


def test_a_turn_that_is_too_quick_to_see_is_asked_for_again():
    person, planned = Person(speed=9), len(draw_steps(Random(0)))

    def camera(now, prompt):
        asked = [each for each, _ in groupby(heard for _, heard in person.heard) if TARGETS[each]]
        person.speed = 9 if len(asked) <= planned else 0.6
        return person(now, prompt)

    states = run(camera, rate=5)
    assert states[-1].outcome == "live"
    assert len(states[-1].steps) > len(states[0].steps)
    assert "turn_slowly" in {each.hint for each in states}


def test_the_wrong_side_fails():
    assert outcome(Person(reach=-0.3)) == "wrong_side"


def test_one_slip_of_the_network_is_no_turn():
    slips = altered(lambda seen, now: seen._replace(turn=-0.25) if now == 0.8 else seen)
    assert {outcome(slips, seed=n) for n in range(8)} == {"live"}


@KINDS
@pytest.mark.parametrize("reach", [0, 0.15])
def test_a_face_that_hardly_turns_times_out(kind, reach):
    assert outcome(Person(reach), kind=kind) == "timed_out"


@KINDS
@pytest.mark.parametrize("rate", [1, 3, 10])
@pytest.mark.parametrize("reach", [0.25, 0.5])
def test_three_photos_shown_as_asked_fail_at_any_frame_rate(kind, rate, reach):
    photos = Person(reach, speed=99, delay=0)
    assert outcome(photos, kind=kind, rate=rate) in ("no_movement", "timed_out")


@KINDS
def test_somebody_elses_turns_do_not_count_for_a_print(kind):
    swap = altered(lambda seen, _: seen._replace(likeness=STRANGER) if seen.turn else seen)
    assert outcome(swap, kind=kind) in ("timed_out", "face_changed")


def test_another_face_in_place_of_the_first_fails():
    swap = altered(lambda seen, now: seen._replace(likeness=STRANGER, turn=0) if now > 2 else seen)
    assert outcome(swap) == "face_changed"


@pytest.mark.parametrize("sides", [(1, -1), (1,)])
@pytest.mark.parametrize("pause", [0.9, 1.5])
def test_a_video_that_sweeps_for_ever_never_passes(sides, pause):
    camera = recording(sides, pause, loop=True)
    assert "live" not in {outcome(camera, seed=n) for n in range(30)}


def test_no_order_of_turns_fits_more_than_one_plan_in_twenty():
    rng, fits = Random(0), Counter()
    for _ in range(20_000):
        steps = draw_steps(rng)
        assert {step.side for step in steps} == {1, -1}
        fits[tuple((step.side, step.wait > ANSWER_SECONDS) for step in steps[:4])] += 1
    assert max(fits.values()) / 20_000 < 0.056


def test_a_recording_passes_only_the_plans_that_it_guessed():
    for sides, seed in product([(1, 1, -1, 1), (-1, 1, 1, -1)], range(60)):
        states = run(recording(sides, 1.2), seed=seed)
        plan = [(step.side, step.wait < 1) for step in states[0].steps]
        assert (states[-1].outcome == "live") == (plan == [(side, True) for side in sides])


def test_holding_frames_back_does_not_stretch_the_time_to_answer():
    waiting = next(each for each in run(Person()) if each.answered and each.phase == "waiting")
    late = advance(waiting, waiting.due + ANSWER_SECONDS + 0.1, Seen(0, 0, OWNER))
    assert late.outcome == "timed_out"


def test_frames_after_the_end_change_nothing():
    for end in (run(Person())[-1], run(Person(-0.3))[-1]):
        after = advance(end, end.time + 500, Seen(0, 0, OWNER))
        assert (after.outcome, after.prompt, after.keep) == (end.outcome, None, None)


def test_the_number_of_frames_is_limited():
    states = run(lambda now, prompt: None, rate=100)
    assert (states[-1].outcome, states[-1].frames) == ("too_many_frames", MOST_FRAMES + 1)


@pytest.mark.parametrize(
    ("seen", "hint"),
    [
        (None, "no_face"),
        (Seen(float("nan"), 0, OWNER), "no_face"),
        (Seen(0, 0, None, ["small_face"]), "move_closer"),
        (Seen(0.5, 0, None), "look_straight"),
        (Seen(0, -65, None), "look_straight"),
    ],
)
def test_an_unusable_frame_gets_a_hint_and_no_prompt(seen, hint):
    states = run(lambda now, prompt: seen, rate=0.2)
    assert {(each.hint, each.prompted, each.keep) for each in states[1:-1]} == {(hint, False, None)}


def test_poor_light_gets_a_hint_but_does_not_stop_the_challenge():
    states = run(altered(lambda seen, _: seen._replace(warnings=["dark"])))
    assert (states[1].hint, states[-1].outcome) == ("more_light", "live")


@KINDS
def test_the_kept_frames_are_the_best_of_one_person_and_show_both_sides(kind):
    rng, frames = Random(1), [None]

    def change(seen, now):
        other = now > 1 and rng.random() < 0.1
        information = 1 if other else rng.uniform(0.5, 0.9)
        frames.append(seen._replace(likeness=STRANGER if other else OWNER, information=information))
        return frames[-1]

    states = run(altered(change, Person(speed=0.5)), kind)
    kept = {state.keep: seen for state, seen in zip(states, frames, strict=True) if state.keep}
    assert states[-1].outcome == "live"
    assert {seen.likeness for seen in kept.values()} == {OWNER}
    assert kept["left"].turn > 0.1 > -0.1 > kept["right"].turn
    assert all(abs(kept[slot].turn) <= 0.1 for slot in FRONTAL_SLOTS)
    assert kept["early"].information > 0.75
