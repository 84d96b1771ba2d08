"""A restore does not bring back what was erased, suspended or revoked after the backup."""

import shutil

import pytest

from calls import enrol, listed, make_key, path_of, trail, update, verify
from databases import execute, new_database
from gaussianface.access.audit import AuditFilter
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.backups.ledger_file import LEDGER_FILE, LedgerFile, read_ledger_file
from gaussianface.errors import InvalidRequestError
from gaussianface.people.details import NO_CONSENT
from photos import ONE, STRANGER, TWO
from servers import bearer, problem, run, serving
from stores import reading_of, site_at


@pytest.fixture(scope="module")
def reading(verifier):
    return reading_of(verifier, ONE)


def ledger_of(site, folder):
    LedgerFile(site.whole.database, folder).sync()
    return read_ledger_file(folder / LEDGER_FILE, strict=True)


def restore(site, file, **wanted):
    return import_from(file, site.whole.database, site.store.cipher, Wanted(**wanted))


def ids_in_trail(site):
    return {each.subject_id for each in site.trail.page(AuditFilter(), 1000, None).entries} - {None}


def test_back_up_erase_revoke_and_restore(url, tmp_path):
    backup, data = tmp_path / "backup", tmp_path / "data"
    with serving(tmp_path) as server:
        enrol(server, "leaver", ONE)
        enrol(server, "stays", STRANGER)
        key = make_key(server).json()
        assert run("export", backup, data_dir=data).returncode == 0
        server.delete(path_of("leaver"), params={"erase_trail": True})
        server.delete(f"/v1/keys/{key['key_id']}")
        assert server.get("/v1/ledger").content == (data / LEDGER_FILE).read_bytes()
        server.process.kill()
    for file in data.glob("subjects.sqlite*"):
        file.unlink()
    assert b"leaver" not in (data / LEDGER_FILE).read_bytes()

    assert "2 changes" in run("import", backup, data_dir=data, database_url=url).stdout
    with serving(tmp_path, database_url=url) as server:
        assert listed(server) == ["stays"]
        assert "leaver" not in str(trail(server))
        assert problem(server.get("/v1/whoami", headers=bearer(key["key"])))[0] == 401
        assert server.get("/v1/erasures?subject_id=leaver").json()["erasures"]
        enrol(server, "leaver", ONE)
        assert verify(server, "leaver", TWO).json()["match"]
        assert update(server, "leaver", name="Back").is_success


def test_every_kind_of_entry_is_applied_and_none_to_a_later_holder(url, tmp_path, reading):
    with site_at(f"sqlite:///{tmp_path}/old", tmp_path) as site:
        acme, _ = site.add_collection("acme"), site.add_collection("left")
        people = ["again", "renamed", "suspended", "reinstated", "withdrew", "face", "earlier"]
        for subject in people:
            site.enrol(subject, reading, consent_at=1.0, consent_method="web")
        acme.enrol("renamed", reading)
        site.eraser.delete("local", "again", False)
        site.enrol("again", reading)
        site.eraser.delete("local", "earlier", False)
        export_to(site.whole.database, tmp_path / "backup")

        site.admin.update("local", "renamed", {"id": "other"})
        site.eraser.delete("local", "other", True)
        site.eraser.erase_trail("local", "earlier")
        for subject in ("suspended", "reinstated"):
            site.admin.update("local", subject, {"suspended": True})
        site.admin.update("local", "reinstated", {"suspended": False})
        site.admin.update("local", "withdrew", NO_CONSENT)
        site.faces.delete_all("local", "face")
        site.collections.delete("local", "left")
        entries = ledger_of(site, tmp_path)
    with site_at(url, tmp_path) as site:
        restore(site, tmp_path / "backup", entries=entries)
        after = {each: site.admin.subject(each) for each in site.listed()}
        assert {name: (s.status, len(s.faces), bool(s.consent)) for name, s in after.items()} == {
            "again": ("active", 1, False),
            "suspended": ("suspended", 1, True),
            "reinstated": ("active", 1, True),
            "withdrew": ("active", 0, False),
            "face": ("active", 0, True),
        }
        assert ids_in_trail(site) == after.keys()
        assert execute(url, "SELECT id FROM collections ORDER BY number") == [
            ("default",),
            ("acme",),
        ]
        assert site.collection("acme").listed() == ["renamed"]


def test_the_service_applies_its_file_to_a_database_that_was_copied_back(tmp_path, reading):
    with site_at(url := f"sqlite:///{tmp_path}/db", tmp_path) as site:
        site.enrol("leaver", reading)
    shutil.copy(tmp_path / "db", tmp_path / "copy")
    with site_at(url, tmp_path) as site:
        site.eraser.delete("local", "leaver", False)
        ledger_of(site, tmp_path)
    shutil.copy(tmp_path / "copy", tmp_path / "db")
    with (tmp_path / LEDGER_FILE).open("a") as file:
        file.write('{"id": "cut short by a cra')
    with site_at(url, tmp_path) as site:
        assert site.listed() == ["leaver"]
        LedgerFile(site.whole.database, tmp_path).sync()
        assert site.listed() == []
    assert len(read_ledger_file(tmp_path / LEDGER_FILE, strict=False)) == 2
    with pytest.raises(InvalidRequestError, match="Line 2 "):
        read_ledger_file(tmp_path / LEDGER_FILE, strict=True)


def test_a_deletion_by_mistake_can_be_undone_for_good(tmp_path, reading):
    with site_at(f"sqlite:///{tmp_path}/db", tmp_path) as site:
        site.enrol("a", reading)
        export_to(site.whole.database, tmp_path / "backup")
        site.eraser.delete("local", "a", False)
        restore(site, tmp_path / "backup", entries=ledger_of(site, tmp_path), ignore_ledger=True)
        export_to(site.whole.database, tmp_path / "later")
        entries = ledger_of(site, tmp_path)
        assert site.listed() == ["a"]
    with site_at(f"sqlite:///{tmp_path}/new", tmp_path) as site:
        restore(site, tmp_path / "later", entries=entries)
        assert site.listed() == ["a"]


def test_an_erasure_after_the_upgrade_holds_in_the_earlier_releases_backup(release, tmp_path):
    with release.database("plain", "sqlite", tmp_path) as url, site_at(url, tmp_path) as site:
        site.eraser.delete("local", "Zoë", True)
        entries, kept = ledger_of(site, tmp_path), site.listed()
    with site_at(f"sqlite:///{tmp_path}/new", tmp_path) as site:
        restore(site, release.folder / "plain.export", entries=entries)
        assert site.listed() == kept
        assert "Zoë" not in ids_in_trail(site)
        assert [e.kind for e in site.eraser.receipts("Zoë")] == ["deleted", "trail_erased"]


def test_one_collection_moves_alone(url, tmp_path, reading):
    file = tmp_path / "acme"
    with site_at(url, tmp_path) as site:
        acme = site.add_collection("acme", consent_notice="v3")
        site.enrol("neighbour", reading)
        site.keys.create("local", "Neighbour's", "door", {"require_liveness": False})
        for subject in ("old", "leaver"):
            acme.enrol(subject, reading, groups=("staff",))
        acme.admin.update("local", "old", {"id": "a"})
        limits = {"require_liveness": False, "bound": True, "groups": ("staff",)}
        key, _ = acme.keys.create("local", "Lobby", "door", limits)
        record = acme.admin.record("a")
        assert export_to(site.whole.database, file, "acme") == 2
        assert b"eighbour" not in file.read_bytes()

        with pytest.raises(InvalidRequestError, match="has subjects already"):
            restore(site, file)
        acme.eraser.delete("local", "leaver", True)
        site.collections.delete("local", "acme")
        assert restore(site, file).subjects == 2
        acme = site.collection("acme")
        assert (acme.listed(), acme.admin.record("a"), acme.keys.bound()) == (["a"], record, [key])
        assert site.collections.describe()[1].consent_notice == "v3"
        assert sum(acme.gallery.sizes().values()) == 1

        restore(site, file, new_id="copy")
        (copy := site.collection("copy")).eraser.delete("local", "a", True)
        assert (copy.keys.bound(), acme.eraser.receipts("a")) == ([], [])
        assert site.listed() == ["neighbour"]


def test_another_installation_moves_in_with_keys_that_reach_nothing_else(second_release, tmp_path):
    with new_database("sqlite", tmp_path) as url, site_at(url, tmp_path) as site:
        imported = restore(site, second_release.folder / "plain.export", new_id="acme")
        acme = site.collection("acme")
        assert (imported.subjects, len(acme.listed()), site.listed()) == (8, 8, [])
        assert [key.collection for key in acme.keys.bound()] == ["acme"] * 3


def test_a_restore_does_not_give_a_working_id_back_once_it_has_passed_on(tmp_path, reading):
    with site_at(f"sqlite:///{tmp_path}/old", tmp_path) as site:
        for subject in ("reissued", "spare"):
            site.enrol(subject, reading, badges=(f"card of {subject}",))
        export_to(site.whole.database, tmp_path / "backup")
        for subject in ("reissued", "spare"):
            site.admin.update("local", subject, {"id": f"new {subject}"})
        site.admin.put("local", "reissued", {})
        entries = ledger_of(site, tmp_path)
    with site_at(f"sqlite:///{tmp_path}/new", tmp_path) as site:
        restore(site, tmp_path / "backup", entries=entries)
        assert [site.listed(state=each) for each in ("suspended", "active")] == [
            ["reissued"],
            ["spare"],
        ]


def test_a_restore_keeps_badge_alone_only_if_it_was_never_taken_back(url, tmp_path):
    with site_at(f"sqlite:///{tmp_path}/old", tmp_path) as site:
        for subject in ("kept", "lost", "gained"):
            site.admin.put("local", subject, {"badge_alone": subject != "gained"})
        export_to(site.whole.database, tmp_path / "backup")
        site.admin.update("local", "kept", {"groups": ("staff",)})
        site.admin.update("local", "lost", {"badge_alone": False})
        site.admin.update("local", "gained", {"badge_alone": True})
        entries = ledger_of(site, tmp_path)
    with site_at(url, tmp_path) as site:
        restore(site, tmp_path / "backup", entries=entries)
        marked = [site.admin.subject(each).badge_alone for each in ("kept", "lost", "gained")]
    assert marked == [True, False, False]
