"""After erasure, the database's files and statistics hold no template, id or name."""

import itertools
import sqlite3
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from databases import execute, stored_bytes
from gaussianface.storage import scrubbing, sqlite_rewrite
from gaussianface.storage.scrubbing import Scrubber
from gaussianface.storage.tables import faces, metadata
from photos import ONE
from servers import eventually
from stores import reading_of, site_at


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(scrubbing, "PAUSE_FACTOR", 0)


def enrol_people(site, verifier, count):
    """Returns each subject's id with the bytes that must not outlive them."""
    rng, reading, traces = np.random.default_rng(0), reading_of(verifier, ONE), {}
    for _ in range(count):
        subject, name = rng.bytes(8).hex(), rng.bytes(8).hex()
        template = reading.template * rng.uniform(0.9, 1, reading.template.shape).astype("<f4")
        site.enrol(subject, reading._replace(template=template), name=name)
        content = template.tobytes()
        pieces = [content[:32], content[len(content) // 2 :][:32], content[-32:]]
        traces[subject] = [*pieces, pieces[0].hex().encode(), subject.encode(), name.encode()]
    return traces


def is_scrubbed(url, scrubber):
    scrubber.run()
    return not execute(url, "SELECT unscrubbed FROM state")[0][0]


def left_of(url, traces):
    stored = stored_bytes(url)
    return [trace for trace in traces if trace in stored]


@pytest.fixture(params=["at once", "in batches"])
def either_way(request, monkeypatch):
    """Both ways in which SQLite's tables are rewritten."""
    if request.param == "in batches":
        monkeypatch.setattr(sqlite_rewrite, "MOST_ROWS_AT_ONCE", 0)
        monkeypatch.setattr(sqlite_rewrite, "ROWS_A_BATCH", 7)


def test_erasure_leaves_nothing_in_the_files_or_the_statistics(url, tmp_path, verifier):
    with site_at(url, tmp_path) as site:
        traces = enrol_people(site, verifier, 90)
        if not site.database.file:
            execute(url, "ANALYZE")
        # In no order, which makes the databases move the remaining rows between pages.
        kept, erased = sorted(traces)[:20], sorted(traces)[20:]
        for subject in erased:
            site.eraser.delete("local", subject, erase_trail=True)
        scrubber = Scrubber(site.whole.database)
        eventually(lambda: is_scrubbed(url, scrubber))
        assert left_of(url, [trace for subject in erased for trace in traces[subject]]) == []
        assert traces[kept[0]][0] in stored_bytes(url)


def test_sqlite_zeroes_a_row_at_once_and_stray_copies_in_the_scrub(tmp_path, verifier, either_way):
    with site_at(url := f"sqlite:///{tmp_path}/subjects", tmp_path) as site:
        (deleted, traces), (stray, copies), (kept, _) = enrol_people(site, verifier, 3).items()
        # Leaves bytes in the pages, as moving a row does now and then.
        with closing(sqlite3.connect(site.database.file)) as careless:
            careless.executescript(
                "PRAGMA secure_delete = OFF; PRAGMA foreign_keys = ON;"
                "UPDATE state SET unscrubbed = 1;"
                f"DELETE FROM subjects WHERE id = '{stray}'; DELETE FROM audit;"
            )
        name = copies[-1]
        assert left_of(url, [copies[1], name]) == [copies[1], name]
        before = site.admin.subject(kept)
        assert is_scrubbed(url, Scrubber(site.whole.database))
        assert left_of(url, [*copies[:3], name]) == []
        assert site.admin.subject(kept) == before
        site.eraser.delete("local", deleted, erase_trail=False)
        assert left_of(url, traces[:3]) == []


def test_a_rewrite_in_batches_keeps_what_is_written_meanwhile(tmp_path, verifier, monkeypatch):
    monkeypatch.setattr(sqlite_rewrite, "MOST_ROWS_AT_ONCE", 0)
    monkeypatch.setattr(sqlite_rewrite, "ROWS_A_BATCH", 3)
    with site_at(url := f"sqlite:///{tmp_path}/subjects", tmp_path) as site:
        traces, reading = enrol_people(site, verifier, 30), reading_of(verifier, ONE)
        names = {each: site.admin.subject(each).name for each in traces}
        database, rng = site.whole.database, np.random.default_rng(0)
        turns = itertools.count()

        def write_between_batches(seconds):
            subject, turn = str(rng.choice(list(names))), next(turns)
            if turn == 4:
                raise KeyboardInterrupt  # As a kill would, this leaves half a copy.
            if turn % 3 == 0:
                site.enrol(f"new {turn}", reading, name="New")
                names[f"new {turn}"] = "New"
            elif turn % 3 == 1:
                site.admin.update("local", subject, {"name": str(turn)})
                names[subject] = str(turn)
            else:
                site.eraser.delete("local", subject, erase_trail=False)
                del names[subject]

        monkeypatch.setattr(database, "_pause", write_between_batches)
        with pytest.raises(KeyboardInterrupt):
            sqlite_rewrite.rewrite(database, scrubbing.REWRITTEN)
        sqlite_rewrite.rewrite(database, scrubbing.REWRITTEN)
        assert next(turns) > 40
        after = [site.admin.subject(each) for each in site.listed()]
        assert {each.subject_id: each.name for each in after} == names
        assert all([face.readable for face in each.faces] == [True] for each in after)
        assert execute(url, "SELECT count(*) FROM faces") == [(len(names),)]
        assert execute(url, "PRAGMA integrity_check") == [("ok",)]
        with database.reading() as connection:
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_postgresqls_rewrite_gives_way_to_a_request_that_waits(postgresql, tmp_path, verifier):
    with site_at(postgresql, tmp_path) as site, ThreadPoolExecutor(1) as pool:
        (subject,) = enrol_people(site, verifier, 1)
        database, locked = site.whole.database, threading.Event()

        def long_rewrite():
            with database.reading() as connection, Scrubber(database)._giving_way(connection):
                connection.exec_driver_sql("LOCK TABLE faces")
                locked.set()
                connection.exec_driver_sql("SELECT pg_sleep(60)")

        rewrite = pool.submit(long_rewrite)
        locked.wait()
        assert site.admin.subject(subject).faces
        assert rewrite.exception().__cause__.orig.sqlstate == scrubbing.CANCELLED


def test_a_backup_puts_the_scrub_off_and_holds_up_no_write(url, tmp_path, verifier):
    with site_at(url, tmp_path) as site:
        ((subject, traces),) = enrol_people(site, verifier, 1).items()
        scrubber = Scrubber(site.whole.database)
        with site.database.reading() as backup:
            backup.execute(faces.select()).all()
            site.eraser.delete("local", subject, erase_trail=True)
            assert not is_scrubbed(url, scrubber)
            site.enrol("next", reading_of(verifier, ONE))
            assert left_of(url, traces)
        eventually(lambda: is_scrubbed(url, scrubber))
        assert left_of(url, traces) == []


def test_a_user_who_cannot_scrub_says_so_and_leaves_it_pending(
    postgresql, tmp_path, verifier, caplog
):
    with site_at(postgresql, tmp_path) as site:
        (subject,) = enrol_people(site, verifier, 1)
    execute(postgresql, f"CREATE ROLE {(user := 'test_' + uuid.uuid4().hex)} LOGIN")
    for kind in ("TABLES", "SEQUENCES"):
        execute(postgresql, f"GRANT ALL ON ALL {kind} IN SCHEMA public TO {user}")
    with site_at(sa.make_url(postgresql).set(username=user).render_as_string(), tmp_path) as site:
        site.eraser.delete("local", subject, erase_trail=False)
        assert not is_scrubbed(postgresql, Scrubber(site.whole.database))
    assert "does not own the tables" in caplog.text


def test_the_migration_drops_the_samples_that_the_release_left(release, tmp_path):
    sampled = "SELECT attname FROM pg_stats WHERE attname IN ('template', 'subject_id')"
    with release.database("plain", "postgresql", tmp_path) as url:
        execute(url, "ANALYZE")
        assert len(execute(url, sampled)) == 2
        with site_at(url, tmp_path) as site, site.database.reading():
            assert execute(url, sampled) == []
