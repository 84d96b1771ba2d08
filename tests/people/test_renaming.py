"""Renaming, merging and deleting by face id, on each kind of database, with encryption."""

import pytest

from databases import execute
from gaussianface.access.audit import AuditFilter
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.errors import InvalidRequestError, UnavailableError, UnreadableTemplateError
from gaussianface.storage.ledger import numbered_entries
from photos import ONE, STRANGER, TWO
from stores import reading_of, site_at


@pytest.fixture(scope="module")
def readings(verifier):
    return {photo: reading_of(verifier, photo) for photo in (ONE, TWO, STRANGER)}


@pytest.fixture
def site(url, tmp_path, readings):
    with site_at(url, tmp_path, encryption_key="k" * 32) as site:
        renamer, model = site.renamer, site.enroller.prepare()[0]

        def add(subject, face_id, photo, **details):
            read = [(model, readings[photo])]
            site.enroller.enrol("local", subject, face_id, read, details, if_unlike="force")

        def rename(old, new):
            if merge := (renaming := renamer.prepare(old, new)).merge:
                merge.require_one_person(site.gallery, readings[ONE].template.shape, 1e-3)
            renamer.rename("local", renaming)

        site.add, site.rename = add, rename
        yield site


def test_a_renamed_subject_keeps_everything(site):
    site.add("old", "1", ONE, name="Front desk", suspended=True)
    before = site.admin.subject("old")
    site.rename("old", "new")
    assert site.admin.subject("new") == before.model_copy(
        update={"subject_id": "new", "former_ids": ["old"], "badges": ["new"]}
    )
    assert [site.listed(q=text) for text in ("old", "new")] == [[], ["new"]]
    entries = site.trail.page(AuditFilter(decision=["renamed"]), 9, None).entries
    assert [each.subject_id for each in entries] == ["new", "old"]


@pytest.mark.parametrize(("old", "new"), ["ab", "ba"])
def test_a_merge_lifts_no_restriction(site, url, old, new):
    site.add("a", "1", ONE, suspended=True, valid_from=100.0, valid_until=900.0)
    site.add("b", "2", TWO, valid_from=200.0)
    execute(url, "UPDATE subjects SET failures = 50 WHERE id = 'b'")
    site.rename(old, new)
    (merged,) = map(site.admin.subject, site.listed())
    assert (merged.subject_id, merged.suspended, merged.disabled) == (new, True, True)
    assert (merged.valid_from.timestamp(), merged.valid_until.timestamp()) == (200, 900)
    assert [(face.face_id, face.readable) for face in merged.faces] == [("1", True), ("2", True)]


def test_a_stranger_cannot_hide_among_good_faces(site):
    site.add("a", "0", ONE)
    for number, photo in enumerate([ONE] * 8 + [STRANGER], 1):
        site.add("b", str(number), photo)
    with pytest.raises(InvalidRequestError, match="do not match"):
        site.rename("b", "a")
    assert site.faces.delete("local", ["9"]) == [("9", "b")]
    site.rename("b", "a")
    assert site.faces.subject_ids() == ["a"]


def test_what_a_merge_took_away_stays_away_after_a_restore(site, tmp_path):
    site.add("old", "1", ONE, groups=("staff", "vault"))
    site.admin.put("local", "new", {"groups": ("staff",), "suspended": True})
    export_to(site.whole.database, tmp_path / "backup")
    site.rename("old", "new")
    with site.whole.database.reading() as connection:
        wanted = Wanted(entries=[*numbered_entries(connection).values()])
    with site_at(f"sqlite:///{tmp_path}/restored", tmp_path, encryption_key="k" * 32) as restored:
        import_from(tmp_path / "backup", restored.whole.database, restored.store.cipher, wanted)
        old = restored.admin.subject("old")
    assert (old.suspended, old.groups, old.badges) == (True, ["staff"], [])


def test_a_face_added_after_the_check_stops_the_merge(site):
    site.add("a", "1", ONE)
    site.faces.add_subject("local", "b")
    renaming = site.renamer.prepare("b", "a")
    site.add("b", "2", STRANGER)
    with pytest.raises(UnavailableError):
        site.renamer.rename("local", renaming)
    assert site.faces.owner("2") == "b"


def test_a_template_that_cannot_be_read_stops_a_renaming(site, url):
    site.add("a", "1", ONE)
    site.add("a", "2", TWO)
    execute(url, "UPDATE faces SET sealed_by = 'lost' WHERE id = '2'")
    with pytest.raises(UnreadableTemplateError):
        site.rename("a", "b")
    assert [face.readable for face in site.admin.subject("a").faces] == [True, False]


def test_deleting_all_goes_past_one_batch(site):
    for number in range(30):
        site.faces.add_subject("local", str(number))
    site.add("0", "first", ONE)
    site.add("29", "last", TWO)
    assert site.faces.page(None, 1, 5) == ([("last", "29")], 2)
    assert site.faces.delete_all("local", None) == 2
    assert site.faces.delete_subjects("local") == 30
    assert site.faces.subject_ids() == []
