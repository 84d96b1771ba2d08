"""What a session may do, where it works, and what ends it."""

from contextlib import closing

import pytest

from calls import enrol, make_key, path_of, put
from challenging import turning
from clocks import clock
from databases import execute, stored_bytes
from directories import Directory, user
from gaussianface.access import accounts
from gaussianface.settings import Settings
from gaussianface.storage.database import Database
from photos import ONE, STRANGER
from providers import Browser, refusal, signed_in
from servers import bearer, eventually, problem, run

ADA = "Ada <b> (ada@example.com)"


def entries(site, **options):
    return site.get("/v1/audit", params=options).json()["entries"]


def test_groups_give_roles_in_one_collection_or_in_all(site):
    rex, ace, two = (signed_in(site, each) for each in ("rex", "ace", "two"))
    assert enrol(rex, "a", ONE, collection="acme").status_code == 201
    assert len(rex.get("/v1/collections").json()["collections"]) == 2
    assert problem(rex.get("/v1/subjects"))[0] == 403
    assert ace.get("/v1/subjects").json()["total"] == 1
    assert problem(ace.get("/v1/subjects?collection=default"))[0] == 403
    assert make_key(ace, role="admin").json()["collection"] == "acme"
    assert two.get("/auth/session").json()["roles"] == ["admin@acme", "viewer"]
    assert problem(two.patch("/auth/session?role=admin"))[0] == 403
    two.patch("/auth/session?role=viewer").raise_for_status()
    assert (two.whoami()["role"], two.whoami()["collection"]) == ("viewer", None)
    site.delete("/v1/collections/acme")
    assert problem(ace.get("/v1/subjects"))[0] == 403
    status, reason = refusal(page := Browser(site).sign_in("joy"))
    assert "identifier is joy, and the groups are Security." in page.text  # Case counts.
    assert "joy" not in site.log.read_text()
    assert (status, "no role" in reason) == (403, True)


def test_the_trail_names_the_person(each_site):
    put(ada := signed_in(each_site, "ada"), "a")
    (entry,) = entries(each_site, key=ADA)
    assert (entry["key"], entry["key_name"]) == (ada.whoami()["key_id"], ADA)
    assert ADA in each_site.get("/v1/audit", headers={"Accept": "text/csv"}).text
    assert ADA in [key["name"] for key in each_site.get("/v1/audit/keys").json()["keys"]]
    assert "Ada" not in each_site.get("/v1/subjects/a/record").text


def test_a_session_holds_across_replicas_until_sign_out_or_its_end(each_site, serve, tmp_path):
    ada, vic, rex = (signed_in(each_site, each) for each in ("ada", "vic", "rex"))
    settings = {"database_url": each_site.database, "api_keys": "chief"}
    with serve(tmp_path, oidc_roles="security:admin,auditors:viewer", **settings) as replica:
        there = f"{replica.url}/v1/whoami"
        assert ada.get(there).json() == ada.whoami()
        assert rex.get(there).status_code == 403  # Its settings give that group no role.
        (copy := Browser(each_site)).cookies = ada.cookies
        assert ada.post(f"{replica.url}/auth/logout").status_code == 204
        assert problem(copy.get("/v1/whoami"))[0] == 401
        assert ada.get("/auth/login").next_request.url.params["prompt"] == "login"
        clock.advance(8 * 3600 - 300)
        assert vic.get(there).is_success
        clock.advance(300)
        assert "session has ended" in vic.get(there).json()["detail"]


def test_a_suspension_ends_the_session_and_the_links_for_good(each_site):
    directory, ada = Directory(each_site, "default"), signed_in(each_site, "ada")
    link = turning(ada, subject_id="new", enrol=True)
    ada.post("/auth/logout")
    assert link.instructions()["state"] == "waiting"
    ada, user = signed_in(each_site, "ada"), f"/Users/{directory.add_user('a', externalId='ada')}"
    directory.change(user, ("replace", "active", False))
    assert problem(ada.get("/v1/subjects"))[0] == 401
    assert link.send(ONE.read_bytes()).status_code == 401
    assert each_site.get("/v1/invitations").json()["invitations"] == []
    assert "suspended" in refusal(Browser(each_site).sign_in("ada"))[1]
    directory.change(user, ("replace", "active", True))
    assert not ada.is_signed_in()
    assert signed_in(each_site, "ada").whoami()["role"] == "admin"
    assert link.send(ONE.read_bytes()).status_code == 401  # A thief may have made it.


def test_a_suspension_ends_the_session_whatever_else_the_request_changes(site):
    directory, ada, vic = Directory(site, "default"), signed_in(site, "ada"), signed_in(site, "vic")
    uid = directory.add_user("a", externalId="ada")
    directory.put(f"/Users/{uid}", json=user("a", active=False)).raise_for_status()
    assert "suspended" in refusal(Browser(site).sign_in("ada"))[1]
    put(site, "v", external_id="vic")
    put(site, "v", external_id="left-vic", suspended=True)
    assert (ada.is_signed_in(), vic.is_signed_in()) == (False, False)


def test_an_admin_of_some_groups_cannot_say_whose_account_a_subject_has(site):
    ada, gym = signed_in(site, "ada"), Browser(site)
    gym.headers.update(bearer(make_key(site, role="admin", groups=["gym"]).json()["key"]))
    put(site, "member", groups=["gym"], external_id="joy")
    for subject_id, external_id in (("new", "ada"), ("member", "ada"), ("member", None)):
        reply = put(gym, subject_id, external_id=external_id, suspended=True)
        assert problem(reply) == (403, "forbidden", "external_id")
    assert put(gym, "member", external_id="joy", name="Joy").is_success
    assert ada.is_signed_in()


def test_an_account_with_a_doors_name_does_not_report_as_that_door(site):
    door = bearer(make_key(site, "Rex").json()["key"])
    site.post("/v1/doors/reports", json={"status": "online"}, headers=door).raise_for_status()
    signed_in(site, "rex").post("/v1/doors/reports", json={"status": "offline"}).raise_for_status()
    assert execute(site.database, "SELECT status FROM door_reports WHERE door = 'Rex'") == [
        ("online",)
    ]


def test_a_restored_database_has_no_sessions(site):
    ada = signed_in(site, "ada")
    put(site, "a")
    site.delete(path_of("a"))
    execute(site.database, "DELETE FROM ledger")  # As in a copy from before the deletion.
    eventually(lambda: site.get("/v1/subjects").is_success and not ada.is_signed_in())


def test_a_customer_reaches_only_the_accounts_of_its_own_collection(site):
    ada, ace, directory = signed_in(site, "ada"), signed_in(site, "ace"), Directory(site, "acme")
    for name in ("ada", "ace"):
        directory.delete(f"/Users/{directory.add_user(name, externalId=name, active=False)}")
    assert (ada.whoami()["name"], ace.is_signed_in()) == (ADA, False)


def test_a_lost_group_takes_its_role_from_other_sessions_and_from_links(site, provider):
    enrol(ada := signed_in(site, "ada"), "a", STRANGER)
    link = turning(ada, subject_id="a", enrol=True, replace=True)
    provider.behave({"ada": {"groups": ["reception"]}})
    signed_in(site, "ada")
    assert ada.whoami()["role"] == "enrol"
    assert link.look_both_ways()["reason"] == "forbidden"
    provider.behave({"ada": {"groups": []}})
    assert refusal(Browser(site).sign_in("ada"))[0] == 403
    assert not ada.is_signed_in()


def test_an_erasure_takes_the_account_from_the_trail_the_files_and_a_backup(each_site, tmp_path):
    site, ada = each_site, signed_in(each_site, "ada")
    put(ada, "other")
    put(site, "1042", external_id="ada")
    assert site.get("/v1/subjects/1042/record").json()["accounts"][0]["name"] == ADA
    assert run("export", tmp_path / "backup", database_url=site.database).returncode == 0
    site.delete(path_of("1042"))
    assert not ada.is_signed_in()
    assert entries(site, subject_id="other")[0]["key_name"] == ADA
    site.delete("/v1/subjects/1042/trail").raise_for_status()
    assert entries(site, subject_id="other")[0]["key_name"] is None
    eventually(lambda: b"ada@example.com" not in stored_bytes(site.database))
    (ledger := tmp_path / "ledger").write_bytes(site.get("/v1/ledger").content)
    for name, flags, left in [("plain", [], [(ADA,)]), ("replayed", ["--ledger", ledger], [])]:
        url = f"sqlite:///{tmp_path}/{name}.sqlite"
        done = run(
            "import", tmp_path / "backup", *flags, database_url=url, data_dir=tmp_path / name
        )
        assert done.returncode == 0, done.stderr
        assert execute(url, "SELECT name FROM accounts") == left
        assert execute(url, "SELECT * FROM sessions") == []


def test_an_account_is_kept_only_while_a_session_or_the_trail_names_it(each_site):
    put(signed_in(each_site, "ada"), "a")
    signed_in(each_site, "vic")
    settings = Settings(database_url=each_site.database)
    for hours, left in [(0, {ADA, "Vic"}), (9, {ADA})]:
        clock.advance(3600 * hours)
        with closing(Database.of(settings, clock)) as database:
            accounts.delete_unused(database)
        assert {
            name for (name,) in execute(each_site.database, "SELECT name FROM accounts")
        } == left
    assert execute(each_site.database, "SELECT * FROM sessions") == []


def test_a_key_is_exchanged_for_a_session_with_its_limits_and_its_end(server):
    made, browser = make_key(server, role="admin", groups=["a"]).json(), Browser(server)
    assert problem(browser.post("/auth/session", headers=bearer("wrong")))[0] == 401
    cookie = browser.post("/auth/session", headers=bearer(made["key"])).headers["set-cookie"]
    assert ("HttpOnly" in cookie, "Secure" in cookie, made["key"] in cookie) == (True, False, False)
    assert browser.whoami() == server.get("/v1/whoami", headers=bearer(made["key"])).json()
    assert problem(browser.post("/auth/session"))[0] == 401  # It cannot prolong itself.
    assert browser.get("/v1/whoami", headers=bearer("front")).json()["role"] == "door"
    assert problem(browser.get("/v1/whoami", headers=bearer("wrong")))[0] == 401
    server.delete(f"/v1/keys/{made['key_id']}")
    assert problem(browser.get("/v1/whoami"))[0] == 401
    through_proxy = bearer("chief") | {"X-Forwarded-Proto": "https"}
    assert "Secure" in browser.post("/auth/session", headers=through_proxy).headers["set-cookie"]


def test_no_key_makes_no_session(client):
    assert problem(Browser(client).post("/auth/session"))[0] == 422


@pytest.mark.parametrize("site_header", [None, "same-site", "cross-site"])
def test_no_other_site_can_use_a_session(open_to_other_sites, other_site, site_header):
    (browser := Browser(open_to_other_sites)).post(
        "/auth/session", headers=open_to_other_sites.headers
    ).raise_for_status()
    for origin in (other_site, "https://other.test", "null"):
        headers = {"Origin": origin} | ({"Sec-Fetch-Site": site_header} if site_header else {})
        for route in ("POST /v1/keys", "GET /v1/keys", "POST /auth/logout", "PATCH /auth/session"):
            method, path = route.split()
            reply = browser.request(method, f"{path}?role=admin", headers=headers)
            assert problem(reply)[:2] == (403, "forbidden"), route
            assert "access-control-allow-credentials" not in reply.headers
    own = {"Origin": open_to_other_sites.url}
    assert browser.post("/v1/challenges", json={"liveness_only": True}, headers=own).is_success
