"""From each release's tables to today's tables."""

import subprocess
import sys
import tempfile

import pytest
from alembic.script import ScriptDirectory

import killed_migrations
from databases import KINDS, execute
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import import_from
from gaussianface.errors import InvalidRequestError
from gaussianface.people.maintenance import run_maintenance
from gaussianface.storage import database
from photos import ROOT
from stores import site_at


def found(site, text):
    return site.listed(q=text)


def test_the_listed_revisions_are_the_migrations():
    scripts = ScriptDirectory(ROOT / "app/gaussianface/storage/migrations")
    assert [each.revision for each in scripts.walk_revisions()][::-1] == list(database.REVISIONS)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("which", ["release", "second_release", "third_release"])
def test_a_kill_during_the_migration_loses_nothing(request, which, kind, tmp_path):
    with request.getfixturevalue(which).database("encrypted", kind, tmp_path) as url:
        before = killed_migrations.contents(url)
        kills = subprocess.check_output([sys.executable, killed_migrations.__file__, url])
        assert int(kills) > 10
        after = killed_migrations.contents(url)
        for table in before.keys() - {"alembic_version", "erasures", "former_ids", "state"}:
            # Names are folded for searching in a new way, and a link's new id gets a subject.
            moved = {"search_text", "id_since", "new_id", "subject" * (table == "challenges")}
            kept = [name for name in before[table][0] if name not in moved]
            old, new = (
                {tuple(getattr(row, name) for name in kept) for row in each[table][2]}
                for each in (before, after)
            )
            # The frozen link and its person are there only until it expires.
            assert all({"enrol", "joiner"} & {*row} for row in old ^ new), table
            assert old == new or table in ("challenges", "subjects")
        with site_at(url, tmp_path) as site:
            assert len(found(site, "ASA" if which == "third_release" else "ZOE")) == 1


def test_maintenance_completes_what_the_release_stored(release, tmp_path):
    with (
        release.database("plain", "sqlite", tmp_path) as url,
        site_at(url, tmp_path) as site,
    ):
        assert found(site, "00") == ["007"]
        before = execute(url, "SELECT template FROM faces")
        run_maintenance(site.whole)
        assert execute(url, "SELECT template FROM faces WHERE checksum IS NOT NULL") == before


def test_import_needs_no_temporary_folder_and_leaves_the_export_alone(
    release, url, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    before = (file := release.folder / "plain.export").read_bytes()
    with site_at(url, tmp_path) as site:
        assert import_from(file, site.whole.database, site.store.cipher).subjects == 3
        assert found(site, "ZOË") == ["Zoë"]
    assert file.read_bytes() == before


def test_import_refuses_at_once_what_it_could_not_use(release, tmp_path):
    whole = (release.folder / "plain.export").read_bytes()
    (cut := tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    with site_at(f"sqlite:///{tmp_path}/new", tmp_path) as site:
        assert found(site, None) == []  # Makes the tables.
        export_to(site.whole.database, newer := tmp_path / "newer")
        execute(f"sqlite:///{newer}", "UPDATE alembic_version SET version_num = 'future'")
        for file, cause in [
            (release.folder / "encrypted.export", "GAUSSIANFACE_ENCRYPTION_KEY"),
            (cut, "damaged"),
            (newer, "newer GaussianFace"),
        ]:
            with pytest.raises(InvalidRequestError, match=cause):
                import_from(file, site.whole.database, site.store.cipher)
        assert found(site, None) == []
