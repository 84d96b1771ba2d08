"""The rules on what the shipped networks read from frames."""

from functools import cache

import numpy as np
import pytest

from gaussianface.challenges.rules import Seen
from gaussianface.imaging.decode import decode
from heads import Follower, head_frame, print_frame
from photos import ONE, STRANGER
from simulated_turns import outcome


@pytest.fixture(scope="module")
def see(verifier):
    network = verifier.observer.pose

    @cache
    def see(frame, anchor):
        verdict = verifier.verify(anchor, frame)
        face = verdict.faces.b
        pose = network.estimate(decode(frame), np.array([*face.landmarks.model_dump().values()]))
        return Seen(*pose, verdict.score, face.warnings, face.quality.information)

    return see


def outcome_of(follower, see, kind):
    anchor = follower(None)
    return outcome(lambda now, prompt: see(follower(prompt), anchor), kind=kind, rate=4)


@pytest.mark.parametrize("kind", ["prompts", "turn"])
@pytest.mark.parametrize("photo", [ONE, STRANGER], ids=lambda path: path.stem)
def test_a_head_passes_and_its_folded_print_does_not(see, kind, photo):
    assert outcome_of(Follower(photo), see, kind) == "live"
    assert outcome_of(Follower(photo, print_frame), see, kind) == "timed_out"


@pytest.mark.parametrize("kind", ["prompts", "turn"])
def test_a_stranger_cannot_turn_for_the_owners_print(see, kind):
    def frame(degrees, photo):
        return head_frame(degrees, STRANGER) if degrees else print_frame(0, photo, "flat")

    assert outcome_of(Follower(ONE, frame), see, kind) != "live"
