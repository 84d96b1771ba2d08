"""What whoever holds a challenge's link can read."""

import pytest

from calls import enrol
from challenging import turning
from clocks import clock
from heads import head_frame
from photos import ONE, STRANGER, TWO
from servers import problem

pytestmark = pytest.mark.parametrize("running", ["sqlite"], indirect=True)


def test_an_owner_and_a_stranger_read_the_same_and_no_name(server):
    enrol(server, "ada", TWO, name="Ada King")
    owner, stranger = (turning(server, subject_id="ada") for _ in range(2))
    assert owner.look_both_ways(ONE)["passed"] != stranger.look_both_ways(STRANGER)["passed"]
    assert owner.instructions() == stranger.instructions()
    assert "ada" not in str(owner.instructions()).lower()


def test_a_try_that_was_not_live_says_why(server):
    (challenge := turning(server, liveness_only=True)).until_prompted()
    clock.advance(25)
    challenge.send(head_frame(0))
    assert challenge.instructions()["reason"] == "timed_out"


def test_an_invitation_says_whom_it_enrols_until_it_is_used_and_why_it_refused(server):
    enrol(server, "ada", TWO, name="Ada King")
    invitation = turning(server, subject_id="ada", enrol=True)
    invitation.look_both_ways(STRANGER)
    refused = invitation.instructions()
    assert (refused["enrols"], refused["reason"]) == ("Ada King", "unlike_other_faces")
    assert invitation.look_both_ways(ONE)["passed"]
    assert invitation.instructions()["enrols"] is None


def test_a_language_must_look_like_one(server):
    reply = server.post("/v1/challenges", json={"liveness_only": True, "lang": "../en"})
    assert problem(reply) == (422, "invalid_request", "lang")
