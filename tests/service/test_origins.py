"""What `GAUSSIANFACE_ALLOWED_ORIGINS` opens, and to whom."""

import pytest
from pydantic import ValidationError

from challenging import Challenge
from gaussianface.settings import Settings
from servers import bearer, problem, serving

OTHER = "https://other.test"


@pytest.fixture
def server(open_to_other_sites):
    return open_to_other_sites


@pytest.mark.parametrize("path", ["/v1/verify", "/api/v1/recognition/recognize", "/"])
def test_only_an_allowed_origin_passes_the_preflight(server, other_site, path):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    allowed, other = (
        server.options(path, headers=asked | {"Origin": o}) for o in (other_site, OTHER)
    )
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (
        200,
        other_site,
    )
    assert "access-control-allow-origin" not in other.headers


def test_an_allowed_origin_still_needs_a_key_and_can_read_the_refusal(server, other_site):
    reply = server.get("/v1/subjects", headers=bearer("wrong") | {"Origin": other_site})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (401, other_site)


def test_only_allowed_origins_may_frame_the_page(server, client, other_site, login_port):
    policy = server.get(Challenge(server, liveness_only=True).made["url"]).headers[
        "content-security-policy"
    ]
    assert policy.endswith(f"frame-ancestors 'self' {other_site} http://127.0.0.1:{login_port}")
    by_default = client.get(Challenge(client, liveness_only=True).made["url"]).headers
    assert by_default["content-security-policy"].endswith("frame-ancestors 'self'")


@pytest.mark.parametrize("ending", [".other.test/", "@other.test/", "\\@other.test/", "0/", "\n"])
def test_an_address_that_only_starts_like_an_allowed_one_is_refused(server, other_site, ending):
    reply = server.post(
        "/v1/challenges", json={"liveness_only": True, "return_to": other_site + ending}
    )
    assert problem(reply) == (422, "invalid_request", "return_to")


def test_without_keys_and_with_a_public_address(tmp_path):
    settings = {"allowed_origins": "HTTPS://App.test:443", "public_url": "https://id.test/faces/"}
    with serving(tmp_path, **settings) as server:
        made, refused = (
            server.post("/v1/challenges", json={"liveness_only": True}, headers={"Origin": origin})
            for origin in ("https://app.test", OTHER)
        )
    assert made.json()["url"].startswith("https://id.test/faces/challenge/")
    assert refused.status_code == 403


@pytest.mark.parametrize("origins", ["*", "app.test", "https://app.test/login", "https://*.test"])
def test_a_setting_that_is_no_origin_is_refused(origins):
    with pytest.raises(ValidationError, match="list origins"):
        Settings(allowed_origins=origins)
