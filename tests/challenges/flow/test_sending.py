"""Frames that are sent together or without waiting, and a service with no room."""

import time

import pytest

from calls import enrol, make_key, trail
from challenging import Challenge, turning
from clocks import clock
from gaussianface.challenges.running import KEPT_SECONDS, PLACES_A_WORKER
from heads import Follower, head_frame, sweep
from photos import STRANGER, TWO
from servers import bearer, problem

pytestmark = pytest.mark.parametrize("running", ["sqlite"], indirect=True)


def test_frames_come_together_and_overtaken_ones_are_dropped(server):
    enrol(server, "ada", TWO)
    challenge, owner = Challenge(server, subject_id="ada"), Follower()
    reply, sequence = challenge.send(owner(None)).json(), 0
    while reply["state"] == "running":
        sequence += 2
        frames = [owner(reply["prompt"]) for _ in range(2)]
        reply = challenge.send_together(frames, sequence=sequence, round_trip=0.8).json()
        both_sides = [head_frame(degrees) for degrees in (-42, -42, 42, 42)]
        assert challenge.send_together(both_sides, sequence=sequence - 1).json() == reply
    assert challenge.outcome()["passed"]


def test_a_second_device_takes_over_only_before_the_first_prompt(server):
    invitation, in_use = turning(server, subject_id="bo", enrol=True), (409, "conflict", "device")
    invitation.send(head_frame(0, STRANGER), device="laptop").raise_for_status()
    invitation.send(head_frame(0), device="phone").raise_for_status()
    assert problem(invitation.send(head_frame(0, STRANGER), device="laptop", sequence=1)) == in_use
    assert invitation.send(head_frame(0), device="phone").json()["prompt"] == "turn_left"
    for device in ("laptop", ""):
        assert problem(invitation.send(head_frame(0, STRANGER), device=device)) == in_use
    assert invitation.look_both_ways(device="phone")["passed"]
    assert Challenge(server, subject_id="bo").answer(Follower())["passed"]


def test_a_request_takes_at_most_eight_frames(server):
    reply = turning(server, liveness_only=True).send_together([head_frame(0)] * 9)
    assert problem(reply) == (422, "invalid_request", "image")


def test_a_slow_link_is_named_and_counts_no_try(server):
    enrol(server, "ada", TWO)
    challenge = Challenge(server, subject_id="ada")
    for _ in range(6):
        reply = challenge.send(head_frame(0)).json()
        clock.advance(2)
    assert (reply["prompt"], reply["hint"]) == ("face_camera", "slow_connection")
    server.delete(challenge.path)
    assert trail(server, action="verify") == []


def test_a_full_service_turns_new_challenges_away_but_not_one_under_way_or_a_doors(server):
    time.sleep(KEPT_SECONDS)  # The clock is set back after a test, so its places would look active.
    under_way, door = turning(server, liveness_only=True), make_key(server).json()["key"]
    under_way.until_prompted()
    clock.advance(1.5)
    crowd = [Challenge(server, liveness_only=True) for _ in range(PLACES_A_WORKER + 3)]
    replies = [each.send_at_once(head_frame(0)) for each in crowd]
    assert [each.status_code for each in replies[:PLACES_A_WORKER]] == [200] * PLACES_A_WORKER
    assert problem(replies[-1])[:2] == (503, "busy")
    assert crowd[-1].outcome()["state"] == "waiting"
    assert problem(server.post("/v1/challenges", json={"liveness_only": True}))[1] == "busy"
    assert server.post("/v1/challenges", json={"subject_id": "bo", "enrol": True}).is_success
    assert Challenge(server, door, liveness_only=True).send_at_once(head_frame(0)).is_success
    assert under_way.look_both_ways()["passed"]
    assert crowd[-1].send(head_frame(0)).is_success
    time.sleep(KEPT_SECONDS)  # And the crowd's would, to the next test.


def test_the_last_frames_of_a_failed_try_do_not_begin_the_invitation_again(server):
    invitation = turning(server, subject_id="bo", enrol=True)
    invitation.until_prompted()
    server.post(f"{invitation.path}/stop", headers=bearer(invitation.token))
    assert invitation.send(head_frame(0), sequence=9).json()["state"] == "finished"
    assert (invitation.outcome()["state"], invitation.outcome()["reason"]) == (
        "waiting",
        "abandoned",
    )
    for sequence, frame in enumerate(sweep()):
        invitation.send(frame, sequence=sequence)
    assert invitation.outcome()["passed"]
