"""Migration 0005 finds the person behind each entry, withdrawal and link of an earlier release."""

import itertools
import json
from contextlib import closing

import pytest

from clocks import clock
from databases import KINDS, execute
from gaussianface.access.audit import AuditFilter
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.settings import Settings
from gaussianface.storage.database import Database
from gaussianface.storage.ledger import numbered_entries
from stores import site_at

# Each entry, with a name for the person whom it is about. The story is the same in every release
# that has these steps, but only the third kept former ids.
STORY = [
    ("verify", "7", "not_found", None),
    ("enrol", "7", None, "leaver"),
    ("enrol", "8", None, "mover"),
    ("verify", "7", "match", "leaver"),
    ("delete", "7", None, "leaver"),
    ("verify", "7", "not_found", None),
    ("update", "8", "renamed", "mover"),
    ("update", "7", "renamed", "mover"),
    ("enrol", "8", None, "visitor"),
    ("update", "8", "renamed", "visitor"),
    ("update", "9", "renamed", "visitor"),
    ("verify", "7", "no_match", "mover"),
    ("expire", "9", None, "visitor"),
    ("enrol", "copy", None, "joiner"),
    ("enrol", "8", None, "joiner"),
    ("delete", "copy", None, "joiner"),
    ("update", "8", "merged", "joiner"),
    ("verify", "8", "match", "joiner"),
]
STILL_THERE = {"7": 2, "8": 14}  # The place of the entry that enrolled each.


def insert(url, table, **row):
    names = ", ".join(f'"{name}"' for name in row)
    execute(url, f"INSERT INTO {table} ({names}) VALUES (:{', :'.join(row)})", **row)


def add_subject(url, number, subject_id, created_at, **more):
    times = {"created_at": created_at, "active_at": created_at, "failed_at": 0, "failures": 0}
    insert(url, "subjects", number=number, id=subject_id, changed=number, **times, **more)


def database_at(url, revision):
    with closing(Database.of(Settings(database_url=url))) as database:
        database.upgrade(revision)
    execute(url, "UPDATE state SET counter = 100")


@pytest.fixture
def earlier(url, tmp_path):
    """The story in a database of the second release, and an export of it."""
    database_at(url, "0002")
    start = clock() - 1000
    for place, (action, subject_id, decision, _) in enumerate(STORY):
        named = {"action": action, "subject_id": subject_id, "decision": decision}
        insert(url, "audit", time=start + place, key="k", request_id="reused", **named)
    for subject_id, place in STILL_THERE.items():
        add_subject(url, place, subject_id, start + place - 0.01)
    with closing(Database.of(Settings(database_url=url))) as database:
        export_to(database, tmp_path / "export")
    return url


def entries(site):
    return site.trail.page(AuditFilter(key="k"), 100, None).entries[::-1]


def test_each_entry_goes_to_its_person_in_the_database_and_in_its_export(earlier, tmp_path):
    with site_at(earlier, tmp_path) as site:
        uids = [entry.uid for entry in entries(site)]
        uid_of = {person: uid for (*_, person), uid in zip(STORY, uids, strict=True)}
        assert [uid_of[person] for *_, person in STORY] == uids
        assert (len({*uids}), uid_of[None]) == (len(uid_of), None)
        assert [site.admin.subject(each).uid for each in "78"] == [
            uid_of["mover"],
            uid_of["joiner"],
        ]
        assert [entry.subject_id for entry in site.admin.record("7").trail] == list("7788")
        import_from(tmp_path / "export", site.whole.database, site.store.cipher, Wanted(None, "b"))
        assert [entry.uid for entry in entries(site.collection("b"))] == uids


def test_erasures_after_the_upgrade_hold_in_the_earlier_export(earlier, tmp_path):
    with site_at(earlier, tmp_path) as site:
        site.eraser.delete("local", "9", True)  # Deleted before the upgrade, and once called 8.
        site.admin.update("local", "7", {"id": "70"})
        site.eraser.delete("local", "70", True)
        with site.database.reading() as connection:
            ledger = [*numbered_entries(connection).values()]
    with site_at(f"sqlite:///{tmp_path}/new", tmp_path) as site:
        import_from(
            tmp_path / "export", site.whole.database, site.store.cipher, Wanted(entries=ledger)
        )
        pairs = zip(STORY, entries(site), strict=True)
        assert {person for (*_, person), entry in pairs if entry.subject_id} == {"leaver", "joiner"}
        assert site.listed() == ["8"]


def test_waiting_links_become_invitations_unless_they_could_admit_the_wrong_person(url, tmp_path):
    database_at(url, "0003")
    now, ids = clock(), itertools.count()
    add_subject(url, 1, "stays", now, name="Stays")
    add_subject(url, 2, "leaver", now, valid_until=now - 1)
    insert(url, "former_ids", subject=1, id="old", since=now - 9, until=now - 1, created_at=now)
    details = {"name": " Ada ", "valid_until": "2099-01-31", "groups": ["staff", "staff"]}
    row = {"digest": "", "key": "local", "purpose": "enrol", "kind": "turn", "state": "waiting"}
    row |= {"expires_at": now + 99, "due_at": now + 99, "terms": json.dumps({"details": details})}
    for target in [{"subject": 1}, {"subject": 2}, *({"new_id": n} for n in ("ada", "ada", "old"))]:
        insert(url, "challenges", id=str(next(ids)), **row, **target)
    with site_at(url, tmp_path, time_zone="Asia/Tokyo") as site:
        invited = [each.subject_id for each in site.invitations.page(None, 9, None).invitations]
        assert (sorted(invited), site.listed()) == (
            ["ada", "ada", "stays"],
            ["stays", "leaver", "ada"],
        )
        ada, stays = site.admin.subject("ada"), site.admin.subject("stays")
        assert (ada.name, ada.groups, f"{ada.valid_until:%F %H}") == (
            "Ada",
            ["staff"],
            "2099-01-31 14",
        )
        assert (stays.name, stays.groups, stays.former_ids) == ("Stays", [], ["old"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("lost", ["audit", "ledger"])
def test_a_withdrawal_is_found_in_the_trail_or_the_ledger(third_release, kind, lost, tmp_path):
    with third_release.database("plain", kind, tmp_path) as url:
        execute(url, f"DELETE FROM {lost}")
        with site_at(url, tmp_path) as site:
            assert site.listed(state="consent_withdrawn") == ["withdrawn"]


def test_the_third_releases_records_hold_only_their_own_entries(third_release, tmp_path):
    with third_release.database("plain", "sqlite", tmp_path) as url, site_at(url, tmp_path) as site:
        reused, renamed = (site.admin.record(each).trail for each in ("reused", "b"))
        assert [entry.action for entry in reused if entry.action != "verify"] == ["enrol"]
        assert (renamed[-1].action, renamed[-1].subject_id) == ("enrol", "temporary")
        assert site.listed(badge="b") == ["b"]
