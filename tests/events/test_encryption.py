"""With an encryption key, the database holds no webhook's address or secret as plain text."""

import pytest
import standardwebhooks

from databases import execute, stored_bytes
from gaussianface.access import audit
from gaussianface.events.outbox import Outbox
from gaussianface.events.webhooks import Webhooks
from gaussianface.storage import scrubbing
from gaussianface.storage.encryption import TemplateCipher
from receivers import receiving
from servers import eventually, serving
from stores import site_at

OLD, NEW = "old" * 11, "new" * 11
ADDRESS = "http://me:hunter2@127.0.0.1:9/path-token?key=query-token"


@pytest.fixture
def opened(url, tmp_path, monkeypatch):
    """Gives the webhooks and their outbox, as a replica with these keys has them."""
    monkeypatch.setattr(scrubbing, "PAUSE_FACTOR", 0)
    with site_at(url, tmp_path) as site:

        def opened(keys):
            cipher, database = TemplateCipher(keys), site.whole.database
            return Webhooks(database, cipher), Outbox(database, cipher)

        opened.site = site
        yield opened


def is_scrubbed(url):
    return not execute(url, "SELECT unscrubbed FROM state")[0][0]


def scrub(url, site):
    scrubber = scrubbing.Scrubber(site.whole.database)
    eventually(lambda: scrubber.run() or is_scrubbed(url))


def left_of(url, *texts):
    stored = stored_bytes(url)
    if url.startswith("postgresql"):
        stored += execute(url, "SELECT pg_read_binary_file(pg_relation_filepath('webhooks'))")[0][0]
    return [text for text in texts if text.encode() in stored]


def test_a_new_webhook_is_encrypted_and_listed_without_its_password(url, opened):
    webhooks, _ = opened(NEW)
    made = webhooks.create("local", ADDRESS, None, None)
    assert left_of(url, "hunter2", "path-token", "query-token", made.secret) == []
    assert webhooks.receiver(made.webhook_id) == (ADDRESS, made.secret)
    assert [each.url for each in webhooks.listed()] == [ADDRESS.replace(":hunter2", "")]


def test_setting_and_rotating_the_key_reach_a_webhook_and_its_earlier_copies(url, opened):
    made = opened("")[0].create("local", ADDRESS, None, None)
    for keys in (OLD, f"{NEW},{OLD}"):
        (before,) = execute(url, "SELECT url, secret FROM webhooks")
        assert left_of(url, *before) == [*before]
        opened(keys)[0].reencrypt()
        scrub(url, opened.site)
        assert left_of(url, *before) == []
    assert opened(NEW)[0].receiver(made.webhook_id) == (ADDRESS, made.secret)
    opened(NEW)[0].reencrypt()
    assert is_scrubbed(url)


def test_a_deleted_webhook_is_scrubbed(url, opened):
    webhooks, _ = opened("")
    made = webhooks.create("local", ADDRESS, None, None)
    webhooks.delete("local", made.webhook_id)
    scrub(url, opened.site)
    assert left_of(url, "hunter2", made.secret) == []


@pytest.mark.parametrize("keys", ["", NEW])
def test_without_its_key_nothing_is_sent_and_the_entries_wait(opened, keys, caplog):
    made = opened(OLD)[0].create("local", ADDRESS, None, None)
    with opened.site.database.writing() as connection:
        audit.record(connection, "local", "verify", audit.About("1042"), "match")
    webhooks, outbox = opened(keys)
    webhooks.reencrypt()
    webhooks.report_unreadable()
    (listed,) = webhooks.listed()
    assert (listed.state, listed.url, listed.waiting) == ("unreadable", "", 1)
    assert "GAUSSIANFACE_ENCRYPTION_KEY" in listed.error
    assert made.webhook_id in caplog.text
    assert (outbox.ready(), outbox.claim(made.webhook_id)) == ([], None)
    assert opened(OLD)[1].claim(made.webhook_id).receiver == (ADDRESS, made.secret)


@pytest.mark.parametrize("damage", ["url = secret", "url = 'é'", "id = 'hook-other'"])
def test_a_damaged_or_moved_address_is_not_used(url, opened, damage):
    webhooks, _ = opened(NEW)
    webhooks.create("local", ADDRESS, None, None)
    execute(url, f"UPDATE webhooks SET {damage}")
    (listed,) = webhooks.listed()
    assert (listed.state, webhooks.receiver(listed.webhook_id)) == ("unreadable", None)


@pytest.mark.parametrize(("name", "kind"), [("plain", "sqlite"), ("encrypted", "postgresql")])
def test_a_released_webhook_gets_encrypted_and_still_delivers(third_release, name, kind, tmp_path):
    made = third_release.expected["databases"][name]["webhook"]
    with third_release.database(name, kind, tmp_path) as url, receiving() as receiver:
        address = receiver.url.replace("//", "//receiver:hunter2@") + "?key=query-token"
        execute(url, "UPDATE webhooks SET url = :to, busy_until = 0", to=address)
        execute(url, "UPDATE deliveries SET due = 0")
        settings = {"database_url": url, "audit_retention_days": 100_000, "api_keys": "chief"}
        key = third_release.expected["encryption_key"]
        with serving(tmp_path, encryption_key=key, **settings) as server:
            eventually(lambda: execute(url, "SELECT id FROM webhooks WHERE sealed_by != ''"))
            eventually(lambda: len(receiver.messages) == 2 and is_scrubbed(url))
            assert left_of(url, "hunter2", "query-token", made["secret"]) == []
            assert "query-token" not in server.log.read_text()
        for request in receiver.requests:
            assert standardwebhooks.Webhook(made["secret"]).verify(request.body, request.headers)
            assert request.headers["Authorization"] == "Basic cmVjZWl2ZXI6aHVudGVyMg=="

        with serving(tmp_path, encryption_key=NEW, **settings) as server:
            path, chief = f"/v1/webhooks/{made['webhook_id']}", {"Authorization": "Bearer chief"}
            tested = server.post(f"{path}/test", headers=chief).json()
            assert (tested["delivered"], len(receiver.requests)) == (False, 2)
            assert "GAUSSIANFACE_ENCRYPTION_KEY" in tested["error"]
            assert server.delete(path, headers=chief).status_code == 204
