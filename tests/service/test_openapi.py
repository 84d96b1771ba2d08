"""Generated requests get no 5xx, and no reply that the description lacks."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from photos import ONE, TWO
from servers import bearer, serving

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("generated"), api_keys="key") as server:
        server.headers.update(bearer("key"))
        yield server


@pytest.fixture(scope="module")
def description(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests(description, mode):
    # With a generated webhook, the service would call whatever address had been made up.
    harmless = description.exclude(operation_id="create_webhook")

    @given(harmless.as_strategy(generation_mode=mode))
    @settings(max_examples=200, suppress_health_check=list(HealthCheck))
    def check(case):
        case.call_and_validate(headers=bearer("key"), checks=CHECKS)

    check()


def test_replies_to_real_photos_fit_the_description(server, description):
    one, two = (
        {"image": ONE.read_bytes()},
        {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()},
    )
    for method, path, query, files in [
        ("POST", "/v1/identify", "", one),
        ("POST", "/v1/subjects/{subject_id}/faces", "", one),
        ("POST", "/v1/subjects/{subject_id}/verify", "", one),
        ("POST", "/v1/identify", "", one),
        ("POST", "/v1/verify", "", two),
        ("POST", "/v1/verify", "?explain=true", two),
        ("POST", "/v1/detect", "", one),
        *(("GET", f"/v1/{p}", "", None) for p in ("subjects", "subjects/{subject_id}", "audit")),
        *(("GET", f"/v1/{p}", "", None) for p in ("keys", "whoami")),
    ]:
        reply = server.request(method, path.format(subject_id="a") + query, files=files)
        assert reply.is_success
        reply.request.read()
        description[path][method].validate_response(reply)
