"""Every route is called as a viewer and as a person at /me. The application lists them."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from calls import enrol, make_key, put
from databases import execute
from gaussianface.service.application import create_app
from gaussianface.storage.tables import metadata
from photos import ONE, TWO
from providers import Browser, signed_in
from servers import bearer

# What anybody may ask for, with no key and no session.
PUBLIC = re.compile(
    r"GET /(|docs.*|openapi.json|healthz|readyz|me|auth/\w+|challenge/.*|tablet.*)"
    r"|GET /api/v1/.*(img|images/.*)|POST /v1/doors/pair"
)
OWN_SESSION = ("POST /auth/logout", "POST /auth/session")
NOT_FOR_VIEWERS = re.compile(
    r"GET /(v1/(webhooks|ledger|challenges/.*|doors/decisions)|scim/.*|me/.*|api/.*)"
)
SECRETS = ("Other's name", "other-1", "Other's door")


@pytest.fixture
def ids(site):
    """Something of every kind, by path parameter."""
    face = enrol(site, "other-1", ONE, name="Other's name").json()
    link = site.post("/v1/challenges", json={"subject_id": "other-2", "enrol": True}).json()
    hook = site.post("/v1/webhooks", json={"url": site.url, "actions": ["expire"]}).json()
    put(site, "1042", external_id="joy")
    return {
        **dict.fromkeys(("subject_id", "subject"), "other-1"),
        **dict.fromkeys(("challenge_id", "invitation_id"), link["challenge_id"]),
        "key_id": make_key(site, "Other's door").json()["key_id"],
        "webhook_id": hook["webhook_id"],
        "collection_id": "default",
        "face_id": face["face_id"],
        "uid": face["uid"],
        "path:path": "Users",
    }


def walk(site, browser, ids):
    """Each route's reply. Nothing that is stored may change."""
    tables = [table for table in metadata.tables if table not in ("state", "models")]
    before = [sorted(map(repr, execute(site.database, f"SELECT * FROM {t}"))) for t in tables]
    replies = {}
    for route in iter_route_contexts(create_app().routes):
        for method in {*(route.methods or ())} - {"HEAD"}:
            if (name := f"{method} {route.path}") not in OWN_SESSION:
                path = re.sub("{(.*?)}", lambda found: ids.get(found[1], "made-up"), route.path)
                options = {"subject_id": "other-1"} if path == "/v1/erasures" else {}
                options |= {"role": "admin"} if path == "/auth/session" else {}
                photo = {"image": TWO.read_bytes()} if method == "POST" else None
                headers = (
                    {"X-Amz-Target": "RekognitionService.ListCollections"} if path == "/" else {}
                )
                replies[name] = browser.request(
                    method, path, params=options, files=photo, headers=headers
                )
    after = [sorted(map(repr, execute(site.database, f"SELECT * FROM {t}"))) for t in tables]
    assert (len(replies) > 70, after) == (True, before)
    return {name: reply for name, reply in replies.items() if not PUBLIC.fullmatch(name)}, replies


def is_refusal(name, reply):
    """Refused for who asks, and not for what was sent."""
    if name == "POST /":  # Rekognition's errors all have the status 400.
        return re.search("AccessDenied|Unrecognized|Authentication|Signature", reply.text)
    if "x-api-key" in reply.text:  # CompreFace's routes take no session, and ask for their header.
        return reply.status_code == 400
    unseen = name.split()[1].startswith(("/me/", "/v1/challenges/")) and reply.status_code == 404
    return reply.status_code in (401, 403) or unseen


@pytest.mark.parametrize("way", ["account", "key", "key's session"])
def test_a_viewer_reads_what_an_admin_does_and_changes_nothing(site, ids, way):
    viewer = signed_in(site, "vic") if way == "account" else Browser(site)
    if way == "key":
        viewer.headers.update(bearer("eye") | {"x-api-key": "eye", "x-amz-security-token": "eye"})
    elif way == "key's session":
        viewer.post("/auth/session", headers=bearer("eye")).raise_for_status()
    guarded, _ = walk(site, viewer, ids)
    for name, reply in guarded.items():
        if name.startswith("GET") and not NOT_FOR_VIEWERS.fullmatch(name):
            assert reply.status_code == 200 or "made-up" in reply.url.path, name
        elif not name.startswith(("GET /api/", "GET /me/records")):
            assert is_refusal(name, reply), (name, reply.text)
    assert "Other's name" in guarded["GET /v1/audit"].text
    assert viewer.get("/v1/subjects?collection=acme").is_success == (way == "account")


def test_a_person_reads_only_their_own_record_and_changes_nobody_elses(site, ids):
    guarded, replies = walk(site, signed_in(site, "joy"), ids)
    assert [name for name in guarded if not is_refusal(name, guarded[name])] == ["GET /me/records"]
    assert "1042" in guarded["GET /me/records"].text
    for name, reply in replies.items():
        assert not any(secret in reply.text for secret in SECRETS), name
