"""CompareFaces through boto3, unchanged, and signatures that must be refused."""

import base64
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError
from PIL import Image

from calls import make_key
from other_clients import ADMIN, DOOR, compare_faces, rekognition, similarities, verification
from photos import ONE, STRANGER, TWO, blank, encoded, one_behind_another
from servers import problem

TARGET = {"X-Amz-Target": "RekognitionService.CompareFaces"}
PAIR = one_behind_another(STRANGER, TWO)


def body_of(source=ONE, target=TWO, **options):
    images = [{"Bytes": base64.b64encode(each.read_bytes()).decode()} for each in (source, target)]
    return json.dumps({"SourceImage": images[0], "TargetImage": images[1], **options}).encode()


def error_of(call, *arguments, **options):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **options)
    assert caught.value.response["Error"]["Message"]
    assert caught.value.response["ResponseMetadata"]["RequestId"]
    return caught.value.response["Error"]["Code"]


def signed(server, body, omit=None, service="rekognition", headers=None):
    """The headers that botocore's signer gives, if it leaves the header `omit` unsigned."""

    class Signer(SigV4Auth):
        def headers_to_sign(self, request):
            chosen = super().headers_to_sign(request)
            if omit:
                del chosen[omit]
            return chosen

    request = AWSRequest("POST", server.url, TARGET | (headers or {}), body)
    Signer(Credentials("any", DOOR), service, "eu-west-1").add_auth(request)
    return dict(request.headers)


def outcome(server, body, headers):
    reply = server.post("/", content=body, headers=headers)
    assert reply.headers["content-type"] == "application/x-amz-json-1.1"
    assert reply.status_code == (400 if "__type" in reply.json() else 200)
    return reply.json().get("__type", "accepted")


def test_compare_faces(server):
    reply = compare_faces(rekognition(server), ONE, PAIR)
    (match,), (unmatched,) = reply["FaceMatches"], reply["UnmatchedFaces"]
    assert match["Similarity"] == pytest.approx(
        100 * similarities(verification(server, ONE, PAIR))[1]
    )
    assert 80 <= reply["SourceImageFace"]["Confidence"] <= 100
    ours = server.post("/v1/detect", files={"image": PAIR}).json()["faces"]
    width, height = Image.open(io.BytesIO(PAIR)).size
    for face, own in zip([unmatched, match["Face"]], ours, strict=True):
        box, eye = face["BoundingBox"], face["Landmarks"][0]
        pixels = [
            width * box["Left"],
            height * box["Top"],
            width * box["Width"],
            height * box["Height"],
        ]
        assert pixels == pytest.approx(list(own["box"].values()))
        assert eye["Type"] == "eyeLeft"
        assert [width * eye["X"], height * eye["Y"]] == pytest.approx(own["landmarks"]["left_eye"])


def test_only_a_threshold_of_zero_lists_a_stranger(server):
    client = rekognition(server)

    def listed(threshold):
        reply = compare_faces(client, ONE, PAIR, SimilarityThreshold=threshold)
        assert len(reply["FaceMatches"] + reply["UnmatchedFaces"]) == 2
        return [each["Similarity"] for each in reply["FaceMatches"]]

    own, strangers = listed(0)
    assert 0 < strangers < 40
    assert listed(strangers) == listed(own) == [own]
    assert listed(min(own + 0.001, 100)) == []


def test_the_quality_filter_leaves_out_faces_with_warnings(server):
    client, dark = rekognition(server), encoded(Image.open(TWO).point(lambda level: level // 6))
    assert len(compare_faces(client, ONE, dark, SimilarityThreshold=0)["FaceMatches"]) == 1
    assert compare_faces(client, ONE, TWO, QualityFilter="HIGH")["FaceMatches"]
    assert error_of(compare_faces, client, ONE, dark, QualityFilter="AUTO") == (
        "InvalidParameterException"
    )


def test_bad_input_gets_rekognitions_errors(server):
    client = rekognition(server)
    with pytest.raises(client.exceptions.InvalidParameterException, match="SourceImage: No face"):
        compare_faces(client, blank(), ONE)
    assert error_of(compare_faces, client, ONE, blank()) == "InvalidParameterException"
    assert error_of(compare_faces, client, ONE, b"no photo") == "InvalidImageFormatException"
    for size in (5 * 2**20 + 1, 12 * 2**20):
        assert error_of(compare_faces, client, ONE, bytes(size)) == "ImageTooLargeException"
    in_s3 = {"S3Object": {"Bucket": "photos", "Name": "one.jpg"}}
    assert error_of(client.compare_faces, SourceImage=in_s3, TargetImage=in_s3) == (
        "InvalidS3ObjectException"
    )
    assert error_of(client.list_stream_processors) == "UnknownOperationException"
    for body in (
        b"",
        b"[]",
        b"{}",
        b'{"SourceImage":{},"TargetImage":{}}',
        body_of(QualityFilter=1),
    ):
        assert outcome(server, body, signed(server, body)) == "InvalidParameterException"
    assert server.metric("upload_bytes") == 0


def test_a_wrong_secret_is_refused(server):
    assert compare_faces(rekognition(server, ADMIN), ONE, TWO)["FaceMatches"]
    assert error_of(compare_faces, rekognition(server, "wrong"), ONE, TWO) == (
        "InvalidSignatureException"
    )


def test_a_named_key_works_as_secret_and_session_token(server):
    def error_with(secret, token):
        return error_of(compare_faces, rekognition(server, secret, token), ONE, TWO)

    made, live = make_key(server).json(), make_key(server, require_liveness=True).json()["key"]
    key = made["key"]
    assert compare_faces(rekognition(server, key, key), ONE, TWO)["FaceMatches"]
    assert error_with(key, None) == error_with(DOOR, key) == "InvalidSignatureException"
    assert error_with(live, live) == "AccessDeniedException"
    server.delete(f"/v1/keys/{made['key_id']}")
    assert error_with(key, key) == "UnrecognizedClientException"


@pytest.mark.parametrize(("minutes", "accepted"), [(-6, False), (-2, True), (4, True), (8, False)])
def test_a_signature_must_be_recent(server, monkeypatch, minutes, accepted):
    then = datetime.now(UTC) + timedelta(minutes=minutes)
    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: then)
    expected = "accepted" if accepted else "InvalidSignatureException"
    assert outcome(server, body_of(), signed(server, body_of())) == expected


def test_a_signature_must_cover_the_body_the_host_and_the_target(server):
    body, wrong, incomplete = body_of(), "InvalidSignatureException", "IncompleteSignatureException"
    good = signed(server, body)
    assert outcome(server, body, good) == "accepted"
    assert outcome(server, body_of(target=STRANGER), good) == wrong
    assert outcome(server, body, good | {"Host": "localhost"}) == wrong
    unsigned_body = signed(server, body, headers={"X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"})
    assert outcome(server, body, unsigned_body) == wrong
    for header in ("host", "x-amz-target"):
        assert outcome(server, body, signed(server, body, omit=header)) == incomplete
    assert outcome(server, body, signed(server, body, service="s3")) == incomplete
    assert outcome(server, body, good | {"X-Amz-Date": "today"}) == incomplete
    assert outcome(server, body, TARGET | {"Authorization": f"Bearer {ADMIN}"}) == incomplete
    del server.headers["Authorization"]
    assert outcome(server, body, TARGET) == "MissingAuthenticationTokenException"


def test_other_requests_to_the_root_are_answered_as_before(server):
    assert problem(reply := server.post("/"))[:2] == (405, "method_not_allowed")
    assert reply.headers["allow"] == "GET"
    assert server.put("/elsewhere", headers=TARGET).json()["__type"] == "UnknownOperationException"


def test_without_keys_local_programs_are_served(client):
    assert compare_faces(rekognition(client, "anything"), ONE, TWO)["FaceMatches"]
    assert similarities(verification(client, ONE, TWO, "anything"))[0] >= 0.8
    from_a_page = TARGET | {"Origin": "http://example.invalid"}
    assert outcome(client, body_of(), from_a_page) == "AccessDeniedException"
