"""A person's own record, enrolment and withdrawal."""

import pytest

from calls import enrol, path_of, put, trail, update, verify
from challenging import Challenge
from clocks import clock
from heads import Follower
from photos import ONE, STRANGER, TWO
from providers import Browser, refusal, signed_in
from servers import problem


class OwnChallenge(Challenge):
    def __init__(self, site, browser, consent=True):
        reply = browser.post(f"/me/records/{browser.records()[0]['subject']['uid']}/invitation")
        self.server, self.made, self.consent = site, reply.raise_for_status().json(), consent
        self.path, self.token = f"/v1/challenges/{self.made['challenge_id']}", self.made["token"]
        self.headers = self.params = None

    def send(self, frame):
        return super().send(frame, consent=self.consent)

    def is_open(self):
        return self.send(STRANGER.read_bytes()).json()["state"] == "running"


@pytest.fixture
def joy(site):
    uid = put(site, "1042", external_id="joy").json()["uid"]
    (browser := signed_in(site, "joy")).path = f"/me/records/{uid}"
    return browser


def test_an_address_or_an_id_that_looks_alike_matches_nobody(site):
    put(site, "joy", email="joy@example.com", external_id="JOY")
    put(site, "joy@example.com", external_id="joy@example.com")
    site.put("/v1/subjects/1042?collection=acme", json={"external_id": "joy"})
    assert refusal(Browser(site).sign_in("joy", return_to="me"))[0] == 403


def test_they_enrol_only_with_consent_and_only_a_first_face(site, joy):
    refused = OwnChallenge(site, joy, consent=False).answer(Follower(ONE))
    assert refused["reason"] == "consent_required"
    spare = OwnChallenge(site, joy)
    assert OwnChallenge(site, joy).answer(Follower(ONE))["passed"]
    assert verify(site, "1042", TWO).json()["match"]
    assert trail(site, key="self")[-1] == ("enrol", "1042", None)
    assert problem(joy.post(f"{joy.path}/invitation"))[:2] == (409, "already_exists")
    assert not spare.is_open()


def test_a_withdrawal_is_no_way_to_replace_a_face(site, joy):
    assert joy.delete(f"{joy.path}/consent").status_code == 204  # There is nothing to withdraw.
    waiting = OwnChallenge(site, joy)
    enrol(site, "1042", ONE).raise_for_status()  # With no recorded consent.
    assert not waiting.is_open()
    assert joy.delete(f"{joy.path}/consent").status_code == 204
    subject = site.get(path_of("1042")).json()
    assert (subject["state"], subject["faces"]) == ("consent_withdrawn", [])
    assert problem(joy.post(f"{joy.path}/invitation"))[1] == "consent_required"


def test_their_links_are_few_and_end_at_sign_out(site, joy):
    assert [joy.post(f"{joy.path}/invitation").status_code for _ in range(11)][-2:] == [201, 409]
    clock.advance(601)
    link = OwnChallenge(site, joy)
    joy.post("/auth/logout")
    assert link.send(ONE.read_bytes()).status_code == 401
    assert joy.get("/me").headers["location"] == f"{site.url}/auth/login?return_to=me"


def test_the_end_of_their_session_ends_their_link_and_they_can_still_sign_out(site, joy):
    clock.advance(8 * 3600 - 300)
    link = OwnChallenge(site, joy)
    clock.advance(300)
    assert link.send(ONE.read_bytes()).status_code == 401
    joy.post("/auth/logout")
    assert joy.get("/auth/login").next_request.url.params["prompt"] == "login"


def test_an_identifier_that_two_people_have_opens_neither_record(site, joy):
    link, other = OwnChallenge(site, joy), put(site, "other", external_id="joy").json()["uid"]
    for reply in (joy.get("/me/records"), joy.post(f"/me/records/{other}/invitation")):
        assert problem(reply)[:2] == (409, "conflict")
    assert link.send(ONE.read_bytes()).status_code == 401
    update(site, "other", external_id=None)
    assert len(joy.records()) == 1


def test_the_record_follows_the_identifier_and_not_the_id(site, joy):
    update(site, "1042", subject_id="77")
    put(site, "1042", name="The next holder")
    assert [each["subject"]["subject_id"] for each in joy.records()] == ["77"]
    link = OwnChallenge(site, joy)
    update(site, "77", external_id="somebody-else")
    assert joy.records() == []
    assert link.send(ONE.read_bytes()).status_code == 401
    assert problem(joy.post(f"{joy.path}/invitation"))[0] == 404
