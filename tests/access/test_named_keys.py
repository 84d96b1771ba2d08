import pytest

from calls import enrol, identify, make_key, trail, verify
from databases import stored_bytes
from photos import ONE, TWO
from servers import bearer, problem

PAIR = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}


def tries(server, **options):
    pair = server.post("/v1/verify", files=PAIR, params=options)
    return [verify(server, "a", TWO, **options), identify(server, TWO, **options), pair]


def test_a_key_is_shown_once_names_its_tries_and_stops_when_revoked(server):
    enrol(server, "a", ONE)
    made = make_key(server, "Lobby").json()
    secret, key_id = made.pop("key"), made["key_id"]
    assert made.pop("warnings") == []
    assert server.get("/v1/keys").json() == {"keys": [made]}
    assert secret.encode() not in stored_bytes(server.database)

    server.headers.update(bearer(secret))
    assert all(reply.json()["match"] for reply in tries(server))
    own = server.get("/v1/whoami").json()
    assert (own["key_id"], own["name"], own["role"]) == (key_id, "Lobby", "door")
    for reply in (make_key(server), server.get("/v1/keys"), server.delete(f"/v1/keys/{key_id}")):
        assert problem(reply)[:2] == (403, "forbidden")

    server.headers.update(bearer("chief"))
    assert server.delete(f"/v1/keys/{key_id}").status_code == 204
    assert problem(server.delete(f"/v1/keys/{key_id}")) == (404, "not_found", "key_id")
    assert server.get("/v1/model", headers=bearer(secret)).status_code == 401
    assert server.get("/v1/keys").json() == {"keys": []}
    by_name = server.get("/v1/audit", params={"key": "Lobby"}).json()["entries"]
    assert [(each["key"], each["key_name"]) for each in by_name] == [(key_id, "Lobby")] * 2
    assert trail(server, key=key_id) == [("verify", "a", "match"), ("identify", "a", "match")]
    assert trail(server, decision=key_id) == [
        (a, None, key_id) for a in ("create_key", "revoke_key")
    ]
    assert secret not in server.log.read_text()


def test_a_laxer_rate_than_the_keys_is_forbidden_and_no_rate_means_the_keys(server):
    enrol(server, "a", ONE)
    strict, lax = (make_key(server, max_fmr=rate).json()["key"] for rate in (1e-4, 0.1))
    server.headers.update(bearer(strict))
    assert {problem(each) for each in tries(server, fmr=1e-3)} == {(403, "forbidden", "fmr")}
    assert {each.json()["fmr"] for each in tries(server, fmr=1e-4)} == {1e-4}
    assert {each.json()["fmr"] for each in tries(server)} == {1e-4}
    server.headers.update(bearer(lax))
    assert {each.json()["fmr"] for each in tries(server)} == {1e-3}


def test_a_key_that_requires_liveness_is_never_passed_unchecked(server):
    enrol(server, "a", ONE)
    server.headers.update(bearer(make_key(server, require_liveness=True).json()["key"]))
    for reply in tries(server):
        assert problem(reply) == (409, "liveness_unavailable", "liveness")


@pytest.mark.parametrize(
    "fields", [{"name": " "}, {"role": "boss"}, {"max_fmr": 0}, {"max_fnr": 0.1}], ids=str
)
def test_a_bad_key_is_not_made(server, fields):
    assert problem(make_key(server, **fields)) == (422, "invalid_request", *fields)
    assert server.get("/v1/keys").json() == {"keys": []}
