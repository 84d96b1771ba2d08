"""An erasure takes one person out of the trail, whatever ids they had, and tells the truth."""

import pytest

from databases import execute
from gaussianface.access import audit
from gaussianface.access.audit import AuditFilter
from gaussianface.backups.exporting import export_to
from gaussianface.backups.importing import Wanted, import_from
from gaussianface.errors import NotFoundError
from gaussianface.people.erasure import Eraser
from gaussianface.people.maintenance import run_maintenance
from stores import site_at


@pytest.fixture
def site(url, tmp_path):
    with site_at(url, tmp_path) as site:
        yield site


def ids_in_trail(site):
    return {each.subject_id for each in site.trail.page(AuditFilter(), 9999, None).entries} - {None}


def test_an_erasure_writes_two_entries_for_each_id_however_often_it_changed(site, url):
    site.admin.put("k", "a", {"badges": ()})
    for old, new in [("a", "spare"), ("spare", "a")] * 8:
        site.admin.update("k", old, {"id": new})
    ((before,),) = execute(url, count := "SELECT count(*) FROM ledger")
    site.eraser.delete("k", "a", True)
    assert (ids_in_trail(site), before, execute(url, count)) == (set(), 16, [(before + 4,)])
    for each in ("a", "spare"):
        assert [entry.kind for entry in site.eraser.receipts(each)] == ["deleted", "trail_erased"]


def test_an_interrupted_erasure_is_finished_by_maintenance(site, monkeypatch):
    site.admin.put("k", "a", {})
    with site.database.writing() as connection:
        for _ in range(7):
            audit.record_refusal(connection, "k", "verify", "a", "no_face")
    monkeypatch.setattr("gaussianface.people.erasure.ROWS_A_BATCH", 2)
    with monkeypatch.context() as killed:
        killed.setattr(Eraser, "finish", lambda _: None)
        site.eraser.delete("k", "a", True)
    next_holder, _ = site.admin.put("k", "a", {})
    run_maintenance(site.whole)
    named = site.trail.page(AuditFilter("a"), 99, None).entries
    assert [entry.uid for entry in named] == [next_holder.uid]


def test_an_old_id_of_somebody_who_is_still_there_gets_no_receipt(site):
    site.admin.put("k", "old", {})
    site.admin.update("k", "old", {"id": "new"})
    site.verification.record_refusal("k", "verify", "old", "not_found")
    with pytest.raises(NotFoundError, match="under the new one"):
        site.eraser.delete("k", "old", True)
    assert site.eraser.receipts("old") == []
    site.eraser.delete("k", "new", True)
    assert ids_in_trail(site) == set()


def test_whoever_was_merged_since_the_backup_is_erased_with_the_other(site, tmp_path):
    acme = site.add_collection("acme")
    for each in ("a", "copy", "other"):
        acme.admin.put("k", each, {})
    export_to(site.whole.database, tmp_path / "backup", "acme")
    acme.renamer.rename("k", acme.renamer.prepare("copy", "a"))
    acme.eraser.delete("k", "a", True)
    site.collections.delete("local", "acme")
    import_from(tmp_path / "backup", site.whole.database, site.store.cipher)
    assert (site.collection("acme").listed(), ids_in_trail(site.collection("acme"))) == (
        ["other"],
        {"other"},
    )


def test_a_second_import_under_another_id_keeps_what_was_done_under_that_id(site, tmp_path):
    for each in ("erased", "suspended"):
        site.admin.put("k", each, {})
    key, _ = site.keys.create("k", "Lobby", "door", {"require_liveness": False})
    export_to(site.whole.database, tmp_path / "backup")
    with site_at(f"sqlite:///{tmp_path}/host", tmp_path) as host:
        arguments = (
            tmp_path / "backup",
            host.whole.database,
            host.store.cipher,
            Wanted(None, "beta"),
        )
        import_from(*arguments)
        (beta := host.collection("beta")).eraser.delete("k", "erased", True)
        beta.admin.update("k", "suspended", {"suspended": True})
        beta.keys.revoke("k", key.key_id)
        receipts = beta.eraser.receipts("erased")
        host.collections.delete("local", "beta")
        import_from(*arguments)
        beta = host.collection("beta")
        assert beta.listed() == beta.listed(state="suspended") == [*ids_in_trail(beta)]
        assert (beta.keys.bound(), beta.eraser.receipts("erased")[:2]) == ([], receipts)
