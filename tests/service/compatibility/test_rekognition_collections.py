"""Rekognition's collection operations through boto3, unchanged."""

import re

import pytest
from botocore.exceptions import ClientError
from PIL import Image, ImageFilter

from calls import make_key
from other_clients import ADMIN, DOOR, content_of, rekognition
from photos import ONE, STRANGER, TWO, blank, encoded, one_behind_another, orl_people

OFFICE = {"CollectionId": "office"}
NO_SUCH_FACE = "11111111-2222-3333-4444-555555555555"


def checked(client):
    """The client, made to fail on any reply or error that botocore's model does not allow."""

    def check(parsed, model, **_):
        if error := parsed.get("Error"):
            assert error["Code"] in [shape.name for shape in model.error_shapes]
        else:
            check_value(
                {k: v for k, v in parsed.items() if k != "ResponseMetadata"}, model.output_shape
            )

    def check_value(value, shape):
        if isinstance(value, dict):
            for name, each in value.items():
                check_value(each, shape.members[name])
        elif isinstance(value, list):
            for each in value:
                check_value(each, shape.member)
        elif isinstance(value, str):
            assert re.fullmatch(shape.metadata.get("pattern", ".*"), value)
            assert value in (shape.enum or [value])
            assert len(value) <= shape.metadata.get("max", len(value))

    client.meta.events.register("after-call", check)
    return client


@pytest.fixture
def admin(server):
    client = checked(rekognition(server, ADMIN))
    client.create_collection(**OFFICE)
    yield client
    for name in set(client.list_collections()["CollectionIds"]) - {"default"}:
        client.delete_collection(CollectionId=name)


def with_key(server, role="door", **limits):
    secret = make_key(server, "Narrow", role, collection="office", **limits).json()["key"]
    return checked(rekognition(server, secret, secret))


def image(photo):
    return {"Image": {"Bytes": content_of(photo)}}


def index(client, photo, name=None, **options):
    named = {"ExternalImageId": name} if name else {}
    return client.index_faces(**OFFICE | image(photo) | named | options)


def face_id(indexed):
    (record,) = indexed["FaceRecords"]
    return record["Face"]["FaceId"]


def search(client, photo, **options):
    return client.search_faces_by_image(**OFFICE | image(photo) | options)["FaceMatches"]


def refusal(call, *arguments, **options):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **options)
    return caught.value.response["Error"]["Code"].removesuffix("Exception")


def test_a_door_project_from_start_to_end(server, admin):
    ann, door = face_id(index(admin, ONE, "ann")), with_key(server)
    assert face_id(index(admin, ONE, "ann")) == ann
    assert admin.describe_collection(**OFFICE)["FaceCount"] == 1
    (match,) = search(door, TWO)
    assert (match["Face"]["FaceId"], match["Face"]["ExternalImageId"]) == (ann, "ann")
    assert match["Similarity"] >= 80
    assert search(door, TWO, FaceMatchThreshold=100) == []
    assert search(door, STRANGER, FaceMatchThreshold=0) == []
    assert search(admin, TWO, CollectionId="default") == []

    deleted = admin.delete_faces(**OFFICE, FaceIds=[ann, NO_SUCH_FACE])
    assert deleted["DeletedFaces"] == [ann]
    assert deleted["UnsuccessfulFaceDeletions"] == [
        {"FaceId": NO_SUCH_FACE, "Reasons": ["FACE_NOT_FOUND"]}
    ]
    assert search(door, TWO) == []
    trail = server.get("/v1/audit?collection=office&subject_id=ann").json()["entries"]
    assert {entry["action"] for entry in trail} == {"enrol", "identify", "delete_face"}

    assert admin.delete_collection(**OFFICE)["StatusCode"] == 200
    assert refusal(search, admin, TWO) == "ResourceNotFound"


def test_a_face_needs_no_name(admin):
    """Double Take gives none, and keeps its own table of face ids."""
    unnamed = face_id(index(admin, ONE))
    assert face_id(index(admin, ONE)) == unnamed != face_id(index(admin, STRANGER))
    (match,) = search(admin, TWO)
    assert match["Face"]["FaceId"] == unnamed
    assert "ExternalImageId" not in match["Face"]
    with pytest.raises(admin.exceptions.InvalidParameterException, match="no faces"):
        search(admin, blank())


def test_a_match_lists_the_subjects_faces(admin):
    both = {face_id(index(admin, photo, "ann")) for photo in (ONE, TWO)}
    assert {match["Face"]["FaceId"] for match in search(admin, TWO)} == both
    assert len(search(admin, TWO, MaxFaces=1)) == 1
    assert refusal(index, admin, STRANGER, "ann") == "InvalidParameter"


def test_a_bystander_is_never_indexed(admin):
    pair = one_behind_another(STRANGER, TWO)
    assert refusal(index, admin, pair, "bob") == "InvalidParameter"
    indexed = index(admin, pair, "bob", MaxFaces=1)
    assert indexed["FaceRecords"][0]["Face"]["BoundingBox"]["Left"] < 0.5
    (left_over,) = indexed["UnindexedFaces"]
    assert left_over["Reasons"] == ["EXCEEDS_MAX_FACES"]
    assert left_over["FaceDetail"]["BoundingBox"]["Left"] > 0.5
    assert search(admin, STRANGER)
    assert not search(admin, TWO)


def test_a_photo_without_a_usable_face_indexes_nothing(admin):
    blurred = encoded(Image.open(STRANGER).filter(ImageFilter.GaussianBlur(4)))
    poor, empty = (index(admin, each, "bob", QualityFilter="NONE") for each in (blurred, blank()))
    assert poor["FaceRecords"] == empty["FaceRecords"] == empty["UnindexedFaces"] == []
    assert "LOW_SHARPNESS" in poor["UnindexedFaces"][0]["Reasons"]
    assert admin.list_faces(**OFFICE)["Faces"] == []


def test_detection_infers_nothing_about_a_person(server):
    door = checked(rekognition(server, DOOR))
    found = door.detect_faces(**image(one_behind_another(STRANGER, TWO)), Attributes=["ALL"])
    fields = {"BoundingBox", "Confidence", "Landmarks", "Pose", "Quality"}
    assert [set(face) for face in found["FaceDetails"]] == [fields, fields]
    assert door.detect_faces(**image(blank()))["FaceDetails"] == []


def test_paging_skips_no_face_even_while_they_are_deleted(admin):
    replies = [index(admin, paths[0], name) for name, paths in list(orl_people(1).items())[:7]]
    indexed = sorted(face_id(reply) for reply in replies if reply["FaceRecords"])
    assert len(indexed) >= 5
    assert len(admin.list_faces(**OFFICE, FaceIds=[*indexed[:2], NO_SUCH_FACE])["Faces"]) == 2
    assert admin.list_faces(**OFFICE, UserId="ann")["Faces"] == []
    assert "NextToken" not in admin.list_faces(**OFFICE, MaxResults=len(indexed))
    token = admin.list_faces(**OFFICE, MaxResults=1)["NextToken"]
    for name, wrong in (("default", token), ("office", token[1:]), ("office", "é")):
        call = admin.list_faces
        assert refusal(call, CollectionId=name, NextToken=wrong) == "InvalidPaginationToken"
    seen = []
    for page in admin.get_paginator("list_faces").paginate(
        **OFFICE, PaginationConfig={"PageSize": 2}
    ):
        ids = [face["FaceId"] for face in page["Faces"]]
        assert len(ids) <= 2
        seen += admin.delete_faces(**OFFICE, FaceIds=ids + [NO_SUCH_FACE] * 4094)["DeletedFaces"]
    assert sorted(seen) == indexed


def test_collections_are_listed_in_pages(admin):
    for name in (names := ["z" * 255, "a.b", "c"]):
        assert admin.create_collection(CollectionId=name)["CollectionArn"].endswith(name)
    pages = admin.get_paginator("list_collections").paginate(PaginationConfig={"PageSize": 3})
    assert [page["CollectionIds"] for page in pages] == [["default", "office", names[0]], names[1:]]


def test_errors_have_their_names(admin):
    assert refusal(admin.create_collection, **OFFICE) == "ResourceAlreadyExists"
    assert refusal(admin.create_collection, CollectionId="a b") == "InvalidParameter"
    assert refusal(admin.delete_collection, CollectionId="default") == "InvalidParameter"
    assert refusal(admin.list_collections, NextToken="x") == "InvalidPaginationToken"
    assert refusal(admin.delete_faces, **OFFICE, FaceIds=["x"]) == "InvalidParameter"
    for call in (admin.describe_collection, admin.delete_collection, admin.list_faces):
        assert refusal(call, CollectionId="missing") == "ResourceNotFound"
    for name in ("a b", "a" * 129, ".."):
        assert refusal(index, admin, ONE, name) == "InvalidParameter"
    for call in (index, search):
        assert refusal(call, admin, ONE, CollectionId="missing") == "ResourceNotFound"
        assert refusal(call, admin, b"no photo") == "InvalidImageFormat"
        assert refusal(call, admin, bytes(5 * 2**20 + 1)) == "ImageTooLarge"
        assert refusal(call, admin, ONE, Image={"S3Object": {"Name": "a"}}) == "InvalidS3Object"


def test_a_keys_limits_bind(server, admin):
    ann, door = face_id(index(admin, ONE, "ann")), with_key(server)
    assert search(door, TWO)
    assert refusal(index, door, TWO, "ann") == "AccessDenied"
    for key in (door, enroller := with_key(server, "enrol")):
        assert refusal(key.list_faces, **OFFICE) == "AccessDenied"
        assert refusal(key.describe_collection, **OFFICE) == "AccessDenied"
        assert refusal(key.delete_faces, **OFFICE, FaceIds=[ann]) == "AccessDenied"
        assert refusal(key.create_collection, **OFFICE) == "ResourceAlreadyExists"
    assert face_id(index(enroller, STRANGER, "bob"))
    for limit in ("badge_only", "challenge_only"):
        assert refusal(search, with_key(server, **{limit: True}), TWO) == "AccessDenied"
    of_group = with_key(server, "admin", groups=["vault"])
    assert search(of_group, TWO) == of_group.list_faces(**OFFICE)["Faces"] == []
    assert of_group.delete_faces(**OFFICE, FaceIds=[ann])["DeletedFaces"] == []
    assert refusal(with_key(server, "admin").delete_collection, **OFFICE) == "AccessDenied"


def test_suspension_and_consent_bind(server, admin):
    ann = face_id(index(admin, ONE, "ann"))
    server.patch("/v1/subjects/ann?collection=office", json={"suspended": True}).raise_for_status()
    admin.delete_faces(**OFFICE, FaceIds=[ann])
    index(admin, ONE, "ann")
    assert search(admin, TWO) == []
    server.patch("/v1/collections/office", json={"require_consent": True}).raise_for_status()
    assert refusal(index, admin, STRANGER, "bob") == "AccessDenied"
    assert admin.describe_collection(**OFFICE)["FaceCount"] == 1
