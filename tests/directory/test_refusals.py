"""A bad request gets SCIM's own error and changes nothing, and a directory's key does only SCIM."""

import json
import re

import pytest
from botocore.exceptions import ClientError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from calls import make_key, update
from databases import execute
from directories import ACCESS, PATCH_OP, Directory, group, scim_error, user
from gaussianface.service.compatibility.compreface import photos, subjects
from other_clients import keep_clients_on_loopback, rekognition
from servers import bearer, problem, serving
from tenants import secret_of, using

TABLES = "subjects badges audit ledger directory_users directory_groups directory_members"
OFF = {"op": "replace", "path": "active", "value": False}


def stored(directory):
    database = directory.server.database
    return [sorted(map(repr, execute(database, f"SELECT * FROM {t}"))) for t in TABLES.split()]


def patch(*operations):
    return {"schemas": [PATCH_OP], "Operations": list(operations)}


def test_a_bad_request_is_named_and_changes_nothing(directory):
    ada, bob = directory.add_user("ada", badges=["1"]), directory.add_user("bob")
    directory.add_group("Taken")
    person, team = f"/Users/{bob}", f"/Groups/{directory.add_group('staff', ada)}"
    leave = {"op": "remove", "path": "members"}
    full = directory.add_user("full")
    update(directory.admin, "full", groups=[*map(str, range(100))])
    before = stored(directory)

    def replacing(path, value, first=OFF):
        return patch(first, {"op": "replace", "path": path, "value": value})

    for method, path, body, status, scim_type in [
        ("POST", "/Users", b"{", 400, "invalidSyntax"),
        ("POST", "/Users", b"[]", 400, "invalidSyntax"),
        ("POST", "/Users", b"[" * 5000, 400, "invalidSyntax"),
        ("POST", "/Users", b'{"userName": "\xff"}', 400, "invalidSyntax"),
        ("POST", "/Users", user("\ud800"), 400, "invalidSyntax"),
        ("POST", "/Users", user("cy", schemas=["x"]), 400, "invalidSyntax"),
        ("POST", "/Users", user(None), 400, "invalidValue"),
        ("POST", "/Users", user("a/b"), 400, "invalidValue"),
        ("POST", "/Users", user("cy", name={"middleName": "\0"}), 400, "invalidValue"),
        ("POST", "/Users", user("cy", active="maybe"), 400, "invalidValue"),
        ("POST", "/Users", user("cy", displayName="x" * 70_000), 413, None),
        ("POST", "/Users", user("ADA"), 409, "uniqueness"),
        ("POST", "/Users", user("cy", ["1"]), 409, "uniqueness"),
        ("PUT", person, user("Ada", active=False), 409, "uniqueness"),
        ("PUT", "/Users/nobody", user("cy"), 404, None),
        ("PATCH", person, {"schemas": [PATCH_OP]}, 400, "invalidSyntax"),
        ("PATCH", person, patch(), 400, "invalidValue"),
        ("PATCH", person, patch(OFF, {"op": "move", "path": "active"}), 400, "invalidValue"),
        ("PATCH", person, patch(OFF, {"op": "remove"}), 400, "noTarget"),
        ("PATCH", person, patch({"op": "replace", "value": {"actve": 0}}), 400, "invalidPath"),
        ("PATCH", person, replacing("actve", False), 400, "invalidPath"),
        ("PATCH", person, replacing("emails[", "x"), 400, "invalidPath"),
        ("PATCH", person, replacing("id", "x"), 400, "mutability"),
        ("PATCH", person, replacing("active", [1]), 400, "invalidValue"),
        ("PATCH", person, replacing(f"{ACCESS}:badges", ["1"]), 409, "uniqueness"),
        ("PATCH", person, replacing("userName", "a\u3164"), 400, "invalidValue"),
        ("POST", "/Groups", group("taken"), 409, "uniqueness"),
        ("POST", "/Groups", group("new", ada, "nobody"), 400, "invalidValue"),
        ("POST", "/Groups", group("new", ada, full), 400, "invalidValue"),
        ("PUT", team, group("TAKEN", bob), 409, "uniqueness"),
        ("PATCH", team, replacing("displayName", "a,b", leave), 400, "invalidValue"),
        ("PATCH", team, replacing("members", [{"display": "x"}], leave), 400, "invalidValue"),
        ("PATCH", team, replacing("members.value", bob, leave), 400, "mutability"),
        ("PATCH", team, patch(leave | {"path": "members[value pr]"}), 400, "invalidFilter"),
        ("PATCH", team, patch(*[leave] * 5001), 413, None),
        ("GET", "/Users?filter=userName eq", None, 400, "invalidFilter"),
        ("GET", '/Users?filter=shoe eq "9"', None, 400, "invalidFilter"),
        ("GET", '/Users?filter=id eq "\\u0000"', None, 400, "invalidFilter"),
        ("GET", '/Users?filter=id eq "\\ud800"', None, 400, "invalidFilter"),
        ("GET", f"/Users?filter={'not (' * 160}id pr{')' * 160}", None, 400, "invalidFilter"),
        ("GET", "/Users?count=many", None, 400, "invalidValue"),
        ("GET", "/Users?collection=default", None, 403, None),
        ("GET", "/Users/%00", None, 404, None),
        ("DELETE", "/Users", None, 405, None),
        ("DELETE", "/Users/bob", None, 404, None),
        ("OPTIONS", "/Users", None, 405, None),
        ("POST", "/Bulk", {}, 501, None),
    ]:
        content = json.dumps(body) if isinstance(body, dict) else body
        reply = directory.request(method, path, content=content)
        assert not reply.is_success, (method, path, body)
        assert scim_error(reply) == (status, scim_type), (method, path, reply.text)
    assert stored(directory) == before


def test_a_groups_name_that_is_refused_comes_with_the_remedy(directory):
    detail = directory.post("/Groups", json=group("IT/Ops")).json()["detail"]
    assert re.search(r"'IT/Ops'.*no slash.*Rename the group in the directory", detail)


WORDS = st.sampled_from(
    [
        *("active", "userName", "name", "name.givenName", "emails", "members", "displayName"),
        *("value", "primary", "id", "schemas", "meta", "groups", "badges", "externalId", "", "x"),
        *(ACCESS, f"{ACCESS}:badges", 'emails[type eq "work"].value', 'members[value eq "x"]'),
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
OPERATIONS = st.fixed_dictionaries(
    {"op": st.sampled_from(["add", "Replace", "remove"])},
    optional={"path": WORDS | VALUES, "value": VALUES},
)


@pytest.mark.parametrize("running", ["sqlite"], indirect=True)
def test_no_body_makes_the_service_fail(directory):
    paths = f"/Users/{directory.add_user('ada')}", f"/Groups/{directory.add_group('staff')}"

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.lists(OPERATIONS, min_size=1, max_size=2), st.dictionaries(WORDS, VALUES, max_size=2))
    def check(operations, attributes):
        for path, resource in zip(paths, (user("ada"), group("staff")), strict=True):
            for method, body in (("PATCH", patch(*operations)), ("PUT", resource | attributes)):
                reply = directory.request(method, path, json=body)
                assert reply.is_success or scim_error(reply)[0] in (400, 409), reply.text
            assert directory.get(path).is_success

    check()


@pytest.mark.parametrize("running", ["sqlite"], indirect=True)
def test_a_directorys_key_is_refused_everywhere_else(directory, monkeypatch):
    server, open_to_all = directory.server, ("/healthz", "/readyz", "/v1/doors/pair")
    paths = server.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path not in open_to_all]
    routes += [
        (m, r.path)
        for each in (photos, subjects)
        for r in each.router.routes
        for m in r.methods
        if r.name != "stored_photo"  # It says to everybody that no photo is kept.
    ]
    key = secret_of(server, "directory")  # Bound to no collection, as /metrics needs.
    keep_clients_on_loopback(monkeypatch)
    with using(server, key):
        for method, path in routes:
            reply = server.request(
                method,
                re.sub(r"{.*?}", "x", path),
                headers={"x-api-key": key},
            )
            takes_token = "ChallengeToken" in str(
                paths.get(path, {}).get(method, {}).get("security")
            )
            assert reply.status_code == (401 if takes_token else 403), (method, path)
    assert len(routes) > 50
    with pytest.raises(ClientError, match="AccessDenied"):
        rekognition(server, key, key).list_collections()


def test_scim_takes_no_other_key_and_reaches_one_collection(directory):
    server, uid = directory.server, directory.add_user("ada")
    group_id = directory.add_group("staff", uid)
    for key, status in (("chief", 403), ("front", 403), ("wrong", 401)):
        assert scim_error(directory.get("/Users", headers=bearer(key))) == (status, None)
    assert problem(make_key(server, role="directory", groups=["staff"]))[2] == "groups"

    with (other := Directory.of_new_collection(server, "other")), other.admin:
        assert other.found("Users", "id pr") == other.found("Groups", "id pr") == []
        for path in (f"/Users/{uid}", f"/Groups/{group_id}"):
            assert [other.request(each, path).status_code for each in ("GET", "DELETE")] == [
                404
            ] * 2
        assert scim_error(other.post("/Groups", json=group("staff", uid))) == (400, "invalidValue")
        other.add_group("staff", other.add_user("ada"))
    server.delete("/v1/collections/other").raise_for_status()
    assert directory.members(group_id) == [uid]


def test_a_configured_key_under_a_proxys_prefix(tmp_path):
    with serving(tmp_path, api_keys="chief,hr:directory", root_path="/faces") as server:
        made = server.post("/scim/v2/Users", json=user("ada"), headers=bearer("hr"))
        assert made.headers["location"] == f"{server.url}/faces/scim/v2/Users/{made.json()['id']}"
        assert scim_error(server.get("/faces/scim/v2/Users")) == (401, None)
        assert problem(server.get("/v1/whoami", headers=bearer("hr")))[0] == 403
