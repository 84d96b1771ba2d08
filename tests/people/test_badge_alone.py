"""Somebody who passes by badge alone is stopped by every rule, and never passes a face check."""

import pytest

from calls import enrol, listed, make_key, path_of, put, trail, update, verify
from challenging import turning
from clocks import clock
from gaussianface.client import Client
from other_clients import call
from photos import ONE, STRANGER, TWO
from servers import bearer, problem


def present(server, badge="7", key="front"):
    return server.post("/v1/doors/badge", json={"badge": badge}, headers=bearer(key))


@pytest.fixture
def ada(server):
    return put(server, "ada", badges=["7"], badge_alone=True, groups=["staff"]).json()


def test_only_a_marked_person_passes_and_the_trail_says_so(server, ada):
    enrol(server, "bob", ONE).raise_for_status()
    put(server, "cy").raise_for_status()
    key = make_key(server, challenge_only=True, badge_only=True).json()["key"]
    with Client(server.url, key) as door:
        passed, held = door.present_badge("7"), door.present_badge("bob")
    assert (bool(passed), passed.uid) == (True, ada["uid"])
    assert (bool(held), held.subject_id) == (False, "bob")
    assert [problem(present(server, each))[1] for each in ("cy", "ada")] == ["not_found"] * 2
    assert [entry[1:] for entry in trail(server, action="verify")] == [
        ("ada", "badge_alone"),
        ("cy", "not_found"),
        ("ada", "not_found"),
    ]
    assert len(trail(server, decision="refused")) == 2
    assert server.get(path_of("ada")).json()["active_at"] > ada["active_at"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"suspended": True}, "inactive"),
        ({"valid_until": "2001-01-01"}, "inactive"),
        ({"valid_from": "2999-01-01"}, "inactive"),
        ({"groups": ["visitors"]}, "forbidden"),
        ({"badges": []}, "not_found"),
        ({"badge_alone": False}, "not_found"),
    ],
)
def test_each_rule_still_stops_them(server, ada, change, code):
    key = make_key(server, groups=["staff"]).json()["key"]
    assert present(server, key=key).json()["admitted"]
    update(server, "ada", **change).raise_for_status()
    assert problem(present(server, key=key))[1] == code == trail(server)[-1][2]


def test_no_face_check_passes_for_it_and_it_lifts_no_lock(server, ada):
    assert problem(server.post("/v1/challenges", json={"badge": "7"}))[1] == "not_found"
    enrol(server, "ada", ONE).raise_for_status()
    assert not turning(server, badge="7").look_both_ways(STRANGER)["passed"]
    for _ in range(4):
        assert present(server).json()["admitted"]
        assert not verify(server, "ada", STRANGER).json()["match"]
    assert problem(present(server))[1] == "locked"
    clock.advance(31)
    assert present(server).json()["admitted"]


def test_only_an_admin_sets_it(server):
    enroller = bearer(make_key(server, role="enrol").json()["key"])
    assert server.put(path_of("x"), json={"badge_alone": True}, headers=enroller).status_code == 403
    link = {"subject_id": "x", "enrol": True, "badge_alone": True}
    assert server.post("/v1/challenges", json=link, headers=enroller).status_code == 422
    assert enrol(server, "x", ONE, badge_alone=True).status_code == 422
    assert put(server, "x", badge_alone="yes").status_code == 422


def test_it_outlasts_a_withdrawal_and_a_new_id_but_not_the_person(server, ada):
    enrol(server, "ada", ONE, consent_method="form").raise_for_status()
    update(server, "ada", consent=None, subject_id="lovelace").raise_for_status()
    assert present(server).json()["subject_id"] == "lovelace"
    server.delete(path_of("lovelace"), params={"erase_trail": True}).raise_for_status()
    assert problem(present(server))[1] == "not_found"


def test_the_next_holder_of_the_id_inherits_nothing(server, ada):
    assert enrol(server, "ada", TWO, replace=True, badges="7").json()["uid"] != ada["uid"]
    assert server.get(path_of("ada")).json()["groups"] == []
    assert not present(server).json()["admitted"]


@pytest.mark.parametrize(("source", "target"), [("ada", "bob"), ("bob", "ada")])
def test_a_merge_spreads_it_to_no_other_badge(server, ada, source, target):
    enrol(server, "bob", ONE, badges="8").raise_for_status()
    call(server, "PUT", f"/recognition/subjects/{source}", json={"subject": target})
    assert listed(server) == [target]
    assert [present(server, badge).json()["admitted"] for badge in "78"] == [False, False]
