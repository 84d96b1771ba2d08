"""Signing in at a real provider, with the habits of others, and with each fault."""

import asyncio
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest
from pydantic import ValidationError

from calls import make_key, put
from clocks import clock
from gaussianface.errors import UnavailableError
from gaussianface.service.sign_in import provider as provider_module
from gaussianface.service.sign_in.attempts import Attempt
from gaussianface.settings import Settings
from providers import CLIENT_SECRET, Browser, refusal, signed_in
from servers import bearer, mock_server, problem

OVERFLOW = {"groups": None, "_claim_names": {"groups": "src1"}}


def test_the_flow_has_pkce_and_its_cookies_are_guarded(site, provider):
    start = (browser := Browser(site)).get("/auth/login")
    asked = start.next_request.url.params
    assert (asked["code_challenge_method"], asked["scope"]) == ("S256", "openid profile groups")
    end = browser.sign_in("ada", return_to="#trail?key=a")
    assert end.headers["location"] == f"{site.url}/#trail?key=a"
    for cookie in (start.headers["set-cookie"], end.headers.get_list("set-cookie")[0]):
        assert cookie.startswith("__Host-")
        assert {"HttpOnly", "SameSite=lax", "Secure"} <= {*cookie.split("; ")}
    who = browser.whoami()
    assert (who["role"], who["name"]) == ("admin", "Ada <b> (ada@example.com)")
    log = site.log.read_text()
    assert not any(each in log for each in ("Ada", CLIENT_SECRET, asked["state"]))


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ({"claims": {"iss": "https://other.test"}}, 400, "another issuer"),
        ({"claims": {"aud": "another"}}, 400, "another audience"),
        ({"claims": {"aud": ["faces", "another"], "azp": "another"}}, 400, "another audience"),
        ({"claims": {"nonce": "another"}}, 400, "nonce"),
        ({"claims": {"nonce": None}}, 400, "nonce"),
        ({"claims": {"exp": 1_700_000_000}}, 400, "expired"),
        ({"claims": {"sub": ""}}, 400, "sub"),
        ({"signer": "second"}, 400, "signature"),
        ({"signer": "none"}, 400, "signature"),
        ({"signer": "HS256"}, 400, "signature"),
        ({"secret": "changed"}, 400, "client id or secret"),
        ({"ahead": 120}, 400, "code has expired"),
        ({"thin": True, "userinfo": {"sub": "vic"}}, 400, "somebody else"),
        ({"description": {"issuer": "https://other.test"}}, 503, "OIDC_ISSUER"),
        ({"description": {"jwks_uri": "file:///keys"}}, 503, "jwks_uri"),
        ({"claims": OVERFLOW, "userinfo": {"groups": None}}, 403, "too many groups"),
        ({"down": True}, 503, "does not answer"),
    ],
    ids=str,
)
def test_a_fault_is_refused_with_a_page_that_names_it(site, provider, fault, status, words):
    callback = (browser := Browser(site)).until_callback("ada")
    provider.behave(**fault)
    got, reason = refusal(browser.get(callback))
    assert (got, words in reason) == (status, True), reason
    assert problem(browser.get("/v1/whoami"))[0] == 401


def test_a_reply_works_once_in_time_and_in_the_browser_that_began(site, provider):
    browser, other = Browser(site), Browser(site)
    callback = browser.until_callback("ada")
    assert "did not begin in this browser" in refusal(other.get(callback))[1]
    own = other.until_callback("vic")
    assert "state" in refusal(other.get(callback))[1]
    for name, value, words in [
        ("state", "é", "state"),
        ("iss", "https://other.test", "another issuer"),
        ("error", "<call this number>", "did not sign you in."),
        ("code", callback.params["code"], "code has expired, or has been used"),  # PKCE.
    ]:
        assert words in refusal(other.get(own.copy_set_param(name, value)))[1]
    callback, copy = browser.until_callback("ada"), Browser(site)
    copy.cookies = browser.cookies
    assert browser.get(callback).status_code == 303
    assert "has been used" in refusal(browser.get(callback))[1]
    assert "code has expired, or has been used" in refusal(copy.get(callback))[1]
    clock.advance(901)
    assert "took too long" in refusal(other.get(own))[1]
    assert not other.is_signed_in()
    assert "access_denied" in refusal(Browser(site).sign_in(""))[1]


def test_a_return_address_on_another_site_is_refused(site):
    elsewhere = ["https://other.test/", "//other.test", "/\\other.test", "/\t/other.test", "//["]
    elsewhere += [f"{site.url}@other.test", f"{site.url}0/", "javascript:alert(1)"]
    for address in elsewhere:
        status, reason = refusal(Browser(site).get("/auth/login", params={"return_to": address}))
        assert (status, "another site" in reason) == (400, True), address


@pytest.mark.parametrize(
    "habit",
    [
        {"key": "second"},
        {"thin": True},
        {"method": "client_secret_post"},
        {"claims": {"groups": "security"}},
    ],
    ids=str,
)
def test_a_new_key_and_other_providers_habits_work_at_once(site, provider, habit):
    before = signed_in(site, "ada")
    provider.behave(**habit)
    assert signed_in(site, "ada").whoami() == before.whoami()


def test_entra_ids_people_are_known_by_oid_even_with_too_many_groups(site, provider):
    put(site, "right", external_id="6f1c-42")
    put(site, "wrong", external_id="pairwise")
    habits = {"claims": OVERFLOW, "description": {"scopes_supported": ["openid", "profile"]}}
    provider.behave({"pairwise": {"name": "Eve", "oid": "6f1c-42"}}, **habits)
    assert (browser := Browser(site)).sign_in("pairwise", return_to="me").status_code == 303
    assert [each["subject"]["subject_id"] for each in browser.records()] == ["right"]


def test_a_provider_ends_keyless_access_and_keys_outlast_it(tmp_path, serve, provider):
    with serve(tmp_path, root_path="/faces") as server:  # A proxy's prefix must work too.
        del server.headers["authorization"]
        admin = Browser(server)
        assert admin.sign_in("ada").next_request.url.path == "/faces/"
        provider.behave(down=True)
        for path in ("/v1/subjects", "/metrics"):
            assert server.get(path).status_code == 401
        assert refusal(server.get("/auth/login"))[0] == 503
        named = make_key(admin, role="admin").json()
        assert named["warnings"] == []
        for key in (named["key"], (tmp_path / "data/api-key").read_text().strip()):
            assert server.get("/v1/subjects", headers=bearer(key)).is_success


def test_a_provider_that_never_finishes_its_answer_is_given_up(monkeypatch):
    class Endless(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
                for _ in range(500):
                    self.wfile.write(b" ")
                    time.sleep(0.02)

    monkeypatch.setattr(provider_module, "REPLY_SECONDS", 0.3)
    with mock_server(Endless) as url:
        slow = provider_module.Provider(Settings(oidc_issuer=url, oidc_client_id="a"), clock)
        with pytest.raises(UnavailableError, match="does not answer"):
            asyncio.run(slow.login_url(Attempt(return_to="", expires_at=0), url, afresh=False))


def test_without_a_provider_its_pages_say_so(client):
    assert "not set up" in refusal(Browser(client).get("/me", follow_redirects=True))[1]


@pytest.mark.parametrize(
    "wrong",
    [
        {"oidc_issuer": "http://login.test"},
        {"oidc_issuer": ""},
        {"oidc_client_id": ""},
        {"oidc_roles": "security"},
        {"oidc_roles": "hr:directory"},
        {"oidc_roles": "security:admin@a/b"},
        {"oidc_id_claim": "email"},
    ],
    ids=str,
)
def test_a_wrong_setting_stops_the_start(wrong):
    right = {"oidc_issuer": "https://login.test/", "oidc_client_id": "a"}
    grants = Settings(**right, oidc_roles="urn:a:b:admin@x,\n").grants_of(["urn:a:b"])
    assert grants == {("admin", "x")}
    with pytest.raises(ValidationError):
        Settings(**right | wrong)
