"""Names, validity dates, suspension, and search by text."""

from datetime import UTC, datetime, timedelta

import pytest

from calls import enrol, identify, listed, path_of, trail, update, verify
from photos import ONE, STRANGER, TWO
from servers import bearer, eventually, problem


def test_details_are_set_at_enrolment_kept_by_the_next_and_cleared_by_null(server):
    def details():
        subject = server.get("/v1/subjects/v1").json()
        return [subject[name] for name in ("name", "valid_from", "valid_until", "status")]

    enrol(
        server, "v1", ONE, name=" Visitor  One ", valid_from="2020-01-02", valid_until="2999-01-02"
    )
    enrol(server, "v1", TWO)
    # The service's zone is Tokyo, nine hours ahead.
    expected = ["Visitor One", "2020-01-01T15:00:00Z", "2999-01-02T14:59:59.999", "active"]
    assert [each[:23] for each in details()] == expected
    assert update(server, "v1", name=None, valid_from=None, valid_until="9999-12-31").is_success
    assert details()[:2] == [None, None]
    assert details()[2].startswith("9999-12-31T14:59:59")
    assert verify(server, "v1", TWO).json()["match"]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"suspended": True}, "suspended"),
        ({"valid_until": "2020-01-01"}, "expired"),
        ({"valid_from": "2999-01-01T00:00:00Z"}, "not_yet_valid"),
    ],
)
def test_an_inactive_subject_is_refused_and_passed_over(server, changes, status):
    enrol(server, "a", ONE)
    assert identify(server, TWO).json()["match"]
    assert update(server, "a", **changes).json()["status"] == status
    assert problem(verify(server, "a", TWO))[:2] == (403, "inactive")
    assert identify(server, TWO).json()["match"] is False
    assert enrol(server, "again", TWO).json()["also_enrolled_as"] == "a"
    server.delete("/v1/subjects/again")
    restored = update(server, "a", suspended=False, valid_from=None, valid_until=None).json()
    assert (restored["status"], restored["failures"]) == ("active", 0)
    assert identify(server, TWO).json()["subject_id"] == "a"
    assert trail(server, decision="inactive") == [("verify", "a", "inactive")]


def test_a_visit_ends_by_the_clock_alone(server):
    enrol(server, "a", ONE)
    update(server, "a", valid_until=(datetime.now(UTC) + timedelta(seconds=1)).isoformat())
    identify(server, TWO)  # The gallery now holds the visitor.
    eventually(lambda: server.get("/v1/subjects/a").json()["status"] == "expired")
    assert identify(server, TWO).json()["match"] is False


def test_inactive_subjects_neither_crowd_the_shortlist_nor_tighten_the_threshold(server):
    enrol(server, "owner", ONE)
    alone = identify(server, TWO).json()
    for number in range(25):
        assert enrol(server, f"past-{number}", TWO, valid_until="2020-01-01").is_success
    assert identify(server, TWO).json() == alone


def test_bad_details_change_nothing(server):
    for options, field in [
        ({"valid_until": "31/01/2030"}, "valid_until"),
        ({"valid_until": ""}, "valid_until"),
        ({"valid_from": "2030-01-02", "valid_until": "2030-01-01"}, "valid_until"),
        ({"name": "a\u202eb"}, "name"),
        ({"valid_to": "2030-01-01"}, "valid_to"),
    ]:
        assert problem(enrol(server, "a", ONE, **options)) == (422, "invalid_request", field)
    assert listed(server) == []
    enrol(server, "a", ONE, valid_until="2030-01-01")
    before = server.get("/v1/subjects/a").json()
    for changes in [{"valid_from": "2030-01-02"}, {"suspended": None}, {"suspend": True}]:
        assert problem(update(server, "a", name="x", **changes)) == (
            422,
            "invalid_request",
            *changes,
        )
    assert problem(server.patch(path_of("a"), content=b"{"))[0] == 422
    assert problem(server.patch(path_of("a"), content=b" " * 70_000))[0] == 413
    assert problem(server.patch(path_of("a"), content=b"{", headers=bearer("front")))[0] == 403
    assert problem(update(server, "b", name="x"))[0] == 404
    assert server.get("/v1/subjects/a").json() == before


def test_subjects_are_found_by_part_of_an_id_or_a_name(server):
    for subject, name in {"Ü-100%": "Straße", "b_2": "ΟΔΟΣ Склад", "bx2": "Kapı"}.items():
        enrol(server, subject, STRANGER, name=name)
    enrol(server, "p", STRANGER, name="Zoë Łukasz Søren O\u2019Brien Müller")
    for text, expected in {
        "ü-1": ["Ü-100%"],
        "%": ["Ü-100%"],
        "STRASSE": ["Ü-100%"],
        "B_": ["b_2"],
        "οδος СКЛ": ["b_2"],
        "KAPI": ["bx2"],
        "2": ["b_2", "bx2"],
        "kap 2": ["bx2"],
        "kap 3": [],
        "lukasz": ["p"],
        "soren": ["p"],
        "O'Brien": ["p"],
        "obrien": ["p"],
        "Müller Zoë": ["p"],
    }.items():
        assert listed(server, q=text) == expected
    update(server, "bx2", name="Lobby")
    assert (listed(server, q="kap"), listed(server, q="lob")) == ([], ["bx2"])
    assert server.get("/v1/subjects", params={"q": "2", "limit": 1}).json()["total"] == 2
    assert problem(server.get("/v1/subjects?q=%00"))[0] == 422


def test_a_year_of_two_digits_is_refused_and_an_expiry_is_told_in_the_sites_zone(server):
    refused = enrol(server, "v1", ONE, valid_until="0027-01-31")
    assert problem(refused) == (422, "invalid_request", "valid_until")
    enrol(server, "v1", ONE, valid_from="0001-01-01", valid_until="2020-01-31T01:30")
    assert "until 2020-01-31 01:30 (Asia/Tokyo)" in verify(server, "v1", TWO).json()["detail"]
