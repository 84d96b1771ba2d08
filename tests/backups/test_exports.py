"""An export changes nothing and appears whole, and a damaged one is refused."""

import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

import killed_migrations
from databases import KINDS, execute
from gaussianface.backups import importing
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.errors import InvalidRequestError
from gaussianface.settings import Settings
from gaussianface.storage.database import Database
from servers import COMMAND, environment, eventually
from stores import site_at


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("which", ["release", "second_release"])
def test_an_earlier_releases_database_is_exported_as_it_is(request, which, kind, tmp_path):
    with request.getfixturevalue(which).database("encrypted", kind, tmp_path) as url:
        before = killed_migrations.contents(url)
        with closing(Database.of(Settings(database_url=url))) as database:
            export_to(database, file := tmp_path / "backup")
        assert killed_migrations.contents(url) == before
    exported = killed_migrations.contents(f"sqlite:///{file}")
    for table in ("alembic_version", "models", "subjects", "faces", "audit"):
        assert sorted(exported[table][2]) == sorted(before[table][2])


def test_a_flipped_bit_in_a_bundle_is_said_at_once(release, tmp_path):
    content = bytearray((release.folder / "plain.export").read_bytes())
    content[len(content) // 2 + 100] ^= 1  # The bundle is nearly all of the file.
    (file := tmp_path / "backup").write_bytes(content)
    with site_at(f"sqlite:///{tmp_path}/db", tmp_path) as site:
        with pytest.raises(InvalidRequestError, match="fails its checksum"):
            import_from(file, site.whole.database, site.store.cipher)
        assert site.listed() == []
        forced = import_from(
            file, site.whole.database, site.store.cipher, Wanted(accept_damage=True)
        )
        assert (forced.subjects, forced.damaged_bundles) == (3, [release.bundle.manifest.id])


def test_a_stopped_export_leaves_nothing_behind(tmp_path):
    with closing(Database.in_file(tmp_path / "db")) as database, database.reading():
        pass
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        connection.executescript(  # Enough to take a second or two.
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000) "
            "INSERT INTO audit (time, key, action) SELECT i, 'k', 'verify' FROM n;"
        )
    (out := tmp_path / "out").mkdir()
    variables = environment(database_url=f"sqlite:///{tmp_path}/db")
    with subprocess.Popen([*COMMAND, "export", out / "backup"], env=variables) as export:
        eventually(lambda: list(out.glob(".*/export")))
        export.terminate()
    assert (export.returncode, list(out.iterdir())) == (128 + signal.SIGTERM, [])


def test_an_import_that_fails_midway_leaves_no_collection(release, tmp_path, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing.Replay, "steps", fail)
    with site_at(url := f"sqlite:///{tmp_path}/db", tmp_path) as site:
        file, wanted = release.folder / "plain.export", Wanted(new_id="acme")
        with pytest.raises(KeyboardInterrupt):
            import_from(file, site.whole.database, site.store.cipher, wanted)
    counts = [execute(url, f"SELECT count(*) FROM {t}") for t in ("collections", "faces", "audit")]
    assert counts == [[(1,)], [(0,)], [(0,)]]
