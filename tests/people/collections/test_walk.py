"""Every route is called with one collection's key and other collections' ids.

Nothing of theirs may be read or changed, and their ids must get the same reply as made-up ones.
The routes come from the application, so a new one is walked too. If it has a new kind of id in its
path, add that to `fill`. If it takes JSON, add a body to `bodies`.
"""

import importlib
import itertools
import pkgutil
import re

import pytest
from botocore import xform_name
from botocore.exceptions import ClientError
from fastapi.openapi.utils import get_openapi

from calls import enrol, make_key, update, verify
from databases import execute, execute_each
from gaussianface.service import compatibility
from gaussianface.service.compatibility.face_uuids import uuid_of
from gaussianface.service.compatibility.rekognition.route import OPERATIONS
from gaussianface.storage.tables import collection_tables
from other_clients import rekognition
from photos import ONE, STRANGER, TWO
from servers import bearer
from tenants import add_collection, secret_of

VICTIMS = ("default", "victim-co")
SUBJECT, ERASED, MADE_UP = "victim-1", "victim-0", "made-up"
ALWAYS_REFUSED = re.compile("embeddings")  # Other requests must be well-formed, to test anything.
PHOTO = TWO.read_bytes()
FILES = dict.fromkeys(["file", "source_image", "target_image"], PHOTO)


def fill(server, collection):
    """Store something of every kind in the collection. Returns its ids, by path parameter."""
    inside = {"collection": collection}
    enrol(server, ERASED, STRANGER, **inside)
    server.delete(f"/v1/subjects/{ERASED}", params=inside)
    face = enrol(server, SUBJECT, ONE, name="Victim's name", groups="victims", **inside).json()
    verify(server, SUBJECT, STRANGER, **inside)
    key = make_key(server, "Victim's door", **inside).json()
    challenge = server.post("/v1/challenges", params=inside, json={"subject_id": SUBJECT}).json()
    link = {"subject_id": SUBJECT, "enrol": True}
    invitation = server.post("/v1/challenges", params=inside, json=link).json()
    hook = {"url": f"{server.url}/victim", "actions": ["expire"], **inside}
    return {
        "collection_id": collection,
        "webhook_id": server.post("/v1/webhooks", json=hook).json()["webhook_id"],
        "challenge_id": challenge["challenge_id"],
        "invitation_id": invitation["challenge_id"],
        "subject_id": SUBJECT,
        "subject": SUBJECT,
        "face_id": face["face_id"],
        "image_id": uuid_of(face["face_id"]),
        "key_id": key["key_id"],
        "key": key["key_id"],
    }


def bodies(ids):
    """The JSON that each route is sent."""
    collection, subject = ids["collection_id"], ids["subject_id"]
    visit = {"id": "visit-01", "reason": "no_face", "challenge_id": ids["challenge_id"].zfill(8)}
    return {
        "PATCH /v1/subjects/{subject_id}": {"suspended": True, "subject_id": "taken-over"},
        "PUT /v1/subjects/{subject_id}": {"suspended": True},
        "POST /v1/challenges": {"subject_id": subject},
        "POST /v1/doors/badge": {"badge": subject},
        "POST /v1/doors/reports": {"status": "error", "visits": [visit | {"badge": subject}]},
        "POST /v1/doors/pairings": {"name": "Way in"},
        "POST /v1/doors/pair": {"code": ids["key_id"]},
        "POST /v1/keys": {"name": "Way in", "role": "admin", "collection": collection},
        "POST /v1/webhooks": {"url": "http://127.0.0.1:1", "collection": collection},
        "POST /v1/collections": {"collection_id": collection},
        "PATCH /v1/collections/{collection_id}": {"subject_retention_days": 1e-9},
        "POST /api/v1/recognition/subjects": {"subject": subject},
        "POST /api/v1/recognition/subjects/": {"subject": subject},
        "PUT /api/v1/recognition/subjects/{subject}": {"subject": "taken-over"},
        "POST /api/v1/recognition/faces/delete": [ids["image_id"]],
    }


def rekognition_calls(ids):
    """The arguments of each of Rekognition's operations."""
    image, inside = {"Bytes": PHOTO}, {"CollectionId": ids["collection_id"]}
    return {
        "compare_faces": {"SourceImage": image, "TargetImage": image},
        "detect_faces": {"Image": image},
        "list_collections": {},
        **dict.fromkeys(["create_collection", "describe_collection", "delete_collection"], inside),
        "index_faces": inside | {"Image": image, "ExternalImageId": ids["subject_id"]},
        "search_faces_by_image": inside | {"Image": image},
        "list_faces": inside | {"FaceIds": [ids["image_id"]]},
        "delete_faces": inside | {"FaceIds": [ids["image_id"]]},
    }


def made_up(ids):
    """Ids of the same shapes, which nothing has."""
    face = "0" * 24
    return dict.fromkeys(ids, MADE_UP) | {"face_id": face, "image_id": uuid_of(face)}


def all_routes(server):
    """Each route's description, by method and path. Rekognition's operations share one route."""
    found = pkgutil.walk_packages(compatibility.__path__, f"{compatibility.__name__}.")
    routers = [getattr(importlib.import_module(each.name), "router", None) for each in found]
    adapters = [route for router in routers if router for route in router.routes]
    paths = get_openapi(title="Adapters", version="1", routes=adapters)["paths"]
    paths |= server.get("/openapi.json").json()["paths"]
    del paths["/"]
    return {f"{m.upper()} {path}": each for path in paths for m, each in paths[path].items()}


def request_for(route, description, ids):
    method, path = route.split()
    request = {"method": method, "url": path.format(**ids), "params": {}}
    content = description.get("requestBody", {}).get("content", {})
    if route in bodies(ids):
        request["json"] = bodies(ids)[route]
    elif form := content.get("multipart/form-data"):
        request["files"] = dict.fromkeys(form["schema"]["required"], PHOTO)
    elif path.startswith("/api/") and method == "POST":
        request["files"] = FILES
    else:
        assert not content, f"Add a body for {route}."
    options = {each["name"] for each in description.get("parameters", []) if each["in"] == "query"}
    if route == "GET /v1/erasures":
        request["params"]["subject_id"] = ERASED if ids["subject_id"] == SUBJECT else MADE_UP
    if path == "/api/v1/recognition/faces":
        request["params"]["subject"] = ids["subject"]
    if "erase_trail" in options:
        request["params"]["erase_trail"] = True
    return request


def stored(server):
    """Every row that the victims have."""
    # The walk may take longer than a challenge waits.
    execute(server.database, "UPDATE challenges SET due_at = 4e9, expires_at = 4e9")
    victims = f"SELECT number FROM collections WHERE id IN {VICTIMS}"
    queries = [
        f"SELECT * FROM {t.name} WHERE collection IN ({victims})" for t in collection_tables()
    ]
    queries.append(f"SELECT * FROM collections WHERE id IN {VICTIMS}")
    return [sorted(map(repr, rows)) for rows in execute_each(server.database, queries)]


class Intruder:
    """An admin whose collection is new for each request, so that no request affects the next."""

    def __init__(self, server):
        self._server, self._numbers = server, itertools.count()

    def key(self):
        add_collection(self._server, collection := f"intruder-{next(self._numbers)}")
        return secret_of(self._server, "admin", collection=collection)

    def send(self, request, key, **options):
        headers, params = bearer(key) | {"x-api-key": key}, request["params"] | options
        return self._server.request(**request | {"headers": headers, "params": params})

    def call_rekognition(self, operation, arguments, in_own):
        client = rekognition(self._server, key := self.key(), key)
        if in_own and "CollectionId" in arguments:
            arguments = arguments | {"CollectionId": client.list_collections()["CollectionIds"][0]}
        try:
            return 200, repr(getattr(client, operation)(**arguments))
        except ClientError as error:
            return error.response["Error"]["Code"], error.response["Error"]["Message"]


@pytest.fixture
def victims(server):
    add_collection(server, VICTIMS[1], consent_notice="Victim's notice")
    return [fill(server, collection) for collection in VICTIMS]


def assert_tells_nothing(text, request, victims):
    """The reply may repeat only what the request itself said."""
    secrets = {value for ids in victims for value in ids.values()} - {"default"}
    for secret in [*secrets, ERASED, "Victim's", "victims"]:
        # A face's id follows from the subject's id and the photo, and this photo is another.
        assert secret not in text or secret in repr(request), request["url"]


def test_no_route_reads_or_changes_another_collection(server, victims):
    before, intruder = stored(server), Intruder(server)
    routes, shared_key = all_routes(server), intruder.key()
    assert len(routes) > 50
    for route, description in routes.items():
        ids = victims[1]
        request = request_for(route, description, ids)
        real = intruder.send(request, intruder.key())
        assert_tells_nothing(real.text, request, victims)
        assert real.status_code not in (400, 415, 422, 500) or ALWAYS_REFUSED.search(route), route
        if request != (other := request_for(route, description, made_up(ids))):
            fake = intruder.send(other, intruder.key())
            assert real.status_code == fake.status_code, route
            if real.is_error:
                assert re.sub(r"intruder-\d+", "", real.text) == re.sub(
                    r"intruder-\d+", "", fake.text
                )
        # The default collection has other keys, and the same subjects.
        if "{key" in route or "{collection" in route:
            assert intruder.send(request_for(route, description, victims[0]), shared_key).is_error
        named = [intruder.send(request, shared_key, collection=c) for c in (*VICTIMS, MADE_UP)]
        assert len({(reply.status_code, reply.content) for reply in named}) == 1, route
        assert stored(server) == before, route


def test_no_operation_of_rekognitions_does(server, victims):
    before, intruder = stored(server), Intruder(server)
    assert rekognition_calls(victims[0]).keys() == set(map(xform_name, OPERATIONS))
    # The others' collections, and then the intruder's own with the others' faces and subjects.
    for ids, in_own in [(victims[0], False), (victims[1], False), (victims[1], True)]:
        for operation, arguments in rekognition_calls(ids).items():
            outcome, text = intruder.call_rekognition(operation, arguments, in_own)
            assert_tells_nothing(text, {"url": operation, **arguments}, victims)
            fake = rekognition_calls(made_up(ids))[operation]
            assert outcome == intruder.call_rekognition(operation, fake, in_own)[0], operation
    assert stored(server) == before


def test_the_walk_would_notice_a_change(server, victims):
    before = stored(server)
    update(server, SUBJECT, suspended=True)
    assert stored(server) != before
