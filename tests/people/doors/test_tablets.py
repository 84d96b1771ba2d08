"""Pairing a tablet, and what may open its lock."""

import pytest

from calls import enrol, make_key, path_of, put, trail
from challenging import turning
from clocks import clock
from gaussianface.client import Client
from photos import ONE, STRANGER, TWO
from servers import bearer, problem


def pair(server, code):
    return server.post("/v1/doors/pair", json={"code": code}, headers={"Authorization": ""})


@pytest.fixture
def admin(server):
    with Client(server.url, "chief") as client:
        yield client


def test_a_code_fetches_a_narrow_key_once(server, admin):
    code = admin.create_pairing("Lobby", groups=["staff"]).code
    assert server.get("/v1/whoami", headers=bearer(code)).status_code == 401
    key = pair(server, f" {code.lower().replace('0', 'o').replace('-', ' ')}").json()["key"]
    rights = server.get("/v1/whoami", headers=bearer(key)).json()
    limits = [rights[name] for name in ("name", "role", "challenge_only", "groups", "max_fmr")]
    assert limits == ["Lobby", "door", True, ["staff"], 1e-4]
    assert server.post("/v1/doors/pairings", json={"name": "x"}, headers=bearer(key)).is_error
    cancelled, old = admin.create_pairing("Yard"), admin.create_pairing("Roof")
    admin.revoke_key(cancelled.key_id)
    for wrong in (code, cancelled.code, key, ""):
        assert problem(pair(server, wrong)) == (404, "not_found", "code")
    clock.advance(601)
    assert pair(server, old.code).status_code == 404


def test_only_a_live_match_or_a_marked_badge_at_that_tablet_opens(server, admin):
    enrol(server, "ada", ONE, groups="staff").raise_for_status()
    for name in ("staff", "visitors"):
        put(server, name, badge_alone=True, groups=[name]).raise_for_status()
    tablet = pair(server, admin.create_pairing("Lobby").code).json()["key"]
    elsewhere = pair(server, admin.create_pairing("Yard").code).json()["key"]
    takes_photos = make_key(server, groups=["staff"]).json()["key"]

    def present(key, badge):
        reply = server.post("/v1/doors/badge", json={"badge": badge}, headers=bearer(key))
        assert reply.json()["admitted"]

    def opens():
        nonlocal cursor
        found = relay.door_decisions(cursor)
        cursor = found.next
        return [(each.open, each.subject_id) for each in found.decisions]

    clock.slow_down()
    present(tablet, "staff")
    with Client(server.url, takes_photos) as relay:
        cursor = None
        assert opens() == []
        present(elsewhere, "staff")
        files, headers = {"image": TWO.read_bytes()}, bearer(takes_photos)
        assert server.post(f"{path_of('ada')}/verify", files=files, headers=headers).json()["match"]
        present(tablet, "visitors")
        present(tablet, "staff")
        claim = {"id": "a" * 8, "reason": "match", "open": True, "badge": "ada"}
        body = {"status": "online", "visits": [claim]}
        server.post("/v1/doors/reports", json=body, headers=bearer(tablet)).raise_for_status()
        assert opens() == [(False, None), (True, "staff"), (False, "ada")]
        own = turning(server, key=tablet, files={"reference": STRANGER.read_bytes()})
        assert own.look_both_ways(STRANGER)["passed"]
        assert opens() == [(False, None)]
        assert turning(server, key=tablet, badge="ada").look_both_ways(TWO)["passed"]
        assert opens() == [(True, "ada")]


def test_an_admin_of_other_groups_cannot_pose_as_the_door(server, admin):
    admin.create_pairing("Vault", groups=["staff"])
    for group, status in [("visitors", 403), ("staff", 201)]:
        theirs = bearer(make_key(server, group, role="admin", groups=[group]).json()["key"])
        for route, more in [("doors/pairings", {}), ("keys", {"role": "enrol"})]:
            made = server.post(f"/v1/{route}", json={"name": " Vault", **more}, headers=theirs)
            assert made.status_code == status


def test_a_badge_that_the_line_held_up_admits_nobody(server):
    put(server, "ada", badge_alone=True).raise_for_status()
    clock.slow_down()
    receipt = server.post("/v1/doors/reports", json={"status": "online"}).json()
    body = {"badge": "ada", "shown_at": receipt["time"]}
    assert server.post("/v1/doors/badge", json=body).json()["admitted"]
    clock.advance(4)
    assert problem(server.post("/v1/doors/badge", json=body))[1] == "conflict"
    assert [entry[2] for entry in trail(server, action="verify")] == ["badge_alone", "conflict"]
