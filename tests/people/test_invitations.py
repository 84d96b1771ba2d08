"""An invitation adds a face and consent, and lasts only while the person may get in."""

from datetime import UTC, datetime

import pytest

from calls import enrol, listed, make_key, path_of, trail, update, verify
from challenging import turning
from clocks import clock
from heads import head_frame
from photos import ONE, STRANGER, TWO
from servers import bearer, problem
from tenants import secret_of, using

WEEK = 604_800


def invite(server, subject="ada", **fields):
    return turning(server, subject_id=subject, enrol=True, expires_in=WEEK, **fields)


def open_ids(server, **options):
    return [e["id"] for e in server.get("/v1/invitations", params=options).json()["invitations"]]


def subject(server, subject_id="ada"):
    return server.get(path_of(subject_id)).json()


def in_an_hour():
    return datetime.fromtimestamp(clock() + 3600, UTC).isoformat()


def pass_the_end_date(server):
    update(server, "ada", valid_until=in_an_hour())
    clock.advance(7200)


def withdraw(server):
    update(server, "ada", consent={"method": "form"})
    update(server, "ada", consent=None)


LOSSES = {
    "suspended": lambda server: update(server, "ada", suspended=True),
    "ended": lambda server: update(server, "ada", valid_until="2001-01-01", groups=[]),
    "end date reached": pass_the_end_date,
    "withdrawn": withdraw,
}


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_it_dies_with_the_access_and_does_not_come_back_with_it(server, lose):
    link = invite(server, groups=["vault"], valid_until="2099-01-01")
    lose(server)
    update(server, "ada", suspended=False, valid_until=None, consent={"method": "form"})
    assert open_ids(server) == []
    link.send(head_frame(0))
    assert server.get(link.path).json().get("state") in ("expired", None)
    assert subject(server)["faces"] == []


def test_it_dies_in_the_middle_of_a_try(server):
    link = invite(server)
    link.until_prompted()
    update(server, "ada", suspended=True)
    assert (link.look_both_ways()["state"], subject(server)["faces"]) == ("expired", [])


def test_using_it_changes_no_details_and_ends_the_others(server):
    first, second = (invite(server, name="Ada", groups=["vault"]) for _ in "12")
    assert (subject(server)["state"], subject(server)["groups"]) == ("invited", ["vault"])
    update(server, "ada", groups=["staff"], subject_id="lovelace")
    assert first.look_both_ways(consent=True)["passed"]
    assert (listed(server), subject(server, "lovelace")["groups"]) == (["lovelace"], ["staff"])
    assert (open_ids(server), second.outcome()["state"]) == ([], "expired")


def test_it_survives_a_failed_try_a_cancelled_one_and_a_silent_one(server):
    link = invite(server)
    link.until_prompted()
    server.post(f"{link.path}/stop", headers=bearer(link.token)).raise_for_status()
    assert (link.outcome()["state"], link.outcome()["reason"]) == ("waiting", "abandoned")
    link.until_prompted()
    assert link.outcome()["reason"] is None
    clock.advance(86_400)
    assert link.outcome()["state"] == "waiting"
    assert link.answer(lambda _: head_frame(0))["reason"] == "timed_out"
    (listed_one,) = server.get("/v1/invitations").json()["invitations"]
    assert (listed_one["reason"], listed_one["expires_at"]) == (
        "timed_out",
        link.made["expires_at"],
    )
    assert link.look_both_ways()["passed"]


def test_they_are_listed_in_pages_and_cancelled_within_the_keys_groups(server):
    enroller = make_key(server, role="enrol").json()
    links = [invite(server, name, groups=[name]) for name in "ab"]
    links.append(invite(server, "c", key=enroller["key"]))
    ids = [each.made["challenge_id"] for each in links]
    page = server.get("/v1/invitations?limit=2").json()
    assert (open_ids(server), open_ids(server, cursor=page["next"])) == (ids, ids[2:])
    with using(server, secret_of(server, "admin", groups=["b"])):
        assert open_ids(server) == ids[1:2]
        assert [server.delete(f"/v1/invitations/{i}").status_code for i in ids] == [404, 204, 404]
    assert trail(server)[-1] == ("update", "b", "invitation_cancelled")
    server.delete(f"/v1/keys/{enroller['key_id']}")
    server.delete(path_of("a"))
    assert (open_ids(server), listed(server)) == ([], ["b", "c"])
    assert {each.send(head_frame(0)).status_code for each in links} == {401}


def test_only_an_admin_and_new_consent_end_a_withdrawal(server):
    enrol(server, "ada", ONE, consent_method="form", groups="vault")
    assert update(server, "ada", consent=None).json()["state"] == "consent_withdrawn"
    link = {"subject_id": "ada", "enrol": True}
    with using(server, secret_of(server, "enrol")) as key:
        refused = [enrol(server, "ada", STRANGER, consent_method="form")]
        refused.append(server.post("/v1/challenges", json=link))
    refused += [enrol(server, "ada", ONE, **o) for o in ({}, {"force": True}, {"replace": True})]
    refused.append(enrol(server, "ada", ONE, consent_method="form", consent_given_at="2020-01-01"))
    assert {problem(each)[1] for each in refused} == {"consent_required"}

    enrol(server, "stranger", STRANGER)
    compreface = {"headers": {"x-api-key": "chief"}, "json": {"subject": "ada"}}
    assert server.put("/api/v1/recognition/subjects/stranger", **compreface).is_client_error
    photo = {"headers": {"x-api-key": key}, "files": {"file": STRANGER.read_bytes()}}
    assert server.post("/api/v1/recognition/faces?subject=ada", **photo).is_client_error
    assert (subject(server)["faces"], listed(server, state="consent_withdrawn")) == ([], ["ada"])

    invitation = invite(server)
    assert invitation.look_both_ways()["reason"] == "consent_required"
    assert invitation.look_both_ways(consent=True)["passed"]
    assert (subject(server)["state"], subject(server)["groups"]) == ("active", ["vault"])


def test_a_link_that_replaces_gives_its_details_to_the_next_holder_alone(server):
    old = enrol(server, "ada", TWO, groups="vault", valid_until="2001-01-01").json()["uid"]
    link = invite(server, replace=True, groups=["staff"], valid_until="2099-01-01")
    assert (subject(server)["state"], subject(server)["groups"]) == ("expired", ["vault"])
    outcome = link.look_both_ways(STRANGER)
    assert (outcome["passed"], outcome["uid"]) == (True, subject(server)["uid"])
    assert (subject(server)["state"], subject(server)["groups"]) == ("active", ["staff"])
    assert outcome["uid"] != old
    assert not verify(server, "ada", TWO).json()["match"]


def test_a_link_that_replaces_ends_those_of_the_last_holder(server):
    leavers = invite(server, name="Leaver")
    link = invite(server, name="Next", replace=True)
    assert open_ids(server) == [link.made["challenge_id"]]
    assert leavers.outcome()["state"] == "expired"


def test_a_next_holders_impossible_details_are_refused_before_they_get_the_link(server):
    enrol(server, "ada", ONE, badges="1", groups="staff", valid_from="2090-01-01")
    server.put(path_of("bob"), json={"badges": ["2"]})
    link = {"subject_id": "ada", "enrol": True, "replace": True}
    with using(server, secret_of(server, "admin", groups=["staff"])):
        for field, details in {
            "badges": {"badges": ["2"]},
            "groups": {"groups": ["vault"]},
            "valid_until": {"valid_from": "2031-01-01", "valid_until": "2030-01-01"},
        }.items():
            assert problem(server.post("/v1/challenges", json=link | details))[2] == field
        invite(server, replace=True, badges=["1"], valid_until="2080-01-01")


def test_an_enrol_key_invites_but_changes_nobody(server):
    enrol(server, "ada", ONE, groups="staff")
    with using(server, secret_of(server, "enrol")):
        body = {"subject_id": "ada", "enrol": True, "groups": ["vault"]}
        assert problem(server.post("/v1/challenges", json=body)) == (403, "forbidden", "groups")
        assert invite(server, "late", valid_until="2001-01-01").made["warnings"] == ["expired"]
        assert "expired" in enrol(server, "late", STRANGER).json()["warnings"]


def test_a_face_that_is_already_somebodys_is_shown_on_the_person_and_in_the_trail(server):
    enrol(server, "barred", TWO)
    update(server, "barred", suspended=True)
    refused = server.post("/v1/challenges", json={"subject_id": "barred", "enrol": True})
    assert problem(refused)[1] == "inactive"
    assert invite(server).look_both_ways()["passed"]
    assert subject(server)["also_enrolled_as"] == "barred"
    assert trail(server, decision="already_enrolled") == [("update", "ada", "already_enrolled")]
    assert "barred" not in server.get(f"{path_of('ada')}/record").text
    server.delete(path_of("barred"))
    assert subject(server)["also_enrolled_as"] is None
