"""A challenge is one try, and nothing that changes while it runs lets anybody in."""

import pytest

from calls import enrol, identify, listed, make_key, path_of, trail, update, verify
from challenging import Challenge, turning
from databases import execute
from heads import head_frame
from photos import STRANGER, TWO, blank
from servers import bearer, eventually, problem


@pytest.fixture(autouse=True)
def ada(server):
    execute(server.database, "DELETE FROM challenges")
    enrol(server, "ada", TWO)


def failures(server):
    return server.get(path_of("ada")).json()["failures"]


def run_out_of_time(server):
    execute(server.database, "UPDATE challenges SET due_at = 0")


def test_an_abandoned_challenge_counts_only_after_its_first_prompt(server):
    unseen, prompted = (Challenge(server, subject_id="ada") for _ in range(2))
    assert unseen.send(blank()).json()["hint"] == "no_face"
    assert failures(server) == 0
    prompted.until_prompted()
    assert failures(server) == 1
    run_out_of_time(server)
    assert eventually(lambda: trail(server)[1:]) == [("verify", "ada", "abandoned")]
    outcomes = [each.outcome() for each in (unseen, prompted)]
    assert [(each["state"], each["passed"], each["reason"]) for each in outcomes] == [
        ("expired", False, "expired"),
        ("expired", False, "abandoned"),
    ]
    assert unseen.answer(lambda prompt: head_frame(0)) == outcomes[0]
    assert (failures(server), len(trail(server))) == (1, 2)


def test_challenges_opened_together_show_no_more_prompts_than_the_lock_allows(server):
    opened = [turning(server, subject_id="ada") for _ in range(7)]
    prompted = [each.until_prompted()["prompt"] is not None for each in opened]
    assert prompted == [True] * 5 + [False] * 2
    assert opened[-1].outcome()["reason"] == "locked"
    assert problem(server.post("/v1/challenges", json={"subject_id": "ada"}))[:2] == (429, "locked")


def test_the_fifth_try_is_not_locked_out_by_its_own_count(server):
    for _ in range(4):
        verify(server, "ada", STRANGER)
    assert turning(server, subject_id="ada").look_both_ways()["passed"]
    assert failures(server) == 0


def test_a_lock_that_others_earn_meanwhile_holds(server):
    (challenge := turning(server, subject_id="ada")).until_prompted()
    execute(server.database, "UPDATE subjects SET failures = 60, failed_at = 1")
    outcome = challenge.look_both_ways()
    assert (outcome["passed"], outcome["reason"]) == (False, "locked")


def test_searches_count_while_they_run_and_after_they_are_dropped(server):
    opened = [turning(server, search=True) for _ in range(5)]
    assert [each.until_prompted()["prompt"] is not None for each in opened] == [True] * 4 + [False]
    for each in opened:
        assert server.delete(each.path).status_code == 204
    assert trail(server, decision="abandoned") == [("identify", None, "abandoned")] * 4
    assert problem(identify(server, TWO))[1] == "locked"


def test_somebody_who_cannot_turn_loses_no_try(server):
    challenge = Challenge(server, subject_id="ada")
    stopped = server.post(
        f"{challenge.path}/stop?reason=cannot_turn", headers=bearer(challenge.token)
    )
    assert (stopped.json()["state"], stopped.json()["completed"]) == ("finished", False)
    assert (challenge.outcome()["reason"], failures(server)) == ("cannot_turn", 0)


def test_a_subject_who_is_suspended_meanwhile_does_not_pass(server):
    badge, search = turning(server, subject_id="ada"), turning(server, search=True)
    badge.until_prompted()
    search.until_prompted()
    update(server, "ada", suspended=True)
    assert [each.look_both_ways()["reason"] for each in (badge, search)] == ["inactive", "no_match"]


def test_a_challenge_follows_a_change_of_id_and_not_the_old_id(server):
    challenge = turning(server, subject_id="ada")
    update(server, "ada", subject_id="lovelace")
    enrol(server, "ada", STRANGER)
    outcome = challenge.look_both_ways(STRANGER)
    assert (outcome["passed"], outcome["subject_id"]) == (False, "lovelace")


def test_erasure_takes_a_subjects_challenges_and_links(server):
    (running := turning(server, subject_id="ada")).until_prompted()
    (found := turning(server, search=True)).look_both_ways()
    link = turning(server, subject_id="bo", enrol=True)
    enrol(server, "bo", STRANGER)
    for subject in listed(server):
        server.delete(path_of(subject), params={"erase_trail": True})
    assert execute(server.database, "SELECT id FROM challenges") == []
    for each in (running, found, link):
        assert (each.send(head_frame(0)).status_code, server.get(each.path).status_code) == (
            401,
            404,
        )


@pytest.mark.parametrize("change", ["revoked_at = 1", "expires_at = 1"])
def test_a_token_ends_with_its_key(server, change):
    challenge = turning(server, key=make_key(server).json()["key"], subject_id="ada")
    challenge.until_prompted()
    execute(server.database, f"UPDATE keys SET {change}")
    assert challenge.send(head_frame(0)).status_code == 401
    run_out_of_time(server)
    assert server.get(challenge.path).json()["reason"] == "abandoned"


def test_a_fault_in_the_verdict_means_not_passed(server):
    (challenge := turning(server, subject_id="ada")).until_prompted()
    execute(server.database, "UPDATE faces SET checksum = 1")
    outcome = challenge.look_both_ways()
    assert (outcome["passed"], outcome["reason"]) == (False, "unavailable")
    assert trail(server)[1:] == [("verify", "ada", "unavailable")]
