"""What a challenge does for each purpose, and what it refuses at once."""

import base64
from itertools import cycle

import pytest

from calls import enrol, listed, make_key, path_of, trail, update, verify
from challenging import Challenge, turning
from heads import Follower, head_frame, print_frame, sweep
from photos import ONE, STRANGER, TWO, blank
from servers import bearer, problem

ALONE = {"liveness_only": True}


def failures(server, subject="ada"):
    return server.get(path_of(subject)).json()["failures"]


def test_the_owner_follows_the_prompts_and_passes(server):
    enrol(server, "ada", TWO)
    verify(server, "ada", STRANGER)
    challenge = Challenge(server, "front", subject_id="ada", fmr=1e-4)
    assert (
        challenge.made["url"] == f"{server.url}/challenge/{challenge.path[15:]}#{challenge.token}"
    )
    assert (challenge.outcome()["state"], challenge.outcome()["passed"]) == ("waiting", False)
    outcome = challenge.answer(Follower())
    assert (outcome["state"], outcome["passed"], outcome["live"]) == ("finished", True, True)
    assert (outcome["subject_id"], outcome["reason"]) == ("ada", None)
    assert (outcome["verdict"]["match"], outcome["verdict"]["fmr"]) == (True, 1e-4)
    assert trail(server)[2:] == [("verify", "ada", "match")]
    assert failures(server) == 0


def test_a_live_stranger_fails_once(server):
    enrol(server, "ada", TWO)
    outcome = turning(server, subject_id="ada").look_both_ways(STRANGER)
    assert (outcome["passed"], outcome["live"], outcome["reason"]) == (False, True, "no_match")
    assert (trail(server)[1:], failures(server)) == ([("verify", "ada", "no_match")], 1)


def test_a_folded_print_of_the_owner_is_not_live(server):
    enrol(server, "ada", TWO)
    outcome = Challenge(server, subject_id="ada").answer(Follower(frame=print_frame))
    assert (outcome["passed"], outcome["live"], outcome["verdict"]) == (False, False, None)
    assert (trail(server)[1:], failures(server)) == ([("verify", "ada", "not_live")], 1)


def test_a_stranger_cannot_turn_their_own_head_for_the_owners_photo(server):
    enrol(server, "ada", TWO)
    challenge, frames = turning(server, subject_id="ada"), cycle(sweep(STRANGER))
    challenge.until_prompted(ONE)
    outcome = challenge.answer(lambda prompt: next(frames))
    assert (outcome["passed"], outcome["reason"]) == (False, "face_changed")


def test_a_reference_is_sent_as_a_file_or_in_base64(server):
    as_file = turning(server, files={"reference": TWO.read_bytes()}).look_both_ways()
    encoded = base64.b64encode(STRANGER.read_bytes()).decode()
    as_text = turning(server, reference=encoded).look_both_ways()
    assert (as_file["purpose"], as_file["passed"], as_text["passed"]) == ("compare", True, False)
    assert as_file["verdict"]["faces"].keys() == {"a", "b"}
    assert trail(server) == [("verify", None, "match"), ("verify", None, "no_match")]


def test_a_search_names_only_a_subject_who_matches(server):
    enrol(server, "ada", TWO)
    found = turning(server, search=True).look_both_ways()
    unknown = turning(server, search=True).look_both_ways(STRANGER)
    assert (found["passed"], found["subject_id"]) == (True, "ada")
    assert found["verdict"]["subject_id"] == "ada"
    assert (unknown["passed"], unknown["subject_id"]) == (False, None)
    assert unknown["verdict"]["score"] is None
    assert trail(server)[1:] == [("identify", "ada", "match"), ("identify", None, "no_match")]


def test_liveness_alone_is_no_refusal_in_the_trail(server):
    outcome = turning(server, liveness_only=True).look_both_ways()
    assert (outcome["purpose"], outcome["passed"], outcome["verdict"]) == ("liveness", True, None)
    assert (trail(server), trail(server, decision="refused")) == ([("verify", None, "live")], [])


def test_a_link_enrols_once_with_its_details_and_consent(server):
    details = {"name": "Ada", "valid_until": "2099-01-31", "consent_notice": "Our notice"}
    link = turning(server, subject_id="ada", enrol=True, expires_in=604_800, **details)
    assert listed(server, state="invited") == ["ada"]
    outcome = link.look_both_ways(consent=True)
    assert outcome["passed"]
    assert outcome["expires_at"] < link.made["expires_at"]  # Three minutes from the first frame.
    link.look_both_ways(STRANGER)
    subject = server.get(path_of("ada")).json()
    assert [face["face_id"] for face in subject["faces"]] == [outcome["enrolment"]["face_id"]]
    assert (subject["name"], subject["consent"]["notice"]) == ("Ada", "Our notice")
    assert subject["valid_until"].startswith("2099-01-31")
    assert [verify(server, "ada", photo).json()["match"] for photo in (TWO, STRANGER)] == [
        True,
        False,
    ]


def test_a_link_puts_no_second_person_under_an_id_unless_it_replaces_the_first(server):
    link = {"subject_id": "ada", "enrol": True}
    made_while_free = turning(server, **link, replace=True)
    enrol(server, "ada", TWO)
    assert made_while_free.look_both_ways(STRANGER)["reason"] == "expired"
    assert turning(server, **link).look_both_ways(STRANGER)["reason"] == "unlike_other_faces"
    assert turning(server, **link, replace=True).look_both_ways(STRANGER)["passed"]
    assert not verify(server, "ada", TWO).json()["match"]
    enroller = bearer(make_key(server, role="enrol").json()["key"])
    replies = (
        server.post("/v1/challenges", json=link | {"replace": each}, headers=enroller)
        for each in (False, True)
    )
    assert [reply.status_code for reply in replies] == [201, 403]


def test_a_collection_has_its_own_challenges_and_may_need_consent(server):
    acme = {"collection": "acme"}
    server.post("/v1/collections", json={"collection_id": "acme", "require_consent": True})
    silent, agreeing = (turning(server, params=acme, subject_id="ada", enrol=True) for _ in "12")
    assert silent.look_both_ways()["reason"] == "consent_required"
    assert agreeing.look_both_ways(consent=True)["passed"]
    assert (listed(server), listed(server, **acme)) == ([], ["ada"])
    assert server.get(agreeing.path).status_code == 404
    waiting = turning(server, params=acme, liveness_only=True)
    server.delete("/v1/collections/acme")
    assert waiting.send(head_frame(0)).status_code == 401


def test_a_challenge_satisfies_a_key_that_takes_no_photo(server):
    enrol(server, "ada", TWO)
    key = make_key(server, challenge_only=True, require_liveness=True, max_fmr=1e-4).json()["key"]
    outcome = turning(server, key=key, subject_id="ada").look_both_ways()
    assert (outcome["passed"], outcome["verdict"]["fmr"]) == (True, 1e-4)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"subject_id": None}, (422, "invalid_request", "subject_id")),
        ({"subject_id": ""}, (422, "invalid_request", "subject_id")),
        ({"reference": None}, (422, "invalid_request", "reference")),
        ({"subject": "ada"}, (422, "invalid_request", "subject")),
        ({"subject_id": "ada", "search": True}, (422, "invalid_request", None)),
        ({"enrol": True}, (422, "invalid_request", "subject_id")),
        ({"kind": "blink"}, (422, "invalid_request", "kind")),
        ({"expires_in": 600}, (422, "invalid_request", "expires_in")),
        (ALONE | {"return_to": "https://elsewhere.test/"}, (422, "invalid_request", "return_to")),
        (ALONE | {"return_to": "javascript:alert(1)"}, (422, "invalid_request", "return_to")),
        (ALONE | {"fmr": 1e-12}, (422, "fmr_unsupported", "fmr")),
        ({"reference": base64.b64encode(blank()).decode()}, (422, "no_face", "reference")),
        ({"subject_id": "nobody"}, (404, "not_found", "subject_id")),
        ({"subject_id": "ada", "enrol": True}, (403, "forbidden", None)),
    ],
)
def test_bad_requests(server, body, expected):
    assert problem(server.post("/v1/challenges", json=body, headers=bearer("front"))) == expected


def test_a_keys_limits_and_a_suspension_refuse_at_once(server):
    enrol(server, "ada", TWO)
    narrow = bearer(make_key(server, badge_only=True, groups=["staff"], max_fmr=1e-4).json()["key"])
    for body in ({"search": True}, {"subject_id": "ada"}, ALONE | {"fmr": 0.01}):
        assert server.post("/v1/challenges", json=body, headers=narrow).status_code == 403
    update(server, "ada", suspended=True)
    assert problem(server.post("/v1/challenges", json={"subject_id": "ada"}))[1] == "inactive"
