"""A face joins a subject's others only if it was compared with them and matched."""

import pytest

from calls import enrol, make_key, path_of, trail, verify
from clocks import clock
from databases import execute
from photos import ONE, STRANGER, TWO, orl_people
from servers import bearer, problem


def enrol_as(server, key, subject, photo):
    files = {"image": photo.read_bytes()}
    return server.post(f"{path_of(subject)}/faces", files=files, headers=bearer(key))


@pytest.mark.parametrize("role", ["enrol", "admin"])
def test_strangers_faces_are_recorded_and_limited(server, role):
    enrol(server, "ada", ONE)
    key = make_key(server, "Office", role).json()["key"]
    strangers = [photos[0] for photos in orl_people(6).values()][:8]
    clock.slow_down()
    codes = [problem(enrol_as(server, key, "ada", each))[1] for each in strangers]
    assert codes == ["unlike_other_faces"] * 5 + ["locked"] * 3
    assert trail(server, decision="refused") == [("enrol", "ada", code) for code in codes]
    # An enroller must wait with any face. An admin could force one in anyway.
    assert enrol_as(server, key, "ada", TWO).status_code == (201 if role == "admin" else 429)
    clock.advance(31)
    assert enrol_as(server, key, "ada", TWO).status_code == 201
    assert len(server.get(path_of("ada")).json()["faces"]) == 2


def test_a_face_that_cannot_be_compared_is_refused_unless_it_is_the_same_photo(server):
    enrol(server, "ada", ONE)
    execute(server.database, "UPDATE faces SET sealed_by = 'a lost key'")
    for photo in (STRANGER, TWO):
        refused = enrol(server, "ada", photo)
        assert problem(refused)[:2] == (409, "unlike_other_faces")
        assert "could not be compared" in refused.json()["detail"]
    assert enrol(server, "ada", ONE).json()["warnings"] == []
    assert verify(server, "ada", TWO).json()["match"]
