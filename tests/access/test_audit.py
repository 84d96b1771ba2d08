import csv
import io

import pytest

from calls import enrol, make_key, path_of, trail, update, verify
from databases import engine_of
from gaussianface.storage.scope import of_all_collections
from gaussianface.storage.tables import audit
from photos import ONE, STRANGER, TWO, blank
from servers import problem

MIDNIGHT_IN_TOKYO = 4_102_412_400  # Of 1 January 2100, which no retention period has passed.


def add_entries(server, entries):
    usual = {"time": MIDNIGHT_IN_TOKYO, "key": "k", "action": "verify", "decision": "match"}
    with engine_of(server.database).connect() as connection:
        connection.exec_driver_sql("BEGIN")
        connection.execute(of_all_collections(audit).insert(), [usual | entry for entry in entries])
        connection.exec_driver_sql("COMMIT")


def downloaded(server, **options):
    reply = server.get("/v1/audit", params=options, headers={"Accept": "text/csv"})
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))


def test_an_entry_has_the_score_and_the_requests_id(server):
    enrol(server, "a", ONE)
    reply = verify(server, "a", STRANGER)
    (entry,) = server.get("/v1/audit", params={"action": "verify"}).json()["entries"]
    assert entry["score"] == reply.json()["score"] < 0
    assert entry["request_id"] == reply.headers["x-request-id"]
    assert len(trail(server, since=entry["time"], until=entry["time"])) == 1
    (row,) = downloaded(server, action="verify")
    assert (list(row), float(row["score"])) == (list(entry), entry["score"])


def test_filters_combine_and_a_date_is_a_whole_day_in_the_sites_zone(server):
    offsets = {"before": -1, "first": 0, "last": 86_399.5, "after": 86_400}
    add_entries(
        server, [{"subject_id": s, "time": MIDNIGHT_IN_TOKYO + t} for s, t in offsets.items()]
    )
    add_entries(server, [{"subject_id": "refused", "decision": "locked", "key": "other"}])
    day = {"since": "2100-01-01", "until": "2100-01-01"}
    for options, expected in [
        (day, ["first", "refused", "last"]),
        (day | {"decision": "match", "action": "verify", "key": "k"}, ["first", "last"]),
        ({"until": "2099-12-31T14:59:59z"}, ["before"]),
        ({"key": "other", "decision": "match"}, []),
        ({"subject_id": "refused", "decision": "locked"}, ["refused"]),
    ]:
        assert [subject for _, subject, _ in trail(server, **options)] == expected
        assert [row["subject_id"] for row in downloaded(server, **options)] == expected[::-1]


@pytest.mark.parametrize("options", [{"since": "tuesday"}, {"action": "open"}], ids=str)
def test_a_bad_filter_is_named_before_any_download(server, options):
    reply = server.get("/v1/audit", params=options, headers={"Accept": "text/csv"})
    assert problem(reply) == (422, "invalid_request", *options)


def test_a_download_has_every_entry_once_and_no_formula(server):
    formulas = ["=1+1", "+1", "-1", "@A1", "a;=1"]
    ids = [*formulas, 'Zoë, "Z"', *map(str, range(2500))]
    add_entries(server, [{"subject_id": each} for each in ids])
    expected = ["'=1+1", "'+1", "'-1", "'@A1", "a;'=1", *ids[len(formulas) :]]
    assert [row["subject_id"] for row in downloaded(server, limit=1)] == expected[::-1]


def test_the_trail_of_somebody_deleted_earlier_can_be_erased(server):
    enrol(server, "a", ONE)
    add_entries(server, [{"subject_id": "a"}] * 1500 + [{"subject_id": "b"}])
    server.delete(path_of("a"))
    assert server.delete(path_of("a"), params={"erase_trail": True}).status_code == 204
    assert {row["subject_id"] for row in downloaded(server)} == {"", "b"}
    assert server.delete(path_of("a"), params={"erase_trail": True}).status_code == 404


def test_a_try_that_ends_after_an_erasure_does_not_write_the_id_back(server):
    enrol(server, "a", ONE)
    server.delete(path_of("a"), params={"erase_trail": True})
    verify(server, "a", TWO)
    verify(server, "unknown", TWO)
    enrol(server, "a", ONE)
    verify(server, "a", blank())
    assert trail(server, action="verify") == [
        ("verify", None, "not_found"),
        ("verify", "unknown", "not_found"),
        ("verify", "a", "no_face"),
    ]


def test_a_download_has_the_times_of_the_sites_zone(server):
    add_entries(server, [{"subject_id": "a"}])
    assert [row["time"] for row in downloaded(server)] == ["2100-01-01T00:00:00.000000+09:00"]


def test_an_entry_names_whoever_had_the_id_then_and_says_what_changed(server):
    enrol(server, "a", ONE, name="Leaver")
    server.delete(path_of("a"))
    enrol(server, "a", STRANGER, name="=Hire")
    update(server, "a", valid_until="2100-01-01", groups=["lab"], name="=Hire")
    update(server, "a", subject_id="b")
    entries = server.get("/v1/audit").json()["entries"][::-1]
    assert [each["subject_name"] for each in entries] == [None] * 2 + ["=Hire"] * 4
    assert [each["changes"] for each in entries if each["changes"]] == ["groups,valid_until"]
    assert downloaded(server)[0]["subject_name"] == "'=Hire"


def test_the_keys_to_filter_by_include_revoked_and_configured_ones(server):
    lobby, _ = (make_key(server, name).json() for name in ("Lobby", "cellar"))
    server.delete(f"/v1/keys/{lobby['key_id']}")
    add_entries(server, [{"key": "door-configured"}] * 2)
    keys = server.get("/v1/audit/keys").json()["keys"]
    assert [(key["name"], key["revoked"]) for key in keys[:2]] == [
        ("cellar", False),
        ("Lobby", True),
    ]
    own = server.get("/v1/whoami").json()["key_id"]
    assert [key["key_id"] for key in keys[2:]] == sorted([own, "door-configured"])


def test_a_key_that_cannot_work_is_made_with_a_warning(server):
    warnings = make_key(server, max_fmr=1e-9, require_liveness=True).json()["warnings"]
    assert {"fmr_unsupported", "liveness_unavailable"} <= {*warnings}
    assert {*make_key(server, max_fmr=1e-4).json()["warnings"]} <= {"keys_not_required"}
