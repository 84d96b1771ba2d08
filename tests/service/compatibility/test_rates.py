"""A similarity of 0.5 or more is exactly a match on our own routes, at the whole reply's rate."""

from itertools import combinations, product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from calls import identify, make_key, path_of
from gaussianface.decision.rates import rate_for_each
from gaussianface.pipeline.judged import JudgedFace
from gaussianface.service.compatibility.scales import similarity
from other_clients import (
    ADMIN,
    DOOR,
    add_face,
    call,
    compare_faces,
    recognised,
    refusal,
    rekognition,
    send_file,
    similarities,
    verification,
)
from photos import ONE, STRANGER, TWO, one_behind_another, orl_people
from servers import bearer, serving
from stores import reading_of, shipped_bundle

LAX = 0.3  # At this rate some strangers match, so that both outcomes are seen.
SCORES = st.floats(-50, 50)


def similarity_at(score, thresholds):
    verdict = SimpleNamespace(score=score, threshold=thresholds[0], match=score >= thresholds[0])
    verdict.decision = "match" if verdict.match else "no_match"
    return similarity(JudgedFace(None, verdict, thresholds[1:]))


def key_with(server, max_fmr):
    return make_key(server, max_fmr=max_fmr).json()["key"]


@pytest.fixture(scope="module")
def lax(tmp_path_factory):
    settings = {"api_keys": f"{ADMIN},{DOOR}:door", "compatibility_fmr": LAX, "root_path": "/faces"}
    with serving(tmp_path_factory.mktemp("lax"), **settings) as server:
        server.headers.update(bearer(ADMIN))
        yield server


@pytest.fixture(scope="module")
def look_alikes(verifier, tmp_path_factory):
    """The most and the least alike of the ORL strangers, and a morph that is just too unlike."""
    method = shipped_bundle().methods[verifier.card.default_method]
    readings = {paths[0]: reading_of(verifier, paths[0]) for paths in orl_people(1).values()}
    templates = {path: each.template for path, each in readings.items() if not each.warnings}
    pairs = sorted(
        combinations(templates, 2),
        key=lambda pair: method.compare(*map(templates.get, pair)).score.item(),
    )
    one, other = (Image.fromarray(verifier.align(photo)) for photo in (ONE, STRANGER))
    morph = tmp_path_factory.mktemp("morph") / "morph.png"
    for share in np.linspace(0, 1, 41):
        Image.blend(other, one, share).save(morph)
        if verifier.verify(TWO, morph).score >= 0:
            break
    return [pairs[0], *pairs[-3:], (TWO, morph)]


@given(SCORES, SCORES, st.lists(st.floats(0, 8), min_size=4, max_size=4))
def test_similarity_rises_with_the_score_and_leaps_at_the_threshold(a, b, thresholds):
    low, high = (similarity_at(score, thresholds) for score in sorted([a, b]))
    assert 0 <= low <= high <= 1
    assert similarity_at(thresholds[0] - 1e-9, thresholds) < 0.4
    assert similarity_at(thresholds[0], thresholds) >= 0.8


def test_each_stricter_rate_has_its_similarity():
    thresholds = [1.5, 2.5, 3.0, 4.5]
    assert [similarity_at(score, thresholds) for score in thresholds] == [0.8, 0.9, 0.95, 0.99]


def test_strangers_match_exactly_where_they_do_on_our_own_routes(server, lax, look_alikes):
    decisions = set()
    for (service, fmr), (a, b) in product([(server, 1e-3), (lax, LAX)], look_alikes):
        files = {"image_a": a.read_bytes(), "image_b": b.read_bytes()}
        ours = service.post("/v1/verify", files=files, params={"fmr": fmr}).json()
        (theirs,) = similarities(verification(service, a, b, ADMIN))
        assert theirs >= 0.8 if ours["match"] else theirs < 0.4
        listed = compare_faces(rekognition(service, ADMIN), a, b, SimilarityThreshold=1)
        assert bool(listed["FaceMatches"]) == ours["match"]
        decisions.add(ours["decision"])

        add_face(service, "1042", a)
        ours = identify(service, b, fmr=fmr).json()
        ((subject, theirs),) = recognised(service, b, DOOR)
        assert subject == (ours["subject_id"] or "unknown")
        assert theirs >= 0.8 if ours["match"] else theirs == 0
        service.delete(path_of("1042"))
    assert decisions == {"match", "uncertain", "no_match"}


def test_both_apis_work_under_a_path_prefix(lax):
    assert refusal(lax.get("/faces/api/v1/nothing")) == refusal(call(lax, "GET", "/nothing"))
    assert compare_faces(rekognition(lax, ADMIN, path="/faces/"), ONE, TWO)["FaceMatches"]


def test_the_faces_of_one_photo_share_the_rate(server):
    photo, half = one_behind_another(TWO, STRANGER), key_with(server, rate_for_each(1e-3, 2))
    image_id = add_face(server, "1042", ONE)

    def against_face(**options):
        reply = send_file(server, f"/recognition/faces/{image_id}/verify", photo, **options)
        return reply.json()["result"][0]["similarity"]

    for first_similarity in (
        lambda **options: similarities(verification(server, ONE, photo, **options))[0],
        lambda **options: recognised(server, photo, **options)[0][1],
        against_face,
    ):
        alone, shared = first_similarity(limit=1), first_similarity()
        assert alone > shared == first_similarity(limit=1, key=half)


def test_faces_that_the_rate_cannot_cover_are_not_compared(server):
    strictest = key_with(server, server.get("/v1/model").json()["min_fmr"]["fused"])
    photo = one_behind_another(ONE, ONE)
    add_face(server, "1042", ONE)
    assert [name for name, _ in recognised(server, photo)] == ["1042", "1042"]
    assert [name for name, _ in recognised(server, photo, strictest)] == ["1042", "unknown"]
    near, far = similarities(verification(server, ONE, photo, strictest))
    assert (near >= 0.8, far) == (True, 0)

    add_face(server, "1043", STRANGER)
    too_many = send_file(server, "/recognition/recognize", ONE, strictest)
    assert refusal(too_many) == (400, 26)
    assert "GAUSSIANFACE_COMPATIBILITY_FMR" in too_many.json()["message"]


def test_a_sheet_of_strangers_gets_no_score_against_a_subject(server):
    image_id = add_face(server, "1042", STRANGER)
    reply = send_file(server, f"/recognition/faces/{image_id}/verify", one_behind_another(ONE, TWO))
    assert [face["similarity"] for face in reply.json()["result"]] == [0, 0]
