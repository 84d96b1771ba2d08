"""What belongs to a collection, and what becomes of it."""

from itertools import pairwise

import pytest

from calls import enrol, identify, listed, make_key, trail, verify
from databases import execute
from gaussianface.storage.tables import collection_tables
from other_clients import call, recognised, send_file
from photos import ONE, STRANGER, TWO
from servers import problem
from tenants import add_collection, secret_of, using


def test_one_id_names_two_people_who_share_nothing(server):
    add_collection(server, "acme")
    enrol(server, "7", ONE)
    enrol(server, "7", STRANGER, collection="acme")
    assert enrol(server, "twin", TWO, collection="acme").json()["warnings"] == []
    assert verify(server, "7", TWO).json()["match"]
    for _ in range(5):
        assert not verify(server, "7", TWO, collection="acme").json()["match"]
    assert problem(verify(server, "7", STRANGER, collection="acme"))[1] == "locked"
    assert identify(server, TWO).json()["subject_id"] == "7"
    assert identify(server, ONE, collection="acme").json()["subject_id"] == "twin"
    assert (listed(server), listed(server, collection="acme")) == (["7"], ["7", "twin"])
    assert [action for action, *_ in trail(server)] == ["enrol", "verify", "identify"]
    sizes = [
        (c["collection_id"], c["subjects"])
        for c in server.get("/v1/collections").json()["collections"]
    ]
    assert sizes == [("default", 1), ("acme", 2)]


def test_a_bound_key_needs_no_option_even_in_compreface(server):
    add_collection(server, "acme")
    enrol(server, "other", ONE)
    with using(server, secret_of(server, "admin", collection="acme")) as key:
        assert send_file(server, "/recognition/faces", ONE, key, subject="own").status_code == 201
        assert call(server, "GET", "/recognition/subjects", key).json() == {"subjects": ["own"]}
        assert recognised(server, TWO, key)[0][0] == "own"
        assert listed(server) == listed(server, collection="acme") == ["own"]
        assert server.get("/v1/whoami").json()["collection"] == "acme"
        assert [
            c["collection_id"] for c in server.get("/v1/collections").json()["collections"]
        ] == ["acme"]
        assert problem(server.get("/metrics"))[1] == "forbidden"


def test_a_door_that_is_bound_to_none_stays_in_the_default_collection(server):
    add_collection(server, "acme")
    enrol(server, "a", ONE, collection="acme")
    for key in ("front", secret_of(server)):
        with using(server, key):
            assert problem(verify(server, "a", TWO, collection="acme")) == (
                403,
                "forbidden",
                "collection",
            )
            assert problem(verify(server, "a", TWO, collection="default"))[1] == "not_found"
            assert server.get("/metrics").is_success


def test_a_wrong_collection_never_falls_back_to_the_default_one(server):
    enrol(server, "a", ONE)
    for query, status in {
        "collection=acme": 404,
        "collection=": 422,
        "colection=acme": 422,
    }.items():
        assert server.delete(f"/v1/subjects/a?{query}").status_code == status
        assert server.delete(f"/v1/subjects/a/lock?{query}").status_code == status
    in_the_form = server.post(
        "/v1/identify", files={"image": TWO.read_bytes()}, data={"collection": "acme"}
    )
    assert problem(in_the_form) == (422, "invalid_request", "collection")
    assert listed(server) == ["a"]


@pytest.mark.parametrize("bad", ["", "..", "a/b", "a b", "é", "a\n", "x" * 256])
def test_a_bad_id_is_refused(server, bad):
    reply = server.post("/v1/collections", json={"collection_id": bad})
    assert problem(reply) == (422, "invalid_request", "collection_id")


def test_deleting_a_collection_leaves_no_row_and_its_keys_never_work_again(server):
    add_collection(server, "acme")
    assert (
        problem(server.post("/v1/collections", json={"collection_id": "acme"}))[1]
        == "already_exists"
    )
    enrol(server, "kept", ONE)
    with using(server, key := secret_of(server, "admin", collection="acme")):
        enrol(server, "a", ONE)
        enrol(server, "b", STRANGER)
        server.patch("/v1/subjects/a", json={"subject_id": "c"})
        server.delete("/v1/subjects/b?erase_trail=true")
        assert problem(server.delete("/v1/collections/acme"))[1] == "forbidden"
    assert server.delete("/v1/collections/acme").status_code == 204
    for table in collection_tables():
        assert execute(server.database, f"SELECT * FROM {table.name} WHERE collection != 0") == []
    add_collection(server, "acme")
    assert identify(server, TWO, collection="acme").json()["match"] is False
    with using(server, key):
        assert problem(server.get("/v1/whoami"))[1] == "unauthorized"
    assert problem(server.delete("/v1/collections/default"))[0] == 422
    assert listed(server) == ["kept"]


def test_a_cursor_does_not_show_how_busy_the_others_are(server):
    add_collection(server, "acme")
    with using(server, secret_of(server, "admin", collection="acme")):
        names = [make_key(server, str(number)).json()["key_id"] for number in range(6)]
        pages = [server.get("/v1/audit", params={"limit": 1}).json()]
        while len(pages) < 6:
            pages.append(
                server.get("/v1/audit", params={"limit": 1, "cursor": pages[-1]["next"]}).json()
            )
    assert [page["entries"][0]["decision"] for page in pages] == names[::-1]
    assert all(abs(a["next"] - b["next"]) > 1000 for a, b in pairwise(pages))
