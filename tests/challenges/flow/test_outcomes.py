"""A pass holds only while the challenge's key could admit that subject."""

import os
import subprocess
import sys

import pytest

from calls import enrol, make_key, path_of, update, verify
from challenging import turning
from clocks import clock
from databases import execute
from photos import ONE, STRANGER, TWO

PURPOSES = {"verify": {"subject_id": "ada"}, "search": {"search": True}}
REFUSED = {"passed": False, "live": False, "verdict": None, "enrolment": None}


@pytest.fixture
def key(server):
    enrol(server, "ada", TWO, groups="staff", consent_method="signed form")
    return make_key(server, groups=["staff"]).json()


def passed(server, key, **fields):
    challenge = turning(server, key=key["key"], **fields)
    assert challenge.look_both_ways()["passed"]
    return challenge


def delete_first_face(server, _):
    first = server.get(path_of("ada")).json()["faces"][0]["face_id"]
    enrol(server, "ada", ONE).raise_for_status()
    return server.delete(f"{path_of('ada')}/faces/{first}")


def lock(server, _):
    return [verify(server, "ada", STRANGER) for _ in range(5)][-1]


def replace_and_lose_the_trail(server, _):
    reply = enrol(server, "ada", ONE, replace=True)
    execute(server.database, "DELETE FROM audit")
    return reply


def delete_a_face_and_rename(server, _):
    delete_first_face(server, _).raise_for_status()
    update(server, "ada", subject_id="lovelace").raise_for_status()
    return update(server, "lovelace", subject_id="ada")


CHANGES = {
    "suspended": (lambda server, _: update(server, "ada", suspended=True), "inactive"),
    "expired": (lambda server, _: update(server, "ada", valid_until="2001-01-01"), "inactive"),
    "withdrawn": (lambda server, _: update(server, "ada", consent=None), "not_found"),
    "replaced": (lambda server, _: enrol(server, "ada", ONE, replace=True), "not_found"),
    "replaced with no trail": (replace_and_lose_the_trail, "not_found"),
    "one face deleted": (delete_first_face, "not_found"),
    "one face deleted, and renamed": (delete_a_face_and_rename, "not_found"),
    "out of the group": (lambda server, _: update(server, "ada", groups=[]), "forbidden"),
    "locked": (lock, "locked"),
    "key revoked": (lambda server, key: server.delete(f"/v1/keys/{key['key_id']}"), "unauthorized"),
}


@pytest.mark.parametrize(("change", "reason"), CHANGES.values(), ids=CHANGES)
def test_whatever_narrows_access_takes_a_pass_back(server, key, change, reason):
    challenges = {name: passed(server, key, **fields) for name, fields in PURPOSES.items()}
    change(server, key).raise_for_status()
    for purpose, challenge in challenges.items():
        outcome = server.get(challenge.path).json()  # An admin's wider key changes nothing.
        assert {name: outcome[name] for name in REFUSED} == REFUSED
        assert outcome["reason"] == reason
        assert outcome["subject_id"] == (None if purpose == "search" else "ada")


def test_a_pass_with_no_subject_ends_with_its_key(server):
    key = make_key(server).json()
    challenge = passed(server, key, liveness_only=True)
    execute(server.database, f"UPDATE keys SET expires_at = {clock() - 1}")
    outcome = server.get(challenge.path).json()
    assert (outcome["passed"], outcome["live"], outcome["reason"]) == (False, False, "unauthorized")


def test_other_changes_leave_a_pass_which_follows_its_subject(server, key):
    challenge = passed(server, key, subject_id="ada")
    enrol(server, "ada", ONE).raise_for_status()
    update(server, "ada", name="Ada", subject_id="lovelace").raise_for_status()
    enrol(server, "ada", STRANGER).raise_for_status()
    outcome = challenge.outcome()
    assert (outcome["passed"], outcome["verdict"]["match"]) == (True, True)
    assert outcome["subject_id"] == outcome["verdict"]["subject_id"] == "lovelace"


def test_somebody_who_starts_later_is_enrolled_all_the_same(server):
    link = turning(server, subject_id="bo", enrol=True, valid_from="2099-01-01")
    assert link.look_both_ways()["passed"]


RELEASED_READER = """
import sys, gaussianface
from gaussianface.client import Client, ServiceError
url, source, *ids = sys.argv[1:]
assert gaussianface.__file__.startswith(source)
with Client(url, "chief") as client:
    for outcome in map(client.challenge, ids):
        print(bool(outcome), outcome.reason)
    try:
        client.create_challenge()
    except ServiceError as error:
        print(error.code)
    print(client.challenge(client.create_challenge(liveness_only=True).challenge_id).purpose)
"""


def test_the_released_client_reads_a_pass_that_was_taken_back(server, key, third_release):
    ids = [passed(server, key, **fields).made["challenge_id"] for fields in PURPOSES.values()]
    update(server, "ada", suspended=True)
    source = next(third_release.folder.glob("source/**/gaussianface")).parent
    printed = subprocess.check_output(
        [sys.executable, "-c", RELEASED_READER, server.url, source, *ids],
        env=os.environ | {"PYTHONPATH": str(source)},
        text=True,
    )
    assert printed.splitlines() == [*["False inactive"] * 2, "invalid_request", "liveness"]
