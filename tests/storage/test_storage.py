"""What is stored: its secrecy, its removal, its backups, and its life across models."""

import shutil
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from calls import enrol, identify, listed, make_key, trail, verify
from databases import execute, new_database, stored_bytes
from gaussianface.errors import SettingsError, UnavailableError
from gaussianface.settings import Settings
from gaussianface.storage.database import Database
from gaussianface.storage.tables import metadata
from gaussianface.training.build import build_bundle
from gaussianface.training.recipe import read_recipe
from photos import ONE, STRANGER, TWO
from servers import bearer, eventually, problem, run, serving

OLD_KEY, NEW_KEY = "0" * 32, "1" * 32


def templates(url):
    return [bytes(template) for (template,) in execute(url, "SELECT template FROM faces")]


def test_the_migrations_make_the_tables_and_a_newer_database_is_left_alone(url):
    with closing(Database.of(Settings(database_url=url))) as database, database.reading() as open_:
        assert compare_metadata(MigrationContext.configure(open_), metadata) == []
    execute(url, "UPDATE alembic_version SET version_num = 'future'")
    with (
        closing(Database.of(Settings(database_url=url))) as database,
        pytest.raises(UnavailableError, match="newer"),
        database.reading(),
    ):
        pass


@pytest.mark.parametrize("text", ["mysql://a:secret@b/c", "secret", "sqlite://"])
def test_a_bad_database_url_is_named_and_not_shown(text):
    with pytest.raises(SettingsError, match="GAUSSIANFACE_DATABASE_URL") as caught:
        Database.of(Settings(database_url=text))
    assert "secret" not in str(caught.value)


def test_templates_are_sealed_under_the_first_key_and_cannot_be_moved(url, tmp_path):
    with serving(tmp_path, database_url=url) as server:
        enrol(server, "a", ONE)
    (plain,) = templates(url)
    assert len(plain) <= 16_000
    assert plain in stored_bytes(url)
    assert ONE.read_bytes()[-200:] not in stored_bytes(url)

    with serving(tmp_path, database_url=url, encryption_key=OLD_KEY) as server:
        eventually(lambda: plain[:64] not in stored_bytes(url))
        assert verify(server, "a", TWO).json()["match"]
    sealed = templates(url)
    with serving(tmp_path, database_url=url, encryption_key=NEW_KEY) as server:
        assert "key that GAUSSIANFACE_ENCRYPTION_KEY lacks" in server.log.read_text()
        assert problem(reply := verify(server, "a", TWO))[1] == "unavailable"
        assert "GAUSSIANFACE_ENCRYPTION_KEY" in reply.json()["detail"]
        assert listed(server, needs_reenrolment=True) == ["a"]
        assert enrol(server, "new", STRANGER).status_code == 201
        assert identify(server, STRANGER).json()["subject_id"] == "new"
        server.delete("/v1/subjects/new")
    with serving(tmp_path, database_url=url, encryption_key=f"{NEW_KEY},{OLD_KEY}") as server:
        eventually(lambda: templates(url) != sealed)
        assert verify(server, "a", TWO).json()["match"]
        execute(url, "UPDATE subjects SET id = 'b'")
        assert problem(verify(server, "b", TWO))[1] == "unavailable"


def test_deletion_and_expiry_remove_the_bytes(url, tmp_path):
    with serving(tmp_path, database_url=url) as server:
        for subject, photo in {"deleted": ONE, "expired": TWO, "kept": STRANGER}.items():
            enrol(server, subject, photo)
        before = templates(url)
        server.delete("/v1/subjects/deleted")
    execute(url, "UPDATE subjects SET active_at = active_at - 3 * 86400 WHERE id = 'expired'")
    execute(url, "UPDATE audit SET time = time - 3 * 86400")
    periods = {"subject_retention_days": 2, "audit_retention_days": 2}
    with serving(tmp_path, database_url=url, **periods) as server:
        eventually(lambda: sum(each[:64] in stored_bytes(url) for each in before) == 1)
        assert listed(server) == ["kept"]
        eventually(lambda: trail(server) == [("expire", "expired", None)])


def test_an_export_moves_everything_from_sqlite(url, tmp_path):
    (tmp_path / "from").mkdir()
    file = tmp_path / "back up.db"
    with (
        new_database("sqlite", tmp_path / "from") as source,
        serving(tmp_path / "from", database_url=source, encryption_key=OLD_KEY) as server,
    ):
        enrol(server, "Zoë", ONE, name="Badge 1", valid_until="2999-01-01")
        key = bearer(make_key(server, max_fmr=0.01).json()["key"])
        rights = server.get("/v1/whoami", headers=key).json()
        subject, entries = server.get("/v1/subjects/Zoë").json(), trail(server)
        assert run("export", file, database_url=source).returncode == 0
        assert "exists" in run("export", file, database_url=source).stderr

    with serving(tmp_path, database_url=url, encryption_key=OLD_KEY) as server:
        assert identify(server, TWO).json()["match"] is False
        settings = {"database_url": url, "encryption_key": OLD_KEY}
        assert "Imported 1 " in run("import", file, **settings).stdout
        assert server.get("/v1/whoami", headers=key).json() == rights
        assert server.get("/v1/subjects/Zoë").json() == subject
        assert trail(server)[:-1] == entries
        assert identify(server, TWO).json()["subject_id"] == "Zoë"
        assert enrol(server, "next", STRANGER).status_code == 201
    assert "has subjects already" in run("import", file, **settings).stderr
    assert run("export", tmp_path / "again.db", database_url=url).stdout.startswith("Wrote 2 ")


def test_export_and_import_refuse_what_is_no_database(tmp_path):
    assert "no database" in run("export", tmp_path / "out", data_dir=tmp_path).stderr
    assert "is not a file that" in run("import", ONE, data_dir=tmp_path).stderr


def test_an_upgrade_locks_nobody_out(url, folders, pretrained, tmp_path, verifier):
    recipe = read_recipe("bc", pairs=200, sigmas=[1], betas=[0.3])
    old = build_bundle(recipe, folders / "target", [], pretrained, tmp_path / "old").id
    with serving(tmp_path / "before", "--model", tmp_path / "old", database_url=url) as server:
        face = enrol(server, "a", ONE).json()["face_id"]
        before = verify(server, "a", TWO, fmr=0.5).json()
    assert before["match"]
    assert max(map(len, templates(url))) <= 16_000
    shutil.rmtree(tmp_path / "old")

    with serving(tmp_path / "after", database_url=url) as server:
        assert enrol(server, "b", STRANGER).json()["model"] == verifier.card.id
        assert verify(server, "a", TWO, fmr=0.5).json() == before
        found = [identify(server, photo, fmr=0.75).json() for photo in (TWO, STRANGER)]
        assert [(f["subject_id"], f["model"]) for f in found] == [
            ("a", old),
            ("b", verifier.card.id),
        ]
        assert listed(server, needs_reenrolment=True) == ["a"]

    execute(url, "UPDATE models SET archive = :junk WHERE id = :id", junk=b"junk", id=old)
    with serving(tmp_path / "damaged", database_url=url) as server:
        assert problem(verify(server, "a", TWO, fmr=0.5))[:2] == (409, "model_mismatch")
        assert enrol(server, "a", ONE).json()["face_id"] == face
        assert verify(server, "a", TWO).json()["model"] == verifier.card.id
        assert listed(server, needs_reenrolment=True) == []
