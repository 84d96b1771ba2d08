"""Kills, replicas, and a database that goes away."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import sqlalchemy as sa

from calls import enrol, identify, listed, make_key, update, verify
from databases import relay
from photos import ONE, STRANGER, TWO
from servers import bearer, eventually, free_port, problem, serving

PAIR = {"image_a": ONE.read_bytes(), "image_b": TWO.read_bytes()}


def test_no_acknowledged_enrolment_is_lost_to_a_kill(url, tmp_path, request):
    acknowledged, numbers = [], itertools.count()

    def write(server):
        with suppress(httpx.TransportError):
            while True:
                if enrol(server, subject := f"s{next(numbers)}", ONE).status_code == 201:
                    acknowledged.append(subject)

    for kill in range(request.config.getoption("kills")):
        with serving(tmp_path, database_url=url) as server, ThreadPoolExecutor() as pool:
            wanted = len(acknowledged) + 2 + kill % 5
            for _ in range(4):
                pool.submit(write, server)
            try:
                eventually(lambda: len(acknowledged) >= wanted)  # noqa: B023
            finally:
                server.process.kill()
    with serving(tmp_path, database_url=url) as server:
        assert set(acknowledged) <= set(everyone := listed(server))
        assert all(verify(server, subject, TWO).json()["match"] for subject in everyone)


def test_two_replicas_agree_at_once(url, tmp_path):
    with (
        serving(tmp_path / "east", database_url=url) as east,
        serving(tmp_path / "west", database_url=url) as west,
    ):
        for here, there in [(east, west), (west, east)]:
            assert identify(there, TWO).json()["subject_id"] is None
            enrol(here, "a", ONE)
            assert identify(there, TWO).json()["subject_id"] == "a"
            update(here, "a", suspended=True)
            assert identify(there, TWO).json()["subject_id"] is None
            update(here, "a", suspended=False)
            key = make_key(here).json()
            assert there.get("/v1/whoami", headers=bearer(key["key"])).json()["role"] == "door"
            here.delete(f"/v1/keys/{key['key_id']}")
            assert there.get("/v1/whoami", headers=bearer(key["key"])).status_code == 401
            tries = [verify(each, "a", STRANGER).status_code for each in [here, there] * 3]
            assert tries == [200] * 5 + [429]
            here.delete("/v1/subjects/a")
            assert identify(there, TWO).json()["subject_id"] is None
            assert verify(there, "a", TWO).status_code == 404


def assert_only_pairs_work(server):
    for reply in (verify(server, "a", TWO), identify(server, TWO), enrol(server, "b", STRANGER)):
        assert problem(reply)[:2] == (503, "unavailable")
        assert reply.headers["retry-after"]
    assert server.post("/v1/verify", files=PAIR).json()["match"]
    assert server.ready()


def test_the_service_outlives_postgresql(postgresql, tmp_path):
    relayed = sa.make_url(postgresql).set(port=(port := free_port())).render_as_string(False)
    with serving(tmp_path, database_url=relayed) as server:
        for _ in range(2):  # Down at the start, and down later.
            assert_only_pairs_work(server)
            with relay(postgresql, port):
                assert enrol(server, "a", ONE).status_code == 201
                assert verify(server, "a", TWO).json()["match"]


def test_a_frozen_postgresql_gives_unavailable_until_it_wakes(postgresql, tmp_path):
    relayed = sa.make_url(postgresql).set(port=(port := free_port())).render_as_string(False)
    with relay(postgresql, port) as frozen, serving(tmp_path, database_url=relayed) as server:
        enrol(server, "a", ONE)
        key = bearer(make_key(server).json()["key"])
        calls = [
            lambda: verify(server, "a", TWO),
            lambda: identify(server, TWO),
            lambda: server.get("/v1/whoami", headers=key),
            lambda: server.get("/v1/subjects"),
        ]
        frozen.set()
        with ThreadPoolExecutor(24) as pool:  # More than the service has threads or connections.
            replies = list(pool.map(lambda call: call(), 6 * calls))
        assert {problem(reply)[:2] for reply in replies} == {(503, "unavailable")}
        assert server.post("/v1/verify", files=PAIR).json()["match"]
        frozen.clear()
        eventually(lambda: verify(server, "a", TWO).json().get("match"))


def test_the_service_outlives_an_unusable_data_folder(tmp_path):
    (tmp_path / "data").write_text("A file is in the way.")
    with serving(tmp_path, api_keys="configured") as server:
        server.headers.update(bearer("configured"))
        assert_only_pairs_work(server)
        keys = ("wrong", "gfk_named")
        assert [server.get("/v1/model", headers=bearer(k)).status_code for k in keys] == [401, 503]
        (tmp_path / "data").unlink()
        assert enrol(server, "a", ONE).status_code == 201
