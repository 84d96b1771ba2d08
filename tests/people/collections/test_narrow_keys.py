"""A key's limits bind on every route, and no key makes a wider one."""

import re

import pytest
from botocore.exceptions import ClientError

from calls import enrol, identify, listed, make_key, path_of, trail, update, verify
from databases import execute
from other_clients import (
    add_face,
    call,
    compare_faces,
    recognised,
    refusal,
    rekognition,
    send_file,
    verification,
)
from photos import ONE, STRANGER, TWO
from receivers import receiving
from servers import eventually, problem
from tenants import add_collection, secret_of, using

NARROW = {
    "collection": "acme",
    "groups": ["a", "b"],
    "expires_at": "2999-01-01T00:00:00Z",
    "max_fmr": 1e-4,
    "badge_only": True,
    "challenge_only": True,
}


def test_a_door_with_groups_admits_only_their_members(server):
    enrol(server, "member", STRANGER, groups="staff, Servers")
    face = add_face(server, "other", ONE)
    update(server, "other", groups=["servers", "Servers2"])
    with using(server, secret_of(server, groups=["Servers"])) as key:
        assert verify(server, "member", STRANGER).json()["match"]
        assert identify(server, STRANGER).json()["subject_id"] == "member"
        assert problem(verify(server, "other", TWO)) == (403, "forbidden", "subject_id")
        assert identify(server, TWO).json()["match"] is False
        assert recognised(server, TWO, key)[0][0] == "unknown"
        assert refusal(send_file(server, f"/recognition/faces/{face}/verify", TWO, key))[0] == 404
    assert server.get(path_of("other")).json()["failures"] == 0
    assert ("verify", "other", "forbidden") in trail(server)
    assert listed(server, group="Servers") == ["member"]
    update(server, "other", groups=["Servers"])
    update(server, "member", groups=[])
    with using(server, key):
        assert identify(server, TWO).json()["subject_id"] == "other"
        assert identify(server, STRANGER).json()["match"] is False


def test_an_admin_with_groups_deals_only_with_their_members(server):
    enrol(server, "member", STRANGER, groups="a,vault")
    face = add_face(server, "other", ONE)
    with using(server, secret_of(server, "admin", groups=["a"])) as key:
        assert listed(server) == ["member"]
        assert {subject for _, subject, _ in trail(server)} == {"member"}
        for reply in [
            server.get(path_of("other")),
            server.get(f"{path_of('other')}/record"),
            server.delete(path_of("other")),
            update(server, "other", groups=["a"]),
            enrol(server, "other", TWO, groups="a"),
            enrol(server, "new", TWO, groups="vault"),
            update(server, "member", groups=["a"]),
            update(server, "member", groups=["a", "vault", "roof"]),
            server.get("/v1/erasures?subject_id=other"),
            server.get("/v1/ledger"),
            server.patch("/v1/collections/default", json={"subject_retention_days": 1}),
            call(server, "PUT", "/recognition/subjects/member", key, json={"subject": "other"}),
        ]:
            assert reply.status_code == 403, reply.request.url
        twin = enrol(server, "new", TWO).json()
        assert (twin["warnings"], twin["also_enrolled_as"]) == (["already_enrolled"], None)
        assert server.get(path_of("new")).json()["groups"] == ["a"]
        assert call(server, "GET", "/recognition/faces", key).json()["total_elements"] == 2
        assert call(server, "DELETE", f"/recognition/faces/{face}", key).status_code == 404
        assert call(server, "DELETE", "/recognition/subjects", key).json() == {"deleted": 2}
    assert len(server.get(path_of("other")).json()["faces"]) == 1


def test_a_badge_only_key_cannot_search(server):
    enrol(server, "a", ONE)
    with using(server, secret_of(server, badge_only=True)) as key:
        assert verify(server, "a", TWO).json()["match"]
        assert problem(identify(server, TWO))[1] == "forbidden"
        assert refusal(send_file(server, "/recognition/recognize", TWO, key))[0] == 403


def test_a_challenge_only_key_takes_no_photo(server):
    face = add_face(server, "a", ONE)
    pair = dict.fromkeys(("image_a", "image_b"), ONE.read_bytes())
    with using(server, secret_of(server, "enrol", challenge_only=True)) as key:
        for reply in [
            verify(server, "a", TWO),
            identify(server, TWO),
            enrol(server, "b", TWO),
            server.post("/v1/verify", files=pair),
            verification(server, ONE, TWO, key),
            send_file(server, "/recognition/recognize", TWO, key),
            send_file(server, "/recognition/faces", TWO, key, subject="b"),
            send_file(server, f"/recognition/faces/{face}/verify", TWO, key),
        ]:
            assert reply.status_code == 403, reply.request.url
    with pytest.raises(ClientError, match="AccessDenied"):
        compare_faces(rekognition(server, key, key), ONE, TWO)


def test_an_expired_key_is_refused_everywhere(server):
    assert problem(make_key(server, expires_at="2020-01-01"))[2] == "expires_at"
    made = make_key(server, expires_at="2999-01-31").json()
    assert made["expires_at"].startswith("2999-01-31T14:59:59")  # The day's end in Tokyo.
    with using(server, key := made["key"]):
        assert server.get("/v1/whoami").json()["expires_at"] == made["expires_at"]
        execute(server.database, "UPDATE keys SET expires_at = 1000")
        assert "expired" in server.get("/v1/whoami").json()["detail"]
        assert problem(identify(server, ONE))[1] == "unauthorized"
    assert refusal(verification(server, ONE, TWO, key)) == (404, 10)
    with pytest.raises(ClientError, match="expired"):
        compare_faces(rekognition(server, key, key), ONE, TWO)


def test_the_role_enrol_enrols_and_tries_but_changes_nothing(server):
    enrol(server, "left", STRANGER, valid_until="2020-01-01")
    with using(server, secret_of(server, "enrol")) as key:
        assert enrol(server, "a", ONE, name="New", groups="staff").status_code == 201
        assert enrol(server, "a", TWO, name="New").status_code == 201
        assert send_file(server, "/recognition/faces", ONE, key, subject="b").status_code == 201
        assert verify(server, "a", TWO).json()["match"]
        assert server.get("/v1/collections/default").json()["require_consent"] is False
        for reply in [
            enrol(server, "left", STRANGER, valid_until="2999-01-01"),
            enrol(server, "a", ONE, groups="staff,vault"),
            update(server, "a", name="Other"),
            server.delete(path_of("a")),
            make_key(server),
            call(server, "GET", "/recognition/subjects", key),
            call(server, "DELETE", "/recognition/faces?subject=a", key),
            *(
                server.get(f"/v1/{p}")
                for p in ("subjects", "subjects/a", "audit", "keys", "collections")
            ),
        ]:
            assert reply.status_code == 403, reply.request.url
    assert server.get(path_of("left")).json()["status"] == "expired"


def test_no_key_makes_a_wider_one(server):
    add_collection(server, "acme")
    wide = make_key(server, "Wide", collection="acme").json()["key_id"]
    with using(server, secret_of(server, "admin", **NARROW)):
        unset = dict.fromkeys(NARROW) | {"badge_only": False, "challenge_only": False}
        for asked in ({}, unset):
            assert NARROW.items() <= make_key(server, role="admin", **asked).json().items()
        for name, wider in {
            "collection": "default",
            "groups": ["a", "c"],
            "expires_at": "2999-01-02",
            "max_fmr": 1e-3,
        }.items():
            assert problem(make_key(server, **{name: wider})) == (403, "forbidden", name)
        assert problem(make_key(server, groups=[]))[0] == 422
        assert make_key(server, groups=["a"], max_fmr=1e-5).json()["groups"] == ["a"]
        assert wide not in server.get("/v1/keys").text
        assert problem(server.delete(f"/v1/keys/{wide}"))[1] == "not_found"
    assert len(server.get("/v1/keys").json()["keys"]) == 5
    assert server.delete(f"/v1/keys/{wide}").status_code == 204
    assert trail(server, collection="acme")[-1] == ("revoke_key", None, wide)


def test_the_admin_of_default_manages_its_doors_keys_but_no_wider_one(server):
    add_collection(server, "acme")
    door, desk = (make_key(server, role, role).json()["key_id"] for role in ("door", "enrol"))
    wider = make_key(server, "Operator", "admin").json()["key_id"]
    theirs = make_key(server, "Theirs", collection="acme").json()["key_id"]
    with using(server, secret_of(server, "admin", collection="default")):
        shown = {key["key_id"] for key in server.get("/v1/keys").json()["keys"]}
        assert shown & {door, desk, wider, theirs} == {door, desk}
        statuses = [server.delete(f"/v1/keys/{key}").status_code for key in (door, wider, theirs)]
        assert statuses == [204, 404, 404]


def test_an_admin_with_groups_is_shown_the_rates_of_their_own_doors_alone(server):
    enrol(server, "member", ONE, groups="a,vault")
    enrol(server, "other", STRANGER)
    for name, groups in {"Own": ["a"], "Vault": ["vault"], "Front": None}.items():
        with using(server, make_key(server, name, groups=groups).json()["key"]):
            assert verify(server, "member", TWO).json()["match"]

    def doors():
        return {key["key_name"] for key in server.get("/v1/rates").json()["keys"]}

    assert doors() >= {"Own", "Vault", "Front"}
    with using(server, secret_of(server, "admin", groups=["a"])):
        assert doors() == {"Own"}


def test_only_an_operator_reads_the_entries_about_the_whole_service(server):
    add_collection(server, "acme")
    with receiving() as receiver:
        hooks = [
            server.post("/v1/webhooks", json={"url": receiver.url, "collection": each}).json()
            for each in ("default", "acme")
        ]
        server.delete("/v1/collections/acme").raise_for_status()
        deletion = server.get("/v1/audit").json()["entries"][0]
        assert (deletion["decision"], deletion["changes"]) == ("collection_deleted", "acme")
        operator, door = (make_key(server, role=r).json()["key_id"] for r in ("admin", "door"))
        eventually(lambda: door in str(receiver.messages))
        server.delete(f"/v1/webhooks/{hooks[0]['webhook_id']}").raise_for_status()
    assert not re.search("acme|webhook_created", str(receiver.messages))
    with using(server, secret_of(server, "admin", collection="default")):
        for accept in ("application/json", "text/csv"):
            shown = server.get("/v1/audit", headers={"Accept": accept}).text
            assert door in shown
            assert not re.search(f"acme|webhook|{operator}", shown)
        assert door in server.get("/v1/audit/keys").text
