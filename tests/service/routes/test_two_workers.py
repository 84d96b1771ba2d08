"""With two idle workers, each reads one photo of a pair. The reply must not show it."""

import pytest

from photos import ONE, STRANGER, TWO, blank, two_people
from servers import problem, serving
from tinted_prints import model_folder

PHOTOS = {"one": ONE.read_bytes(), "two": TWO.read_bytes(), "stranger": STRANGER.read_bytes()}
PHOTOS |= {"group": two_people(), "blank": blank(), "text": b"no photo"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    with serving(folder, workers=2, liveness_model=model_folder(folder / "model")) as server:
        yield server


def post(server, a, b, **options):
    files = {"image_a": PHOTOS[a], "image_b": PHOTOS[b]}
    return server.post("/v1/verify", files=files, params=options)


@pytest.mark.parametrize(
    ("a", "b", "options", "jobs"),
    [
        ("one", "two", {}, 2),
        ("one", "one", {"fmr": 1e-5}, 2),
        ("stranger", "one", {}, 2),
        ("one", "group", {"faces_b": "central"}, 2),
        ("one", "two", {"method": "jb"}, 1),
        ("one", "two", {"explain": True}, 1),
    ],
)
def test_the_verdict_is_the_librarys(server, verifier, a, b, options, jobs):
    before = server.metric("stage_seconds_count", stage="queue")
    reply = post(server, a, b, **options).json()
    assert server.metric("stage_seconds_count", stage="queue") - before == jobs
    assert reply == verifier.verify(PHOTOS[a], PHOTOS[b], **options).model_dump(mode="json")


def test_liveness_is_checked_on_the_second_photo(server):
    reply = post(server, "stranger", "one", liveness=True).json()
    assert (reply["liveness"]["image"], reply["liveness"]["face"]) == (
        "image_b",
        reply["faces"]["b"],
    )


@pytest.mark.parametrize(
    ("a", "b", "options", "expected"),
    [
        ("one", "blank", {}, ("no_face", "image_b")),
        ("blank", "text", {}, ("no_face", "image_a")),
        ("text", "text", {"fmr": 1e-12}, ("fmr_unsupported", "fmr")),
    ],
)
def test_the_first_fault_is_the_one_that_is_named(server, a, b, options, expected):
    assert problem(post(server, a, b, **options))[1:] == expected
