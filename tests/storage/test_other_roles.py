"""The scrub and a backup that runs as another role, whose session PostgreSQL partly hides."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from databases import engine_of, execute
from gaussianface.errors import UnavailableError
from gaussianface.storage import scrubbing
from gaussianface.storage.database import count_change
from gaussianface.storage.scrubbing import Scrubber
from servers import eventually
from stores import site_at


@pytest.fixture
def database(postgresql, tmp_path, monkeypatch):
    """As an ordinary role that owns the tables. The address `postgresql` has another role."""
    monkeypatch.setattr(scrubbing, "PAUSE_FACTOR", 0)
    execute(postgresql, f"CREATE ROLE {(user := 'test_' + uuid.uuid4().hex)} LOGIN")
    execute(postgresql, f"GRANT ALL ON SCHEMA public TO {user}")
    with site_at(sa.make_url(postgresql).set(username=user).render_as_string(), tmp_path) as site:
        assert site.listed() == []
        yield site.whole.database


@contextmanager
def transaction(url, statement):
    with engine_of(url).connect() as connection:
        for each in ("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1", statement):
            connection.exec_driver_sql(each)
        yield


def erase(database):
    with database.writing() as connection:
        count_change(connection, removes=True)


def assert_waits(scrubber, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(scrubber, "_rewrite", lambda *_: pytest.fail("It tried to rewrite a table."))
        scrubber.run()
    assert "a backup or an older transaction" in caplog.text


def assert_finishes(scrubber, url):
    assert execute(url, "SELECT unscrubbed FROM state") == [(True,)]
    eventually(lambda: scrubber.run() or execute(url, "SELECT 1 FROM state WHERE NOT unscrubbed"))


def test_it_waits_for_a_snapshot_from_before_the_erasure(database, postgresql, monkeypatch, caplog):
    with transaction(postgresql, "SELECT FROM faces"):
        erase(database)
        assert_waits(scrubber := Scrubber(database), monkeypatch, caplog)
    assert_finishes(scrubber, postgresql)


def test_it_waits_for_a_backup_that_began_later(database, postgresql, monkeypatch, caplog):
    erase(database)
    with transaction(postgresql, "SELECT FROM faces"):
        (scrubber := Scrubber(database)).run()
    with transaction(postgresql, "LOCK alembic_version, faces IN ACCESS SHARE MODE"):  # As pg_dump.
        assert_waits(scrubber, monkeypatch, caplog)
    assert_finishes(scrubber, postgresql)


def test_a_rewrite_gives_way_to_it(database, postgresql):
    def rewrite_while_it_reads(pool):
        with database.reading() as connection, Scrubber(database)._giving_way(connection):
            connection.exec_driver_sql("LOCK TABLE faces")
            pool.submit(execute, postgresql, "SELECT FROM faces")
            connection.exec_driver_sql("SELECT pg_sleep(30)")

    with ThreadPoolExecutor(1) as pool, pytest.raises(UnavailableError) as caught:
        rewrite_while_it_reads(pool)
    assert caught.value.__cause__.orig.sqlstate == scrubbing.CANCELLED
