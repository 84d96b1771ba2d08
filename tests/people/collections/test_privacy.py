"""Consent, a person's record, changing an id, and erasure."""

from calls import enrol, identify, listed, path_of, trail, update, verify
from databases import execute
from other_clients import call, refusal, send_file
from photos import ONE, STRANGER, TWO
from servers import problem


def erasures(server, subject):
    found = server.get("/v1/erasures", params={"subject_id": subject}).json()["erasures"]
    return [each["kind"] for each in found]


def test_a_collection_can_require_consent(server):
    server.patch("/v1/collections/default", json={"require_consent": True, "consent_notice": "v3"})
    assert problem(enrol(server, "a", ONE)) == (422, "consent_required", "consent")
    assert refusal(send_file(server, "/recognition/faces", ONE, subject="a"))[0] in (400, 422)
    assert problem(enrol(server, "a", ONE, consent_notice="v3"))[2] == "consent_method"
    assert problem(enrol(server, "a", ONE, consent_method=" "))[2] == "consent"
    assert (
        problem(enrol(server, "a", ONE, consent_method="x", consent_given_at="2999-01-01"))[0]
        == 422
    )
    assert listed(server) == []
    enrol(server, "a", ONE, consent_method="signed form", consent_given_at="2024-05-01T10:00Z")
    given = {"given_at": "2024-05-01T10:00:00Z", "method": "signed form", "notice": "v3"}
    assert enrol(server, "a", TWO).status_code == 201
    assert server.get(path_of("a")).json()["consent"] == given
    renewed = update(server, "a", consent={"method": "web", "notice": "v4"}).json()["consent"]
    assert (renewed["notice"], renewed["given_at"] > "2025") == ("v4", True)


def test_withdrawing_consent_erases_the_faces_and_lifts_nothing(server):
    enrol(server, "gone", ONE, consent_method="web")
    enrol(server, "never asked", STRANGER)
    assert identify(server, TWO).json()["match"]
    after = update(server, "gone", consent=None, name="Kept").json()
    assert (after["faces"], after["consent"], after["name"]) == ([], None, "Kept")
    assert identify(server, TWO).json()["match"] is False
    assert problem(verify(server, "gone", TWO))[1] == "not_found"
    assert erasures(server, "gone")[-2:] == ["face_deleted", "consent_withdrawn"]
    assert update(server, "gone", consent=None).is_success
    assert problem(update(server, "never asked", consent=None)) == (
        422,
        "invalid_request",
        "consent",
    )
    assert execute(server.database, "SELECT count(*) FROM faces") == [(1,)]


def test_a_new_id_keeps_faces_and_history_and_the_record_is_one_persons(server):
    enrol(server, "2", STRANGER)
    server.delete(path_of("2"))
    enrol(server, "1", ONE, name="Zoë", groups="staff", consent_method="web")
    verify(server, "1", TWO)
    assert update(server, "1", subject_id="2").json()["former_ids"] == ["1"]
    enrol(server, "1", STRANGER)  # The old badge goes to somebody else.
    assert verify(server, "2", TWO).json()["match"]
    assert identify(server, TWO).json()["subject_id"] == "2"
    assert problem(update(server, "2", subject_id="1", name="X"))[:2] == (409, "already_exists")
    own = [
        ("enrol", "1", None),
        ("verify", "1", "match"),
        ("update", "1", "renamed"),
        ("update", "2", "renamed"),
        ("verify", "2", "match"),
        ("identify", "2", "match"),
    ]
    assert trail(server, subject_id="2")[2:] == own
    record = server.get(f"{path_of('2')}/record").json()
    assert [(e["action"], e["subject_id"], e["decision"]) for e in record["trail"]] == own[::-1]
    assert (record["collection"], record["subject"]) == ("default", server.get(path_of("2")).json())
    assert record["subject"]["name"] == "Zoë"


def test_erasure_finds_every_id_and_spares_their_other_holders(server):
    enrol(server, "first", STRANGER)
    update(server, "first", subject_id="stays")
    enrol(server, "first", ONE)
    update(server, "first", subject_id="second")
    call(server, "PUT", "/recognition/subjects/second", json={"subject": "third"})
    enrol(server, "merged", TWO)
    call(server, "PUT", "/recognition/subjects/merged", json={"subject": "third"})
    assert problem(verify(server, "second", TWO))[1] == "not_found"
    kept = trail(server, subject_id="stays")
    server.delete(path_of("third"))
    assert server.delete(path_of("third"), params={"erase_trail": True}).status_code == 204
    assert [entry for entry in trail(server) if entry[1]] == kept
    assert len(kept) == 3
    for subject in ("second", "third", "merged"):
        assert erasures(server, subject)[-2:] == ["deleted", "trail_erased"]
    assert erasures(server, "stays") == []
    assert "third" not in server.get("/v1/ledger").text


def test_a_stale_request_cannot_reach_the_next_holder_of_an_id(server):
    face = enrol(server, "7", ONE).json()["face_id"]
    stale = {"if_created_at": server.get(path_of("7")).json()["created_at"]}
    server.delete(path_of("7"), params=stale).raise_for_status()
    enrol(server, "7", STRANGER)
    for reply in [
        server.delete(path_of("7"), params=stale | {"erase_trail": True}),
        server.delete(f"{path_of('7')}/faces/{face}", params=stale),
        server.delete(f"{path_of('7')}/lock", params=stale),
        server.patch(path_of("7"), params=stale, json={"suspended": True}),
    ]:
        assert problem(reply) == (409, "conflict", "if_created_at")
    assert server.delete(f"{path_of('7')}/trail").status_code == 204
    assert trail(server, subject_id="7") == [("enrol", "7", None)]
    assert problem(server.delete(f"{path_of('7')}/trail"))[1] == "not_found"
    assert verify(server, "7", STRANGER).json()["match"]


def test_removing_a_face_need_not_risk_the_subject(server):
    first, last = (enrol(server, "a", photo).json()["face_id"] for photo in (ONE, TWO))
    assert server.delete(f"{path_of('a')}/faces/{first}?keep_subject=true").status_code == 204
    refused = server.delete(f"{path_of('a')}/faces/{last}?keep_subject=true")
    assert problem(refused) == (409, "conflict", "keep_subject")
    assert verify(server, "a", ONE).json()["match"]


def test_subjects_are_listed_by_status_and_tries_by_several_decisions(server):
    for subject, details in {
        "active": {},
        "expired": {"valid_until": "2020-01-01"},
        "not_yet_valid": {"valid_from": "2999-01-01"},
        "suspended": {"valid_until": "2020-01-01"},
    }.items():
        enrol(server, subject, ONE, **details)
    update(server, "suspended", suspended=True)
    for status in listed(server):
        assert listed(server, status=status) == [status]
    for subject, photo in [("active", TWO), ("active", STRANGER), ("expired", TWO), ("x", TWO)]:
        verify(server, subject, photo)
    execute(server.database, "UPDATE subjects SET failures = 5 WHERE id = 'expired'")
    assert listed(server, status="locked") == ["expired"]
    for asked, found in [
        ("refused", ["no_match", "inactive", "not_found"]),
        (["match", "inactive"], ["match", "inactive"]),
        (["refused", "suspended"], ["suspended", "no_match", "inactive", "not_found"]),
    ]:
        assert [decision for *_, decision in trail(server, decision=asked)] == found
