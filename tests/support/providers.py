"""npm's `oidc-provider` on loopback, and a client that signs in as a browser does."""

import html
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from brokers import Daemon
from photos import ROOT
from servers import PATIENCE, free_port

FOLDER = ROOT / "tests/service/compatibility/js"
CLIENT_ID, CLIENT_SECRET = "faces", "a+b/c~d%e:f"
ROLES = "security:admin, reception:enrol,auditors:viewer,/acme/it staff:admin@acme"
ACCOUNTS = {
    "ada": {"name": "Ada <b>", "preferred_username": "ada@example.com", "groups": ["security"]},
    "rex": {"name": "Rex", "groups": ["everybody", "reception"]},
    "vic": {"name": "Vic", "groups": ["auditors"]},
    "ace": {"name": "Ace", "groups": ["/acme/it staff"]},
    "two": {"name": "Two", "groups": ["/acme/it staff", "auditors"]},
    "joy": {"name": "Joy", "groups": ["Security"], "email": "joy@example.com"},
}


class Provider:
    """It is at `localhost`, which is another site than the service's 127.0.0.1."""

    def __init__(self, port, trust):
        self.url, self.callbacks = f"https://localhost:{port}", []
        self._client = httpx.Client(verify=trust, trust_env=False, timeout=PATIENCE)
        self.settings = {
            "oidc_issuer": self.url,
            "oidc_client_id": CLIENT_ID,
            "oidc_client_secret": CLIENT_SECRET,
            "oidc_roles": ROLES,
        }

    def behave(self, accounts=None, method="client_secret_basic", secret=CLIENT_SECRET, **habits):
        """What is left out goes back to the usual. `provider.js` reads these."""
        client = {"client_id": CLIENT_ID, "client_secret": secret, "redirect_uris": self.callbacks}
        usual = {"key": "first", "thin": False, "ahead": 0, "accounts": ACCOUNTS | (accounts or {})}
        usual["client"] = client | {"token_endpoint_auth_method": method}
        self._client.put(f"{self.url}/control", json=usual | habits).raise_for_status()


@contextmanager
def providing(folder, certificate):
    if not shutil.which("node") or not (FOLDER / "node_modules/oidc-provider").exists():
        pytest.skip("needs `npm ci` in tests/service/compatibility/js")
    if int(subprocess.check_output(["node", "--version"]).split(b".")[0][1:]) < 20:
        pytest.skip("needs Node.js 20 or later")
    port = free_port()
    command = ["node", FOLDER / "provider.js", str(port), certificate.file, certificate.key_file]
    with Daemon(command, port, folder):
        yield Provider(port, certificate.trust)


class Browser(httpx.Client):
    """It has cookies, and no key."""

    def __init__(self, server):
        super().__init__(
            base_url=server.url, verify=server.trust, trust_env=False, timeout=PATIENCE
        )

    def until_callback(self, account, **options):
        """The address to which the provider sends the browser back."""
        reply = self.get("/auth/login", params=options)
        while "/auth/callback?" not in reply.headers.get("location", ""):
            if reply.next_request:
                reply = self.send(reply.next_request)
            else:
                assert "<title>Provider" in reply.text, reply.text
                reply = self.post(reply.url, data={"login": account})
        return reply.next_request.url

    def sign_in(self, account, **options):
        return self.get(self.until_callback(account, **options))

    def whoami(self):
        return self.get("/v1/whoami").raise_for_status().json()

    def is_signed_in(self):
        return self.get("/auth/session").json()["name"] is not None

    def records(self):
        return [each["record"] for each in self.get("/me/records").json()["records"]]


def signed_in(server, account):
    reply = (browser := Browser(server)).sign_in(account)
    assert reply.status_code == 303, reply.text
    return browser


def refusal(reply):
    """The status of a page that refuses a sign-in, and its reason."""
    assert reply.headers["content-type"].startswith("text/html"), reply.text
    assert "session" not in reply.headers.get("set-cookie", "")
    return reply.status_code, html.unescape(re.search('role="alert">(.*?)<', reply.text)[1])
