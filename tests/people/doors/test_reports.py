"""The visits that a door reports enter the trail once, and never as a match."""

from datetime import UTC, datetime, timedelta

import pytest

from calls import enrol, make_key, path_of, put, trail, update
from challenging import Challenge
from clocks import clock
from gaussianface.client import Client
from gaussianface.results.doors import DoorVisit
from photos import ONE
from servers import bearer, problem


def report(server, *visits, key="front"):
    body = {"status": "online", "visits": visits}
    return server.post("/v1/doors/reports", json=body, headers=bearer(key))


def visit(name, **fields):
    return {"id": f"visit-of-{name}", "reason": "service_down", **fields}


def tries(server):
    entries = server.get("/v1/audit").json()["entries"]
    return [each for each in entries if each["action"] in ("verify", "identify")]


def now():
    return datetime.fromtimestamp(clock(), UTC)


def test_an_outages_visits_are_recorded_once_even_under_a_new_key(server):
    uid = put(server, "ada", badges=["7"]).json()["uid"]
    passed = DoorVisit(id="a" * 32, reason="service_down", open=True, badge="7", time=now())
    clock.advance(3600)
    for recorded in (1, 0):
        with Client(server.url, make_key(server).json()["key"]) as door:
            assert door.report_door("online", visits=[passed, passed]).recorded == recorded
    (entry,) = tries(server)
    said = [entry[name] for name in ("decision", "reason", "uid", "key_name")]
    assert said == ["door_opened", "service_down", uid, "Lobby"]
    assert datetime.fromisoformat(entry["time"]) == passed.time


def test_a_report_fakes_no_match_and_locks_nobody(server):
    before = put(server, "ada").json()
    forged = [visit(n, reason="match", open=n % 2 == 0, badge="ada") for n in range(100)]
    assert report(server, *forged).json()["recorded"] == 100
    assert {each["decision"] for each in tries(server)} == {"door_opened", "door_refused"}
    assert server.get(path_of("ada")).json() == before
    assert problem(report(server, *forged, visit("more")))[1:] == ("invalid_request", "visits")
    assert report(server, visit("x", reason="=cmd|x")).status_code == 422


def test_a_wrong_clock_or_a_garbled_badge_loses_no_visit(server):
    times = ("1970-01-01T00:00:09Z", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+14:00")
    sent = [visit(n, time=time, badge="a/\x00") for n, time in enumerate(times)]
    assert report(server, *sent).json()["recorded"] == 3
    for entry in tries(server):
        assert abs(datetime.fromisoformat(entry["time"]).timestamp() - clock()) < 60
        assert entry["subject_id"] is None


def test_a_late_report_names_neither_the_next_holder_nor_an_erased_person(server):
    put(server, "ada", badges=["7", "8"]).raise_for_status()
    put(server, "bob").raise_for_status()
    then = now().isoformat()
    clock.advance(3600)
    update(server, "ada", badges=["8"]).raise_for_status()
    update(server, "bob", badges=["7"]).raise_for_status()
    report(server, visit("7", badge="7", time=then)).raise_for_status()
    server.delete(path_of("ada"), params={"erase_trail": True}).raise_for_status()
    clock.advance(3600)
    report(server, visit("8", badge="8", time=then)).raise_for_status()
    assert [(e["subject_id"], e["uid"]) for e in tries(server)] == [(None, None), ("7", None)]


@pytest.mark.parametrize("time", [None, "1970-01-01T00:00:09Z", "2999-01-01T00:00:00Z", "fast"])
def test_nor_does_one_from_a_door_whose_clock_is_wrong(server, time):
    put(server, "ada", badges=["7", "8"]).raise_for_status()
    report(server).raise_for_status()
    time = (now() + timedelta(hours=1)).isoformat() if time == "fast" else time
    server.delete(path_of("ada"), params={"erase_trail": True}).raise_for_status()
    put(server, "bob", badges=["7"]).raise_for_status()
    clock.advance(7200)
    report(server, *(visit(badge, badge=badge, time=time) for badge in "78")).raise_for_status()
    assert [(e["subject_id"], e["uid"]) for e in tries(server)] == [(None, None)] * 2


def test_reports_swell_neither_an_entry_nor_the_list_of_doors(server):
    enrol(server, "ada", ONE).raise_for_status()
    (challenge := Challenge(server, key="front", badge="ada")).until_prompted()
    ids = [challenge.made["challenge_id"], *(visit(n)["id"] for n in range(49))]
    chain = [visit(n, challenge_id=each, warnings=[f"w{n}"]) for n, each in enumerate(ids)]
    report(server, *chain, *(visit(-n, reason=f"r{n}") for n in range(1, 51))).raise_for_status()
    assert max(len(each["warnings"]) for each in tries(server)) == 16
    (door,) = server.get("/v1/doors").json()["doors"]
    assert (door["refused"], len(door["reasons"])) == (51, 30)


def test_a_visit_and_its_unfinished_challenge_share_one_entry(server):
    enrol(server, "ada", ONE).raise_for_status()
    (challenge := Challenge(server, key="front", badge="ada")).until_prompted()
    cut_off = visit("ada", badge="ada", challenge_id=challenge.made["challenge_id"])
    for _ in range(2):
        assert report(server, cut_off).json()["recorded"] == 0
    assert challenge.outcome()["reason"] == "abandoned"
    assert trail(server, action="verify") == [("verify", "ada", "abandoned")]
    assert tries(server)[0]["reason"] == "service_down"
