"""Badges come and go without touching the person, and an id can pass to somebody else."""

import pytest

from calls import enrol, listed, make_key, path_of, put, trail, update, verify
from challenging import turning
from photos import ONE, STRANGER, TWO
from servers import bearer, problem


def show(server, badge):
    return server.post("/v1/challenges", json={"badge": badge})


def test_a_person_needs_no_face_and_put_changes_only_what_it_names(server):
    made = put(server, "ada", name="Ada", email="ada@example.org", external_id="E1")
    again = put(server, "ada", groups=["staff"])
    assert (made.status_code, again.status_code) == (201, 200)
    assert again.json() == made.json() | {"groups": ["staff"]}
    assert (made.json()["state"], made.json()["badges"]) == ("invited", ["ada"])
    assert problem(verify(server, "ada", TWO))[1] == "not_found"
    assert enrol(server, "ada", ONE).json()["uid"] == made.json()["uid"]
    assert (listed(server, state="active"), listed(server, q="example.org")) == (["ada"], ["ada"])
    assert problem(put(server, "nobody", subject_id="other"))[0] == 422


def test_a_badge_is_lost_and_issued_again(server):
    uid = enrol(server, "ada", TWO, badges="0042, 7").json()["uid"]
    assert problem(show(server, "ada")) == (404, "not_found", "badge")
    passed = turning(server, key="front", badge="0042")
    outcome = passed.look_both_ways()
    assert (outcome["passed"], outcome["subject_id"], outcome["uid"]) == (True, "ada", uid)

    assert problem(put(server, "bob", badges=["0042"])) == (409, "already_exists", "badges")
    assert problem(put(server, "7")) == (409, "already_exists", "subject_id")
    assert listed(server) == ["ada"]
    update(server, "ada", badges=["7"]).raise_for_status()
    assert (passed.outcome()["passed"], show(server, "0042").status_code) == (False, 404)
    assert trail(server)[-1] == ("verify", "0042", "not_found")

    enrol(server, "bob", STRANGER, badges="0042").raise_for_status()
    assert turning(server, badge="0042").look_both_ways()["reason"] == "no_match"
    assert (listed(server, badge="0042"), listed(server, q="0042")) == (["bob"], ["bob"])
    record = server.get(f"{path_of('ada')}/record").json()["trail"]
    assert [each["decision"] for each in record if each["action"] == "verify"] == ["match"]


def test_an_id_is_the_badge_until_a_list_is_given(server):
    enrol(server, "1042", ONE)
    assert show(server, "1042").is_success
    update(server, "1042", subject_id="2077")
    assert [show(server, each).status_code for each in ("1042", "2077")] == [404, 201]
    assert problem(put(server, "other", badges=["2077"]))[0] == 409
    assert update(server, "2077", badges=[]).json()["id_is_badge"] is False
    assert show(server, "2077").status_code == 404
    assert put(server, "other", badges=["2077"]).is_success


@pytest.mark.parametrize(
    "body", [{"badge": None}, {"badge": ""}, {"badge": "1", "subject_id": "a"}, {"badge": 1}]
)
def test_a_challenge_names_one_badge_as_text(server, body):
    assert problem(server.post("/v1/challenges", json=body))[1] == "invalid_request"


def test_the_next_holder_of_an_id_inherits_nothing(server):
    old = enrol(server, "1042", ONE, name="Leaver", groups="vault", badges="9").json()["uid"]
    verify(server, "1042", TWO)
    assert enrol(server, "1042", TWO, replace=True).json()["uid"] == old  # The same person.
    new = enrol(server, "1042", STRANGER, replace=True, groups="staff").json()["uid"]
    record = server.get(f"{path_of('1042')}/record").json()
    subject = record["subject"]
    assert (subject["name"], subject["groups"], subject["badges"]) == (None, ["staff"], ["1042"])
    assert [(each["action"], each["uid"]) for each in record["trail"]] == [("enrol", new)]
    assert new != old
    staff = bearer(make_key(server, role="admin", groups=["staff"]).json()["key"])
    assert len(server.get("/v1/audit", headers=staff).json()["entries"]) == 1

    stale = {"params": {"if_uid": old}}
    for method, rest in [("GET", ""), ("GET", "/record"), ("DELETE", ""), ("DELETE", "/lock")]:
        reply = server.request(method, path_of("1042") + rest, **stale)
        assert problem(reply) == (409, "conflict", "if_uid")
    for call in (enrol, verify):
        assert problem(call(server, "1042", STRANGER, if_uid=old))[1] == "conflict"
    assert problem(server.put(path_of("free"), json={}, **stale))[0] == 404
    assert server.delete(f"{path_of('1042')}/trail", **stale).is_success
    assert {each["uid"] for each in server.get("/v1/audit").json()["entries"]} == {None, new}
    assert listed(server) == ["1042"]
