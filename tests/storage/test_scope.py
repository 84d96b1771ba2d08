"""A collection's table shows a transaction only its own rows, however the statement is written."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from databases import execute
from gaussianface.errors import NotFoundError
from gaussianface.storage.database import Database
from gaussianface.storage.scope import DEFAULT_SCOPE, CollectionTable
from gaussianface.storage.tables import audit, faces, metadata, subjects
from photos import ONE
from stores import reading_of, site_at

COUNT = sa.select(sa.func.count())
OTHER = subjects.alias("other")


@pytest.fixture
def sites(url, tmp_path, verifier):
    with site_at(url, tmp_path) as default:
        acme, reading = default.add_collection("acme"), reading_of(verifier, ONE)
        default.enrol("theirs", reading)
        acme.enrol("ours", reading)
        yield default, acme


def test_no_statement_reaches_another_collection(sites, url):
    default, acme = sites
    theirs = subjects.c.id == "theirs"
    for query, found in [
        (COUNT.select_from(subjects), 1),
        (COUNT.select_from(faces), 1),
        (COUNT.select_from(faces.join(subjects)), 1),
        (COUNT.select_from(subjects.join(OTHER, sa.true())), 1),
        (COUNT.where(theirs), 0),
        (COUNT.where(subjects.c.collection == 0), 0),
        (COUNT.where(faces.c.subject.in_(sa.select(subjects.c.number).where(theirs))), 0),
        (COUNT.select_from(sa.union_all(subjects.select(), subjects.select()).subquery()), 2),
        (sa.select(sa.exists().where(theirs)), False),
    ]:
        with default.database.reading() as connection:  # Compiles it for the other one first.
            connection.execute(query)
        with acme.database.reading() as connection:
            assert connection.scalar(query) == found, query
    with acme.database.writing() as connection:
        assert connection.execute(subjects.update().values(name="Changed")).rowcount == 1
        assert connection.execute(faces.delete()).rowcount == 1
        assert connection.execute(subjects.delete().where(theirs | sa.true())).rowcount == 1
    assert execute(url, "SELECT s.id, name FROM subjects s, faces") == [("theirs", None)]


def test_a_collections_table_needs_a_scope_and_a_scope_cannot_be_swapped(sites):
    default, acme = sites
    with (
        default.whole.database.reading() as whole,
        pytest.raises(sa.exc.StatementError, match="no scope"),
    ):
        whole.execute(subjects.select())
    with pytest.raises(RuntimeError, match="another collection"):
        acme.database.within(default.scope)


def test_a_request_under_way_writes_nothing_into_a_deleted_collection(sites, verifier):
    default, acme = sites
    default.collections.delete("local", "acme")
    again = default.add_collection("acme")
    with pytest.raises(NotFoundError, match="deleted"):
        acme.enrol("late", reading_of(verifier, ONE))
    assert again.listed() == []


def test_sqlite_looks_rows_up_and_does_not_read_the_whole_collection(tmp_path):
    plans, some = [], sa.select(audit.c.number).where(audit.c.subject_id == "a")

    def explain(connection, cursor, statement, parameters, *_):
        plans.append(str(cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters).fetchall()))

    with (
        closing(Database.in_file(tmp_path / "db")) as database,
        database.within(DEFAULT_SCOPE).writing() as connection,
    ):
        sa.event.listen(connection, "before_cursor_execute", explain)
        connection.execute(audit.update().where(audit.c.number.in_(some)).values(subject_id=None))
        connection.execute(sa.select(subjects.c.id).join(faces).where(faces.c.id == "f"))
    assert ["SEARCH" in plan and "(collection=?)" not in plan for plan in plans] == [True, True]


def test_only_the_services_own_tables_belong_to_no_collection():
    shared = {t.name for t in metadata.sorted_tables if not isinstance(t, CollectionTable)}
    of_the_service = {"state", "models", "calibrations", "collections", "ledger"}
    assert shared == {*of_the_service, "webhooks", "deliveries", "accounts", "sessions"}
