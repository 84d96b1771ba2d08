"""A damaged template affects its own subject alone."""

import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calls import enrol, identify, listed, trail, verify
from databases import execute
from gaussianface.people.maintenance import run_maintenance
from gaussianface.storage.encryption import TemplateCipher
from photos import ONE, STRANGER, TWO
from servers import problem
from stores import reading_of, site_at


def flipped(content, bit):
    return (int.from_bytes(content, "little") ^ 1 << bit).to_bytes(len(content), "little")


def damage(url, subject, change, checksum=False):
    own = "subject = (SELECT number FROM subjects WHERE id = :id)"
    ((content,),) = execute(url, f"SELECT template FROM faces WHERE {own}", id=subject)
    new = {"id": subject, "new": change(bytes(content))}
    execute(url, f"UPDATE faces SET template = :new WHERE {own}", **new)
    if checksum:
        execute(url, f"UPDATE faces SET checksum = :c WHERE {own}", c=zlib.crc32(new["new"]), **new)


@given(st.sampled_from(["", "0" * 32]), st.integers(0, 255))
def test_any_flipped_bit_is_noticed(key, bit):
    cipher, place = TemplateCipher(key), {"subject_id": "a", "id": "f", "model": "m"}
    face = SimpleNamespace(**cipher.encrypt(np.arange(8.0), *place.values()), **place)
    assert cipher.decrypt(face).tolist() == list(range(8))
    face.template = flipped(face.template, bit)
    assert cipher.decrypt(face) is None


@pytest.mark.parametrize("values", [[0.1, 3e37], [np.nan], []], ids=str)
def test_absurd_values_are_noticed_without_a_checksum(values):
    face = SimpleNamespace(template=np.array(values, "<f4").tobytes(), sealed_by="", checksum=None)
    assert TemplateCipher("").decrypt(face) is None


def test_only_the_damaged_subject_is_affected_and_is_listed_until_enrolled_again(server):
    enrol(server, "damaged", ONE)
    damage(server.database, "damaged", lambda content: flipped(content, 30))
    assert enrol(server, "other", STRANGER).status_code == 201
    assert listed(server, needs_reenrolment=True) == ["damaged"]
    assert listed(server, needs_reenrolment=False) == ["other"]
    assert server.get("/v1/subjects/damaged").json()["faces"][0]["readable"] is False
    assert identify(server, STRANGER).json()["subject_id"] == "other"
    assert identify(server, TWO).json()["match"] is False
    assert problem(verify(server, "damaged", TWO)) == (503, "unavailable", "subject_id")
    assert trail(server)[-1] == ("verify", "damaged", "unavailable")
    assert problem(enrol(server, "damaged", TWO))[1] == "unlike_other_faces"  # Nothing to compare.
    enrol(server, "damaged", TWO, force=True)
    assert verify(server, "damaged", ONE).json()["match"]
    assert listed(server, needs_reenrolment=True) == []


def test_a_template_of_the_wrong_length_breaks_no_search(server):
    enrol(server, "short", ONE)
    damage(server.database, "short", lambda content: content[:40], checksum=True)
    assert enrol(server, "other", STRANGER).status_code == 201
    assert identify(server, STRANGER).json()["subject_id"] == "other"
    assert problem(verify(server, "short", TWO)) == (503, "unavailable", "subject_id")


def test_a_damaged_template_does_not_stop_the_others_encryption(tmp_path, verifier, monkeypatch):
    monkeypatch.setattr("gaussianface.people.maintenance.FACES_A_BATCH", 2)
    url, reading = f"sqlite:///{tmp_path}/subjects", reading_of(verifier, ONE)
    with site_at(url, tmp_path) as site:
        for subject in "abcde":
            site.enrol(subject, reading)
    damage(url, "a", lambda content: flipped(content, 0))
    with site_at(url, tmp_path, encryption_key="0" * 32) as site:
        run_maintenance(site.whole)
    encrypted = execute(url, "SELECT sealed_by != '' FROM faces ORDER BY subject")
    assert encrypted == [(False,)] + [(True,)] * 4
