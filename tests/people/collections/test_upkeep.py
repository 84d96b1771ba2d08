"""Each collection's retention, and the bound on the memory for templates."""

import pytest

from databases import execute
from gaussianface.people.collection_admin import abandon
from gaussianface.people.maintenance import run_maintenance
from photos import ONE
from stores import reading_of, site_at


@pytest.fixture(scope="module")
def reading(verifier):
    return reading_of(verifier, ONE)


def test_each_collection_has_its_own_retention(url, tmp_path, reading):
    with site_at(url, tmp_path, subject_retention_days=10, audit_retention_days=10) as default:
        brief = default.add_collection("brief", subject_retention_days=1, audit_retention_days=1)
        long = default.add_collection("long", subject_retention_days=99, audit_retention_days=99)
        for site in (default, brief, long):
            site.enrol("a", reading)
        for days, kept in [(2, [True, False, True]), (20, [False, False, True])]:
            execute(url, f"UPDATE subjects SET active_at = active_at - {days} * 86400")
            execute(url, f"UPDATE audit SET time = time - {days} * 86400")
            run_maintenance(default.whole)
            assert [bool(site.listed()) for site in (default, brief, long)] == kept
            assert execute(url, "SELECT count(*) FROM audit WHERE action = 'enrol'") == [
                (sum(kept),)
            ]


def test_maintenance_finishes_a_deletion_that_was_interrupted(tmp_path, reading):
    with site_at(url := f"sqlite:///{tmp_path}/db", tmp_path) as default:
        (acme := default.add_collection("acme")).enrol("a", reading)
        acme.gallery.refresh()
        with default.whole.database.writing() as connection:
            abandon(connection, acme.scope.collection)
        run_maintenance(default.whole)
        default.galleries.refresh_held()
        assert execute(url, "SELECT count(*) FROM faces") == [(0,)]
        assert default.galleries.bytes_held == 0


def test_the_least_recently_searched_collections_make_room(tmp_path, reading):
    room = 24 * reading.template.nbytes  # For two collections, with their spare rows and samples.
    with site_at(f"sqlite:///{tmp_path}/db", tmp_path, gallery_megabytes=room / 2**20) as default:
        for name in "abcde":
            default.add_collection(name).enrol(name, reading)
        (model,) = default.enroller.prepare()
        found = set()
        for name in "abcdea":
            (number,) = default.collection(name).gallery.shortlist(model, reading.template).numbers
            found.add(number)
            assert 0 < default.galleries.bytes_held <= room
        assert len(found) == 5
