"""The standard's own tester, and the requests that Entra ID's and Okta's documents show."""

import httpx2
import pytest
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import Status, check_server

from calls import enrol, identify, verify
from directories import ACCESS, ENTERPRISE, GROUP, USER, group, scim_error, user
from photos import ONE, TWO
from servers import PATIENCE, TLS, bearer


@pytest.mark.parametrize("running", ["sqlite"], indirect=True)
def test_scim2_tester_reports_no_error(directory):
    options = {"headers": bearer(directory.key), "timeout": PATIENCE, "verify": TLS}
    with httpx2.Client(base_url=str(directory.base_url), trust_env=False, **options) as client:
        results = check_server(SyncSCIMClient(client), seed=1)
    others = {(r.status, r.title, r.reason) for r in results if r.status != Status.SUCCESS}
    # It skips a search across users and groups at once, which the standard leaves optional.
    assert {each for each in others if "POST /.search" not in each[2]} == set()
    assert {each[0] for each in others} <= {Status.SKIPPED}
    assert {each.resource_type for each in results} >= {"User", "Group"}
    assert len(results) > 50


def test_a_user_as_entra_id_sends_them(directory):
    assert directory.get('/Users?aadOptscim062020&filter=userName eq "nobody"').json() == {
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": 0,
        "startIndex": 1,
        "itemsPerPage": 0,
        "Resources": [],
    }
    sent = user(
        "Ada@corp.example",
        schemas=[USER, ENTERPRISE],
        externalId="ada",
        active="True",
        emails=[{"primary": True, "type": "work", "value": "Ada.L@corp.local"}],
        meta={"resourceType": "User"},
        name={"formatted": "Ada L", "familyName": "L", "givenName": "Ada"},
        roles=[],
        addresses=[{"type": "work", "postalCode": "N1 9GU"}],
        **{ENTERPRISE: {"manager": "123456", "department": "Engines"}},
    )
    created = directory.post("/Users", json=sent)
    uid, subject = created.json()["id"], directory.subject("Ada@corp.example")
    assert created.headers["content-type"] == "application/scim+json"
    assert created.headers["location"] == f"{directory.base_url}Users/{uid}"
    kept = ("userName", "externalId", "emails", "name")
    assert [created.json()[name] for name in kept] == [sent[name] for name in kept]
    assert (subject["uid"], subject["state"], subject["name"]) == (uid, "invited", "Ada L")
    assert (subject["email"], subject["external_id"]) == ("Ada.L@corp.local", "ada")
    for text in (
        'USERNAME Eq "ada@CORP.example"',
        'externalId eq "ada"',
        'emails[type eq "work"].value eq "ada.l@corp.local"',
        f'id eq "{uid}" and active eq true',
        'userName sw "ad" or displayName pr',
    ):
        assert directory.found("Users", text) == [uid], text
    assert directory.found("Users", 'externalId eq "ADA" or userName eq "Ada"') == []

    directory.change(
        f"/Users/{uid}",
        ("Replace", 'emails[type eq "work"].value', "king@corp.local"),
        ("Add", 'emails[type eq "other"].Value', "ada@home.example"),
        ("Replace", "name.familyName", "King"),
        ("Add", 'phoneNumbers[type eq "mobile"].value', "5550100"),
        ("Add", f"{ENTERPRISE}:manager", "654321"),
        ("Add", "urn:ietf:params:scim:schemas:extension:Custom:2.0:User:tag", "x"),
        ("Add", f"{ACCESS}:badges", "0042"),
        ("Remove", "externalId", "ada"),
        ("Replace", "userName", "king@corp.example"),
    )
    subject = directory.subject("king@corp.example")
    assert (subject["uid"], subject["name"], subject["badges"]) == (uid, "Ada King", ["0042"])
    assert (subject["email"], subject["external_id"]) == ("king@corp.local", None)
    assert directory.found("Users", 'emails.value eq "ADA@home.example"') == [uid]
    assert directory.found("Users", f'{ACCESS}:badges eq "0042"') == [uid]

    flagged = {"name.givenName": "A.", f"{ENTERPRISE}:employeeNumber": "7", f"{ACCESS}:badges": 43}
    directory.change(f"/Users/{uid}", ("replace", None, flagged))
    subject = directory.subject("king@corp.example")
    assert (subject["name"], subject["badges"]) == ("A. King", ["43"])
    directory.change(f"/Users/{uid}", ("add", "badges", ["44", "45"]))
    assert directory.subject("king@corp.example")["badges"] == ["44", "45"]
    directory.change(f"/Users/{uid}", ("Remove", f"{ACCESS}:badges", "44,45"))
    assert directory.subject("king@corp.example")["badges"] == []


def test_each_way_of_deactivating_shuts_the_doors_at_once(directory):
    path = f"/Users/{directory.add_user('ada')}"
    enrol(directory.admin, "ada", ONE)
    for deactivate in (
        lambda: directory.change(path, ("Replace", "active", "False")),
        lambda: directory.change(path, ("Add", f"{USER}:Active", False)),
        lambda: directory.change(path, ("replace", None, {"active": False})),
        lambda: directory.put(path, json=directory.get(path).json() | {"active": False}).json(),
    ):
        assert verify(directory.admin, "ada", TWO).json()["match"]
        assert deactivate()["active"] is False
        assert verify(directory.admin, "ada", TWO).json()["code"] == "inactive"
        assert directory.change(path, ("Replace", "active", "True"))["active"] is True

    link = directory.admin.post("/v1/challenges", json={"subject_id": "ada", "enrol": True})
    assert link.is_success
    directory.change(path, ("replace", "active", False))
    directory.change(path, ("remove", "active"))
    directory.put(path, json=user("ada")).raise_for_status()
    assert not identify(directory.admin, TWO).json()["match"]
    assert directory.admin.get("/v1/invitations").json()["invitations"] == []


def test_a_group_as_entra_id_sends_it(directory):
    ada, bob, cy = map(directory.add_user, ("ada", "bob", "cy"))
    legacy = "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"
    sent = {"schemas": [GROUP, legacy], "externalId": "8aa1", "displayName": "Server room"}
    group_id = directory.post("/Groups", json=sent).json()["id"]
    path = f"/Groups/{group_id}"
    added = directory.operate(
        path, ("Add", "members", [{"$ref": None, "value": u} for u in (ada, bob, cy)])
    )
    assert (added.status_code, directory.members(group_id)) == (204, [ada, bob, cy])
    assert directory.subject("ada")["groups"] == ["Server room"]

    directory.change(path, ("Remove", "members", [{"$ref": None, "value": ada}]))
    directory.change(path, ("remove", f'members[value eq "{bob}"]'))
    directory.change(path, ("Remove", "members", []))
    assert (directory.members(group_id), directory.subject("ada")["groups"]) == ([cy], [])
    for uid, found in ((cy, [group_id]), (ada, [])):
        assert directory.found("Groups", f'id eq "{group_id}" and members eq "{uid}"') == found
        assert directory.found("Groups", f'members[value eq "{uid}"]') == found
    options = {"excludedAttributes": "members", "filter": 'displayName eq "server ROOM"'}
    (listed,) = directory.get("/Groups", params=options).json()["Resources"]
    assert (listed["externalId"], "members" in listed) == ("8aa1", False)

    directory.change(path, ("Replace", "displayName", "Data centre"))
    assert directory.subject("cy")["groups"] == ["Data centre"]
    assert directory.delete(path).status_code == 204
    assert (directory.subject("cy")["groups"], scim_error(directory.get(path))) == ([], (404, None))


def test_users_and_a_group_as_okta_sends_them(directory):
    profile = {
        "name": {"givenName": "Test", "middleName": "", "familyName": "User"},
        "emails": [{"primary": True, "value": "test.user@okta.local", "type": "work"}],
        "locale": "en-US",
        "groups": [],
        "password": "1mz050nq",
        "active": True,
    }
    uids = [directory.add_user(f"user{n}@okta.local", **profile) for n in range(3)]
    assert scim_error(directory.post("/Users", json=user("USER0@okta.local"))) == (
        409,
        "uniqueness",
    )
    page = directory.get("/Users?startIndex=2&count=100").json()
    assert ([each["id"] for each in page["Resources"]], page["totalResults"]) == (uids[1:], 3)
    directory.change(f"/Users/{uids[0]}", ("replace", None, {"password": "1mz050nq"}))
    assert "1mz050nq" not in directory.admin.get("/v1/subjects/user0@okta.local/record").text

    path = f"/Groups/{(group_id := directory.add_group('Staff'))}"
    directory.change(path, ("add", "members", [{"value": uids[0], "display": "user0"}]))
    directory.change(path, ("replace", None, {"id": group_id, "displayName": "Staff"}))
    directory.change(
        path, ("remove", f'members[value eq "{uids[0]}"]'), ("add", "members", [{"value": uids[1]}])
    )
    assert directory.members(group_id) == [uids[1]]
    directory.change(path, ("replace", "members", [{"value": uids[0]}, {"value": uids[2]}]))
    assert directory.members(group_id) == [uids[0], uids[2]]
    assert directory.put(path, json=group("Crew", uids[1], uids[2])).json()["displayName"] == "Crew"
    groups = [directory.subject(f"user{n}@okta.local")["groups"] for n in range(3)]
    assert groups == [[], ["Crew"], ["Crew"]]
    directory.change(path, ("remove", "members"))
    assert directory.members(group_id) == []
