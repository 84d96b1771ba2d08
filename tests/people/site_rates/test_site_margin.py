"""A site whose camera makes strangers look alike raises its own thresholds, with nothing set."""

from itertools import product

import pytest
from PIL import Image

from calls import enrol, identify, make_key, path_of, update, verify
from gaussianface.client import Client
from photos import ONE, STRANGER, TWO, behind_a_reflection, encoded, orl_people
from servers import bearer, run, serving

PEOPLE = list(orl_people(6).items())
STAFF, STRANGERS = dict(PEOPLE[:12]), dict(PEOPLE[12:18])
KEYS = "chief,spare:door"


def as_key(server, key, call, *arguments, **options):
    server.headers.update(bearer(key))
    try:
        return call(server, *arguments, **options).json()
    finally:
        server.headers.update(bearer("chief"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def server(folder, verifier):
    with serving(folder, api_keys=KEYS) as server:
        server.headers.update(bearer("chief"))
        for name, paths in STAFF.items():
            assert enrol(server, name, behind_a_reflection(verifier, paths[0])).status_code == 201
        yield server


@pytest.fixture(scope="module")
def lobby(server):
    return make_key(server).json()["key"]


@pytest.fixture(scope="module")
def sure_matches(server, lobby, verifier):
    """Everybody tries the lobby's door once. This counts those who match at 1e-4."""
    probes = {name: behind_a_reflection(verifier, paths[1]) for name, paths in STAFF.items()}
    return sum(as_key(server, lobby, verify, *each, fmr=1e-4)["match"] for each in probes.items())


def measured(server):
    with Client(server.url, "chief", timeout=120) as client:
        return client.rates()


def test_the_enrolled_faces_raise_the_threshold_before_anybody_has_tried(server, verifier):
    plain = server.get("/v1/model").json()["details"]["fused"]["thresholds"]["0.001"]
    (enrolled,) = measured(server).enrolled
    assert (enrolled.people, enrolled.comparisons) == (12, sum(enrolled.histogram.counts))
    assert enrolled.threshold == pytest.approx(plain + enrolled.margin)

    probes = [behind_a_reflection(verifier, paths[0]) for paths in STRANGERS.values()]
    replies = []
    for name, probe in product(list(STAFF)[:4], probes[:4]):
        replies.append(as_key(server, "spare", verify, name, probe))
    for name in STAFF:
        server.delete(f"{path_of(name)}/lock")
    assert {(each["site_margin"], each["threshold"]) for each in replies} == {
        (enrolled.margin, enrolled.threshold)
    }
    assert any(each["score"] >= plain for each in replies)
    assert not any(each["match"] for each in replies)
    searches = [as_key(server, "spare", identify, each) for each in probes]
    assert all(each["site_margin"] > 0 and not each["match"] for each in searches)


def test_each_person_counts_once_and_strangers_change_nothing(
    server, lobby, sure_matches, verifier
):
    (before,) = measured(server).keys
    assert before.key_name == "Lobby"
    assert (before.people, before.enough) == (sure_matches, True)
    assert before.margin >= measured(server).enrolled[0].margin
    for name, paths in zip(STAFF, STRANGERS.values(), strict=False):
        assert not as_key(server, lobby, verify, name, paths[0])["match"]
        assert not as_key(server, lobby, identify, paths[0])["match"]
    assert measured(server).keys == [before]

    name, paths = next(iter(STAFF.items()))
    for _ in range(3):
        assert as_key(server, lobby, verify, name, behind_a_reflection(verifier, paths[0]))["match"]
    assert measured(server).keys[0].people - before.people in (0, 1)


def test_the_margins_outlast_a_backup_and_need_an_admin(
    server, lobby, sure_matches, folder, tmp_path
):
    assert server.get("/v1/rates", headers=bearer(lobby)).status_code == 403
    assert run("export", tmp_path / "backup", data_dir=folder / "data").returncode == 0
    assert run("import", tmp_path / "backup", data_dir=tmp_path / "data").returncode == 0
    with serving(tmp_path, api_keys=KEYS) as restored:
        assert measured(restored) == measured(server)


def test_a_colleague_is_denied_and_two_badges_of_one_person_both_work(tmp_path, verifier):
    one, other = (Image.fromarray(verifier.align(each)) for each in (TWO, STRANGER))
    # A face that the person in ONE matches at a lax rate, though it is somebody else's.
    blends = (encoded(Image.blend(other, one, share / 50)) for share in range(50))
    look_alike = next(each for each in blends if verifier.verify(ONE, each, fmr=0.05))
    with serving(tmp_path) as server:
        assert enrol(server, "look-alike", look_alike).status_code == 201
        assert verify(server, "look-alike", ONE, fmr=0.05).json()["match"]

        enrol(server, "owner", ONE)
        for suspended in (False, True):
            update(server, "owner", suspended=suspended)
            denied = verify(server, "look-alike", ONE, fmr=0.05).json()
            assert denied["score"] >= denied["threshold"]
            assert (denied["match"], denied["decision"]) == (False, "no_match")
            assert denied["warnings"] == ["likelier_another_subject"]
            assert "owner" not in denied.values()
        assert not identify(server, ONE, fmr=0.05).json()["match"]

        update(server, "owner", suspended=False)
        enrol(server, "second badge", TWO)
        for badge, photo in product(["owner", "second badge"], [ONE, TWO]):
            assert verify(server, badge, photo).json()["match"]
