"""Work that is done in batches goes on past the first batch."""

import time

import pytest

from databases import execute
from gaussianface.backups.exporting import export_to
from gaussianface.people.maintenance import run_maintenance
from gaussianface.people.removal import SUBJECTS_A_BATCH
from gaussianface.storage.database import ROWS_A_BATCH
from gaussianface.storage.tables import audit
from photos import ONE
from stores import reading_of, site_at

ENTRIES = 2 * ROWS_A_BATCH + 1


def add_tries(site, moment):
    entry = {"time": moment, "key": "k", "action": "verify", "subject_id": "1042"}
    with site.database.writing() as connection:
        connection.execute(audit.insert(), [entry] * ENTRIES)


def count(url, rows):
    return execute(url, f"SELECT count(*) FROM {rows}")[0][0]


@pytest.fixture
def site(url, tmp_path):
    with site_at(url, tmp_path, subject_retention_days=30) as site:
        yield site


def test_every_idle_subject_expires(site, url, verifier):
    reading = reading_of(verifier, ONE)
    for number in range(SUBJECTS_A_BATCH + 2):
        site.enrol(str(number), reading)
    execute(url, "UPDATE subjects SET active_at = 0 WHERE id != '7'")
    run_maintenance(site.whole)
    assert site.listed() == ["7"]


def test_every_old_entry_expires(site, url):
    add_tries(site, 0)
    add_tries(site, time.time())
    run_maintenance(site.whole)
    assert (count(url, "audit WHERE time = 0"), count(url, "audit WHERE time > 0")) == (0, ENTRIES)


def test_erasure_reaches_every_entry(site, url):
    add_tries(site, time.time() - 1)
    site.eraser.delete("local", "1042", erase_trail=True)
    assert count(url, "audit WHERE action = 'verify' AND subject_id IS NULL") == ENTRIES


def test_an_export_holds_every_entry(site, tmp_path):
    add_tries(site, time.time())
    export_to(site.whole.database, tmp_path / "backup")
    assert count(f"sqlite:///{tmp_path}/backup", "audit WHERE action = 'verify'") == ENTRIES
