import base64
import io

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
    ],
    ids=["bare", "data URL", "wrapped"],
)
def test_base64_gives_the_same_verdict(client, encode):
    reply = client.post("/v1/verify", json={name: encode(v) for name, v in PAIR.items()})
    assert reply.json() == client.post("/v1/verify", files=PAIR).json()


@pytest.mark.parametrize("name", [None, "photo.txt"])
def test_file_names_and_content_types_do_not_matter(client, name):
    files = {field: (name, content, "text/plain") for field, content in PAIR.items()}
    assert client.post("/v1/verify", files=files).json()["match"] is True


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
    assert client.put("/v1/subjects/a").headers["allow"] == "GET, DELETE"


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
