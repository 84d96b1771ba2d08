"""One pair cannot lock a site out, a door's offset comes down again, and an admin can reset it."""

import numpy as np
import pytest

from calls import enrol, make_key, path_of, trail, verify
from databases import execute
from gaussianface.client import Client
from gaussianface.people.site_rates.door_scores import MOST_PEOPLE, MOST_TRIES, NO_SCORES
from gaussianface.people.site_rates.sample import SAMPLE_SIZE
from photos import orl_people
from servers import bearer, problem

PEOPLE = dict(list(orl_people(6).items())[1:7])


@pytest.fixture
def site(server):
    execute(server.database, "DELETE FROM site_scores")
    for name, photos in PEOPLE.items():
        assert enrol(server, name, photos[0]).status_code == 201
    return server


def everybody_tries(server, key, photo=1):
    server.headers.update(bearer(key))
    replies = [verify(server, name, own[photo], fmr=1e-4).json() for name, own in PEOPLE.items()]
    server.headers.update(bearer("chief"))
    return replies


def margins(server):
    doors = server.get("/v1/rates", params={"fmr": 1e-4}).json()["keys"]
    return {each["key_name"]: each["margin"] for each in doors}


def raise_the_door(server):
    """As after a camera that made everybody look alike."""
    ((scores,),) = execute(server.database, "SELECT scores FROM site_scores")
    high = (np.frombuffer(scores, "<f2") + 12).tobytes()
    execute(server.database, "UPDATE site_scores SET scores = :high", high=high)


def test_a_second_id_locks_nobody_out_and_leaves_no_trace(site):
    key, (name, photos) = make_key(site).json()["key"], next(iter(PEOPLE.items()))
    before = everybody_tries(site, key), margins(site)
    assert enrol(site, "second id", photos[2]).json()["also_enrolled_as"] == name
    for _ in range(2):
        assert all(each["match"] for each in everybody_tries(site, key))
    assert verify(site, "second id", photos[1], fmr=1e-4).json()["match"]
    site.delete(path_of("second id"))
    everybody_tries(site, key)
    assert margins(site)["Lobby"] == before[1]["Lobby"]


def test_a_raised_door_is_bounded_and_recovers_by_itself(site):
    key = make_key(site).json()["key"]
    everybody_tries(site, key)
    usual = margins(site)
    raise_the_door(site)
    assert margins(site) == {"Lobby": pytest.approx(3)}
    everybody_tries(site, key)
    assert margins(site) == usual


def test_an_admin_resets_one_door_or_all(site):
    lobby, vault = (make_key(site, name).json() for name in ("Lobby", "Vault"))
    for key in (lobby, vault):
        everybody_tries(site, key["key"])
    narrow = make_key(site, "Team", "admin", groups=["team"]).json()["key"]
    for key in (lobby["key"], narrow):
        assert problem(site.delete("/v1/rates", headers=bearer(key)))[:2] == (403, "forbidden")
    assert problem(site.delete("/v1/rates?key=Loby")) == (404, "not_found", "key")
    assert problem(site.delete("/v1/rates?key="))[0] == 404
    assert margins(site).keys() == {"Lobby", "Vault"}

    with Client(site.url, "chief", timeout=120) as client:
        for key in ("Lobby", lobby["key_id"]):  # A second time is no error.
            client.forget_rates(key=key)
            assert margins(site).keys() == {"Vault"}
        client.forget_rates()
    assert margins(site) == {}
    assert trail(site, action="update") == [("update", None, "rates_forgotten")] * 3


def after(tries):
    door = NO_SCORES
    for person in tries:
        door = door.with_try(person, np.full(SAMPLE_SIZE, person))
    return door.scores[:, 0].tolist()


def test_a_leavers_scores_drop_out_but_one_persons_tries_push_nobody_out():
    assert after([1, 2, 3, 2]) == [1, 3, 2]
    assert after([1, *[2] * 2 * MOST_TRIES]) == [1, 2]
    assert after([1, *[2, 3] * (MOST_TRIES // 2)]) == [2, 3]
    assert after(range(MOST_PEOPLE + 5)) == [*range(5, MOST_PEOPLE + 5)]
