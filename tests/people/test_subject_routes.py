import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageFilter, ImageOps

from calls import enrol, identify, listed, path_of, trail, verify
from databases import execute
from photos import ONE, STRANGER, TWO, blank, encoded, orl_people, two_people
from servers import bearer, problem


def test_enrol_verify_identify_and_forget(server, verifier):
    enrolled = enrol(server, "1042", ONE)
    assert (enrolled.status_code, enrolled.json()["warnings"]) == (201, [])
    enrol(server, "7", STRANGER)
    verdict, pair = verify(server, "1042", TWO).json(), verifier.verify(ONE, TWO)
    assert (verdict["match"], verdict["subject_id"]) == (True, "1042")
    assert verdict["score"] == pytest.approx(pair.score, rel=1e-4)
    assert verdict["face"]["box"] == pair.faces.b.box.model_dump()
    assert verify(server, "7", TWO).json()["match"] is False
    found = identify(server, TWO).json()
    assert (found["subject_id"], found["score"]) == ("1042", pytest.approx(pair.score, rel=1e-4))

    assert server.delete("/v1/subjects/1042").status_code == 204
    assert problem(verify(server, "1042", TWO)) == (404, "not_found", "subject_id")
    assert identify(server, TWO).json()["match"] is False
    assert trail(server, subject_id="1042") == [
        ("enrol", "1042", None),
        ("verify", "1042", "match"),
        ("identify", "1042", "match"),
        ("delete", "1042", None),
        ("verify", "1042", "not_found"),
    ]


@pytest.mark.parametrize("gallery", [[], [ONE]], ids=["empty", "one subject"])
def test_a_stranger_gets_nulls_and_not_the_nearest_subject(server, gallery):
    for photo in gallery:
        enrol(server, "a", photo)
    found = identify(server, STRANGER).json()
    assert (found["match"], found["decision"]) == (False, "no_match")
    assert {found[name] for name in ("subject_id", "probability", "variance", "score")} == {None}


def test_the_same_photo_is_one_face_and_the_last_face_takes_the_subject(server):
    first, again, second = (enrol(server, "a", p).json()["face_id"] for p in (ONE, ONE, TWO))
    assert first == again != second
    assert [f["face_id"] for f in server.get("/v1/subjects/a").json()["faces"]] == [first, second]
    assert server.delete(f"/v1/subjects/a/faces/{first}").status_code == 204
    assert problem(server.delete(f"/v1/subjects/a/faces/{first}")) == (404, "not_found", "face_id")
    assert identify(server, ONE).json()["subject_id"] == "a"
    server.delete(f"/v1/subjects/a/faces/{second}")
    assert listed(server) == []


def test_several_faces_give_a_stranger_no_more_chances(server, verifier):
    for photo in (ONE, TWO):
        enrol(server, "a", photo)
    scores = sorted(verifier.verify(photo, STRANGER).score for photo in (ONE, TWO))
    assert scores[0] < verify(server, "a", STRANGER).json()["score"] < scores[1]


def test_enrolment_refuses_with_the_reason(server):
    blurred = enrol(
        server, "a", encoded(Image.open(STRANGER).filter(ImageFilter.GaussianBlur(3.5)))
    )
    assert problem(blurred) == (422, "poor_quality", "image")
    assert "blurred" in blurred.json()["detail"]
    assert problem(enrol(server, "a", two_people())) == (422, "multiple_faces", "image")
    assert problem(enrol(server, "a", blank())) == (422, "no_face", "image")
    assert listed(server) == []


def test_a_photo_that_has_lost_only_a_little_information_enrols(server):
    squeezed = encoded(ImageOps.expand(Image.open(ONE).resize((72, 150)), 30, "grey"))
    enrolled = enrol(server, "a", squeezed).raise_for_status().json()
    assert "low_information" in enrolled["warnings"]
    assert verify(server, "a", TWO).json()["match"]


def test_enrolment_warns_of_a_known_face_and_refuses_a_mix_up(server):
    enrol(server, "a", ONE)
    twin = enrol(server, "b", TWO).json()
    assert (twin["warnings"], twin["also_enrolled_as"]) == (["already_enrolled"], "a")
    refused = enrol(server, "a", STRANGER, name="Somebody else")
    assert problem(refused) == (409, "unlike_other_faces", "image")
    assert server.get("/v1/subjects/a").json()["name"] is None
    assert enrol(server, "a", STRANGER, force=True).json()["warnings"] == ["unlike_other_faces"]
    replaced = enrol(server, "b", STRANGER, replace=True).json()
    faces = server.get("/v1/subjects/b").json()["faces"]
    assert [each["face_id"] for each in faces] == [replaced["face_id"]]
    assert not verify(server, "b", ONE).json()["match"]


def test_the_rate_holds_for_the_whole_search(server, verifier):
    lowest = verifier.card.min_fmr["fused"]
    for name, paths in list(orl_people(1).items())[:6]:
        assert enrol(server, name, paths[0]).is_success
    refused = identify(server, TWO, fmr=2 * lowest)
    assert problem(refused) == (422, "fmr_unsupported", "fmr")
    assert refused.json()["min_fmr"] == pytest.approx(6 * lowest, rel=0.02)
    strictest = identify(server, TWO, fmr=refused.json()["min_fmr"]).json()
    assert strictest["threshold"] == verifier.verify(ONE, TWO, fmr=lowest).threshold


def test_a_doors_key_only_verifies_and_identifies(server):
    face = enrol(server, "a", ONE).json()["face_id"]
    server.headers.update(bearer("front"))
    assert verify(server, "a", TWO).json()["match"]
    assert identify(server, TWO).json()["match"]
    for reply in (
        enrol(server, "b", STRANGER),
        *(server.get(path) for path in ("/v1/subjects", "/v1/subjects/a", "/v1/audit")),
        *(server.delete(f"/v1/subjects/a{below}") for below in ("", "/lock", f"/faces/{face}")),
    ):
        assert problem(reply) == (403, "forbidden", None)
    entries = server.get("/v1/audit", headers=bearer("chief")).json()["entries"]
    assert [entry["key"].split("-")[0] for entry in entries] == ["door", "door", "admin"]
    assert "front" not in str(entries)


def test_five_failures_in_a_row_lock_until_time_passes_or_an_admin_resets(server):
    def let_time_pass():
        execute(server.database, "UPDATE subjects SET failed_at = failed_at - 30")

    enrol(server, "a", ONE)
    tries = [STRANGER] * 4 + [TWO] + [STRANGER] * 5
    assert all(verify(server, "a", photo).is_success for photo in tries)
    assert problem(locked := verify(server, "a", TWO))[:2] == (429, "locked")
    assert 1 <= int(locked.headers["retry-after"]) <= 30
    assert server.get("/v1/subjects/a").json()["locked_until"]
    let_time_pass()
    assert [verify(server, "a", STRANGER).status_code for _ in range(2)] == [200, 429]
    assert server.delete("/v1/subjects/a/lock").status_code == 204
    assert verify(server, "a", TWO).json()["match"]


def test_fifty_failures_disable_until_an_admin_resets(server):
    enrol(server, "a", ONE)
    execute(server.database, "UPDATE subjects SET failures = 49")
    assert verify(server, "a", STRANGER).status_code == 200
    execute(server.database, "UPDATE subjects SET failed_at = 0")
    assert problem(refused := verify(server, "a", TWO))[:2] == (429, "locked")
    assert "admin" in refused.json()["detail"]
    assert server.get("/v1/subjects/a").json()["disabled"]
    assert identify(server, TWO).json()["match"] is False
    server.delete("/v1/subjects/a/lock")
    assert identify(server, TWO).json()["match"]


def test_a_search_neither_admits_a_locked_subject_nor_lifts_the_lock(server):
    enrol(server, "a", ONE)
    assert identify(server, TWO).json()["match"]
    for _ in range(5):
        verify(server, "a", STRANGER)
    assert identify(server, TWO).json()["match"] is False
    assert verify(server, "a", TWO).status_code == 429
    execute(server.database, "UPDATE subjects SET failed_at = 0, changed = changed + 1")
    execute(server.database, "UPDATE state SET counter = counter + 1")
    assert identify(server, TWO).json()["match"]
    subject = server.get("/v1/subjects/a").json()
    assert (subject["failures"], subject["locked"], subject["locked_until"]) == (5, True, None)


def test_tries_sent_at_once_get_no_more_than_five_answers(server):
    enrol(server, "a", ONE)
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(lambda _: verify(server, "a", STRANGER).status_code, range(8))
    assert sorted(statuses) == [200] * 5 + [429] * 3


def test_failed_searches_are_limited_for_each_key(server):
    enrol(server, "a", ONE)
    server.headers.update(bearer("front"))
    photos = [STRANGER, TWO, STRANGER, STRANGER, STRANGER, STRANGER]
    assert [identify(server, photo).status_code for photo in photos] == [200] * 5 + [429]
    server.headers.update(bearer("back"))
    assert identify(server, STRANGER).status_code == 200
    execute(server.database, "UPDATE audit SET time = time - 60")
    server.headers.update(bearer("front"))
    assert identify(server, STRANGER).status_code == 200


def test_past_that_limit_a_match_must_be_ever_surer(server):
    def threshold_at(fmr):
        return pytest.approx(identify(server, TWO, fmr=fmr).json()["threshold"])

    enrol(server, "a", ONE)
    server.headers.update(bearer("front"))
    after_4, after_8 = threshold_at(1e-4), threshold_at(5e-5)
    with ThreadPoolExecutor(4) as pool:
        for statuses, threshold in (([200] * 4, after_4), ([429] * 4, after_8)):
            assert [
                *pool.map(lambda _: identify(server, STRANGER).status_code, range(4))
            ] == statuses
            found = identify(server, TWO).json()
            assert (found["subject_id"], found["threshold"]) == ("a", threshold)
    # So lax a rate would admit anybody, but not on a key that has been flooded.
    assert identify(server, STRANGER, fmr=0.9).status_code == 429


def test_odd_ids_stay_text_and_lists_are_paged(server):
    ids = ["Zoë O'Neil", '"; DROP TABLE subjects; --', "<b>100%", "a?b#c", "李", "x" * 128]
    for subject in ids:
        assert enrol(server, subject, ONE).json()["subject_id"] == subject
    assert verify(server, unicodedata.normalize("NFD", ids[0]), TWO).json()["match"]
    for path, items, expected in [
        ("/v1/subjects?state=active", "subjects", ids),
        ("/v1/audit?action=enrol", "entries", ids[::-1]),
    ]:
        first = server.get(f"{path}&limit=4").json()
        last = server.get(f"{path}&limit=4&cursor={first['next']}").json()
        assert [each["subject_id"] for each in first[items] + last[items]] == expected
        assert last["next"] is None
    assert "Neil" not in server.log.read_text()


@pytest.mark.parametrize("quoted", ["a%2Flock", "%20a", "a%00", "a%0A", "%FF", "%2E%2E", "x" * 129])
def test_ids_that_could_be_mistaken_are_refused(server, quoted):
    enrol(server, "a", ONE)
    assert problem(server.delete(f"/v1/subjects/{quoted}")) == (
        422,
        "invalid_request",
        "subject_id",
    )


def test_new_ids_may_hold_joiners_but_nothing_invisible(server):
    for subject in ("علی\u200cرضا", "ශ්\u200dරී", "葛\U000e0100"):
        assert enrol(server, subject, ONE).json()["subject_id"] == subject
    for subject in ("\u3164", "a\u2800", "\u200c", "a\u200cb", "1\ufe0f", "a\u200b"):
        assert problem(enrol(server, subject, ONE)) == (422, "invalid_request", "subject_id")


def test_an_invisible_id_that_is_stored_already_still_works(server):
    enrol(server, "a", ONE)
    execute(server.database, "UPDATE subjects SET id = :id", id="a\u3164")
    assert verify(server, "a\u3164", TWO).json()["match"]
    assert enrol(server, "a\u3164", TWO).status_code == 201
    assert server.delete(path_of("a\u3164")).status_code == 204


def test_a_subject_can_be_erased_from_the_trail(server):
    enrol(server, "a", ONE)
    server.delete(path_of("a"), params={"erase_trail": True})
    assert trail(server) == [("enrol", None, None), ("delete", None, None)]
