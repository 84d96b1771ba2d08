import base64
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gaussianface.imaging.decode import MAX_FILE_BYTES
from photos import ONE, STRANGER, TWO, blank, two_people
from servers import problem

PAIR = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}
PHOTO = {"image": STRANGER.read_bytes()}


def test_verify_answers_as_the_library_does(client, verifier):
    reply = client.post("/v1/verify", files=PAIR, params={"method": "jb", "fmr": 0.01}).json()
    expected = verifier.verify(ONE, TWO, method="jb", fmr=0.01).model_dump(mode="json")
    for number in ("score", "probability", "variance"):
        assert reply.pop(number) == pytest.approx(expected.pop(number), rel=1e-4)
    assert reply == expected


@pytest.mark.parametrize(
    "encode",
    [
        lambda content: base64.b64encode(content).decode(),
        lambda content: "data:image/jpeg;base64," + base64.b64encode(content).decode(),
        lambda content: base64.encodebytes(content).decode().replace("\n", "\r\n"),
        lambda content: base64.b64encode(content).decode().rstrip("="),
        lambda content: base64.urlsafe_b64encode(content).decode(),
        lambda content: " data:;base64," + base64.urlsafe_b64encode(content).decode().rstrip("="),
    ],
    ids=["bare", "data URL", "wrapped", "unpadded", "URL-safe", "all at once"],
)
def test_base64_gives_the_same_verdict(client, encode):
    # Bytes after a JPEG's end change nothing. These lengths need one and two signs of padding.
    a, b = (content + bytes((n - len(content)) % 3) for n, content in enumerate(PAIR.values(), 1))
    reply = client.post("/v1/verify", json={"image_a": encode(a), "image_b": encode(b)})
    assert reply.json() == client.post("/v1/verify", files=PAIR).json()


@pytest.mark.parametrize("name", [None, "photo.txt"])
def test_file_names_and_content_types_do_not_matter(client, name):
    files = {field: (name, content, "text/plain") for field, content in PAIR.items()}
    assert client.post("/v1/verify", files=files).json()["match"] is True


def as_body(content, media_type="image/jpeg"):
    return {"content": content, "headers": {"Content-Type": media_type}}


@pytest.mark.parametrize("media_type", ["image/png", "Image/JPEG; a=b", "application/octet-stream"])
def test_a_photo_may_be_the_whole_body(client, media_type):
    reply = client.post("/v1/detect", **as_body(PHOTO["image"], media_type))
    assert reply.json() == client.post("/v1/detect", files=PHOTO).json()


def test_a_photo_enrols_as_one_face_however_it_is_sent(client):
    sent = (as_body(PHOTO["image"]), {"files": PHOTO})
    ids = {client.post("/v1/subjects/raw/faces", **each).json()["face_id"] for each in sent}
    assert client.post("/v1/subjects/raw/verify", **sent[0]).json()["match"]
    client.delete("/v1/subjects/raw")
    assert len(ids) == 1


def test_bad_raw_bodies(client):
    assert problem(client.post("/v1/detect", **as_body(b""))) == (422, "unreadable_image", "image")
    for heavy in (bytes(MAX_FILE_BYTES + 1), iter([bytes(MAX_FILE_BYTES), b"\0"])):
        assert problem(client.post("/v1/detect", **as_body(heavy))) == (413, "too_large", "image")
    assert problem(client.post("/v1/verify", **as_body(PHOTO["image"])))[0] == 415
    assert problem(client.post("/v1/detect", **as_body(PHOTO["image"], "text/plain")))[0] == 415


def test_each_side_may_choose_its_face(client):
    files = PAIR | {"image_b": two_people()}
    assert client.post("/v1/verify?faces=single&faces_b=central", files=files).json()["match"]
    refused = client.post("/v1/verify?faces=single&faces_a=largest", files=files)
    assert problem(refused) == (422, "multiple_faces", "image_b")


def test_no_route_takes_an_option_twice(client):
    options = [
        (method, re.sub(r"{\w+}", "a", path), each)
        for path, operations in client.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        for each in operation.get("parameters", [])
        if each["in"] == "query"
    ]
    assert len(options) > 10
    lists = [each for each in options if "'array'" in str(each[2]["schema"])]
    assert [(path, option["name"]) for _, path, option in lists] == [("/v1/audit", "decision")]
    for method, path, option in (each for each in options if each not in lists):
        reply = client.request(method, path, params=[(option["name"], "1")] * 2)
        assert problem(reply) == (422, "invalid_request", option["name"])
        assert "once" in reply.json()["detail"]
    encoded = client.post("/v1/verify?fmr=1e-4&%66mr=0.5", files=PAIR)
    assert problem(encoded) == (422, "invalid_request", "fmr")


def test_detect_lists_faces_largest_first(client):
    large, small = client.post("/v1/detect", files={"image": two_people()}).json()["faces"]
    assert large["box"]["width"] > small["box"]["width"]
    assert large["landmarks"]["nose"][0] < 420 < small["landmarks"]["nose"][0]
    assert client.post("/v1/detect", files={"image": blank()}).json() == {"faces": []}


def test_align_returns_the_crop(client, verifier):
    reply = client.post("/v1/align", files=PHOTO)
    assert reply.headers["content-type"] == "image/png"
    assert np.array_equal(Image.open(io.BytesIO(reply.content)), verifier.align(STRANGER))


def test_features_come_as_npy_or_json(client):
    array = np.load(io.BytesIO(client.post("/v1/features", files=PHOTO).content))
    assert (array.shape, array.dtype) == ((63, 48, 708), np.float32)
    reply = client.post("/v1/features", files=PHOTO, headers={"Accept": "application/json"})
    assert np.allclose(reply.json()["features"], array, atol=1e-6)


def test_the_card_tells_what_verify_will_accept(client):
    card = client.get("/v1/model").json()
    for method in card["methods"]:
        lowest = card["min_fmr"][method]
        asked = client.post("/v1/verify", files=PAIR, params={"method": method, "fmr": lowest})
        assert asked.json()["model"] == card["id"]
        lower = client.post("/v1/verify", files=PAIR, params={"method": method, "fmr": lowest / 2})
        assert problem(lower) == (422, "fmr_unsupported", "fmr")
        assert lower.json()["min_fmr"] == lowest
    assert card["evaluation"]["model"] == card["id"]
    assert set(card["evaluation"]["methods"]) == set(card["methods"])


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"files": PAIR | {"image_b": blank()}}, (422, "no_face", "image_b")),
        ({"files": PAIR | {"image_a": b"%PDF"}}, (422, "unreadable_image", "image_a")),
        ({"files": PAIR | {"image_a": b""}}, (422, "unreadable_image", "image_a")),
        ({"files": {"image_a": b"x"}}, (422, "invalid_request", "image_b")),
        ({"files": [*PAIR.items(), ("image_a", b"x")]}, (422, "invalid_request", "image_a")),
        ({"files": PAIR, "data": {"fmr": "1e-4"}}, (422, "invalid_request", "fmr")),
        ({"files": PAIR, "data": {"faces_a": "single"}}, (422, "invalid_request", "faces_a")),
        ({"files": PAIR, "params": {"frm": "1e-4"}}, (422, "invalid_request", "frm")),
        ({"files": PAIR, "params": {"fmr": "nan"}}, (422, "invalid_request", "fmr")),
        ({"files": PAIR, "params": {"fmr": "1"}}, (422, "invalid_request", "fmr")),
        ({"files": PAIR, "params": {"method": "x"}}, (422, "invalid_request", "method")),
        ({"files": PAIR, "params": {"faces": "all"}}, (422, "invalid_request", "faces")),
        ({"json": {"image_a": str(ONE), "image_b": ""}}, (422, "unreadable_image", "image_a")),
        ({"json": {"image_a": 1, "image_b": 2}}, (422, "invalid_request", "image_a")),
        ({"json": []}, (422, "invalid_request", None)),
        ({"content": b"photo"}, (415, "unsupported_media_type", None)),
        ({"files": PAIR | {"image_b": bytes(MAX_FILE_BYTES + 1)}}, (413, "too_large", "image_b")),
    ],
)
def test_bad_requests(client, request_, expected):
    assert problem(client.post("/v1/verify", **request_)) == expected


def test_unknown_routes_and_methods(client):
    assert problem(client.get("/v1/nothing")) == (404, "not_found", None)
    assert problem(reply := client.get("/v1/verify")) == (405, "method_not_allowed", None)
    assert reply.headers["allow"] == "POST"
    assert client.post("/v1/subjects/a").headers["allow"] == "GET, PUT, PATCH, DELETE"


def test_a_declared_size_is_refused_before_the_body_is_sent(client):
    with client.raw(
        b"POST /v1/detect HTTP/1.1\r\nHost: localhost\r\n"
        b"Content-Type: application/json\r\nContent-Length: 999999999\r\n\r\n"
    ) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


@given(
    st.sampled_from(["application/json", "multipart/form-data", "multipart/form-data; boundary=x"]),
    st.sampled_from(
        [b"", b"--x\r\n", b'--x\r\nContent-Disposition: a; name="image"\r\n\r\n', b"["]
    ),
    st.binary(max_size=60),
)
def test_malformed_bodies_get_a_clear_error(client, media_type, start, rest):
    reply = client.post("/v1/detect", content=start + rest, headers={"Content-Type": media_type})
    assert problem(reply)[0] == 422
