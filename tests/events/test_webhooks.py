"""Webhooks from a real service to receivers on loopback."""

import asyncio
import base64
import hmac
import json
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
import standardwebhooks

from calls import enrol, make_key, path_of, verify
from databases import KINDS, execute, new_database
from gaussianface.access import audit
from gaussianface.client import AsyncClient, Client
from gaussianface.events import posting
from gaussianface.storage.database import Database
from gaussianface.storage.scope import DEFAULT_SCOPE
from photos import ONE, TWO
from receivers import receiving
from servers import bearer, eventually, free_port, problem, serving


@pytest.fixture(scope="module", params=KINDS)
def running(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("webhooks")
    with (
        new_database(request.param, folder) as url,
        serving(folder, database_url=url, api_keys="chief,front:door") as server,
    ):
        server.database = url
        server.headers.update(bearer("chief"))
        yield server


@pytest.fixture
def server(running):
    yield running
    for each in listed(running):
        running.delete(f"/v1/webhooks/{each['webhook_id']}")


@pytest.fixture
def receiver():
    with receiving() as receiver:
        yield receiver


def hook(server, url, **fields):
    return server.post("/v1/webhooks", json={"url": url, **fields}).raise_for_status().json()


def listed(server):
    return server.get("/v1/webhooks").json()["webhooks"]


def state(server):
    (only,) = listed(server)
    return only["state"], only["waiting"]


def send_test(server, webhook):
    return server.post(f"/v1/webhooks/{webhook['webhook_id']}/test").json()


def test_chosen_entries_arrive_signed_and_in_order(server, receiver):
    secret = hook(server, receiver.url, actions=["verify"])["secret"]
    enrol(server, name := 'Zoë "1"', ONE)
    for subject in (name, "nobody"):
        verify(server, subject, TWO)
    eventually(lambda: state(server) == ("active", 0))
    entries = server.get("/v1/audit", params={"limit": 2}).json()["entries"][::-1]
    assert [each["decision"] for each in entries] == ["match", "not_found"]
    for request, entry in zip(receiver.requests, entries, strict=True):
        del entry["subject_name"]
        assert standardwebhooks.Webhook(secret).verify(request.body, request.headers) == {
            "type": "audit.verify",
            "timestamp": entry["time"],
            "data": entry | {"collection": "default"},
        }
        signed = "{webhook-id}.{webhook-timestamp}.".format(**request.headers).encode()
        key = base64.b64decode(secret.removeprefix("whsec_"))
        digest = hmac.digest(key, signed + request.body, "sha256")
        assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    assert secret not in server.get("/v1/webhooks").text + server.log.read_text()


def test_a_failure_is_retried_under_the_same_id_and_a_redirect_is_not_followed(server, receiver):
    receiver.status, receiver.headers = 307, {"Location": "/elsewhere"}
    hook(server, receiver.url)
    verify(server, "nobody", TWO)
    eventually(lambda: state(server) == ("failing", 1))
    assert "Redirects are not followed" in listed(server)[0]["error"]
    receiver.status = 200
    eventually(lambda: state(server) == ("active", 0))
    assert len({(each.path, each.headers["webhook-id"]) for each in receiver.requests}) == 1
    assert len(receiver.messages) == 1


def test_a_silent_receiver_holds_up_no_try_and_erasure_reaches_what_waits(server, receiver):
    receiver.answering.clear()
    hook(server, receiver.url)
    verify(server, "first", TWO)
    eventually(lambda: receiver.requests)
    with receiving() as quick:
        hook(server, quick.url, actions=["verify"])
        enrol(server, "forget-me", ONE)
        assert verify(server, "forget-me", TWO).json()["match"]
        eventually(lambda: quick.messages)
    server.delete(path_of("forget-me"), params={"erase_trail": True}).raise_for_status()
    receiver.answering.set()
    eventually(lambda: listed(server)[0]["waiting"] == 0)
    assert {"audit.enrol", "audit.delete"} <= {each["type"] for each in receiver.messages}
    assert "forget-me" not in json.dumps(receiver.messages)


def test_gone_disables_a_webhook_until_a_test_passes(server, receiver):
    receiver.status, webhook = 410, hook(server, receiver.url)
    verify(server, "kept", TWO)
    eventually(lambda: state(server) == ("disabled", 1))
    verify(server, "not queued", TWO)
    assert send_test(server, webhook) == {"delivered": False, "error": "The receiver answered 410."}
    receiver.status = 204
    assert send_test(server, webhook)["delivered"]
    eventually(lambda: state(server) == ("active", 0))
    assert [each["data"].get("subject_id") for each in receiver.messages] == [None, "kept"]


def test_the_state_shows_a_failed_test_and_a_pause_which_a_passed_test_ends(server, receiver):
    receiver.status, webhook = 500, hook(server, receiver.url, actions=["verify"])
    assert not send_test(server, webhook)["delivered"]
    assert state(server) == ("failing", 0)
    assert listed(server)[0]["error"] == "The receiver answered 500."
    receiver.status, receiver.headers = 429, {"Retry-After": "3600"}
    verify(server, "held up", TWO)
    eventually(lambda: "429" in listed(server)[0]["error"])
    assert listed(server)[0]["paused_until"]
    receiver.status = 204
    assert send_test(server, webhook)["delivered"]
    eventually(lambda: state(server) == ("active", 0))
    assert listed(server)[0]["paused_until"] is None


def test_a_collections_webhook_gets_its_entries_alone_and_goes_with_it(server, receiver):
    server.post("/v1/collections", json={"collection_id": "acme"}).raise_for_status()
    assert hook(server, receiver.url, collection="acme")["collection"] == "acme"
    verify(server, "theirs", TWO)
    verify(server, "ours", TWO, collection="acme")
    eventually(lambda: state(server) == ("active", 0))
    assert [each["data"]["subject_id"] for each in receiver.messages] == ["ours"]
    server.delete("/v1/collections/acme").raise_for_status()
    assert listed(server) == []


def test_only_an_unbound_admin_reaches_webhooks(server, receiver):
    path = f"/v1/webhooks/{hook(server, receiver.url, actions=['expire'])['webhook_id']}"
    bound = [{"collection": "default"}, {"groups": ["staff"]}]
    for key in ["front", *(make_key(server, role="admin", **b).json()["key"] for b in bound)]:
        for reply in [
            server.post("/v1/webhooks", json={"url": receiver.url}, headers=bearer(key)),
            server.get("/v1/webhooks", headers=bearer(key)),
            server.post(f"{path}/test", headers=bearer(key)),
            server.delete(path, headers=bearer(key)),
        ]:
            assert problem(reply)[:2] == (403, "forbidden")
    assert (len(listed(server)), receiver.requests) == (1, [])


def test_bad_requests_name_their_field(server, receiver):
    here = "127.0.0.1"
    for url in [
        "",
        here,
        f"ftp://{here}",
        "http://",
        f"http://{here}:99999",
        f"{receiver.url}\r\n",
    ]:
        assert problem(server.post("/v1/webhooks", json={"url": url}))[::2] == (422, "url")
    for name, value, status in [
        ("actions", [], 422),
        ("actions", ["x"], 422),
        ("collection", "x", 404),
    ]:
        reply = server.post("/v1/webhooks", json={"url": receiver.url, name: value})
        assert problem(reply)[::2] == (status, name)
    assert problem(server.delete("/v1/webhooks/none"))[:2] == (404, "not_found")


def test_both_clients_and_a_password_in_the_address(server, receiver):
    async def use_async(webhook_id):
        async with AsyncClient(server.url, "chief", timeout=120) as client:
            down = await client.create_webhook(
                f"http://127.0.0.1:{free_port()}", actions=["expire"]
            )
            assert "cannot be reached" in (await client.test_webhook(down.webhook_id)).error
            await client.delete_webhook(down.webhook_id)
            assert [each.webhook_id for each in (await client.webhooks()).webhooks] == [webhook_id]

    with Client(server.url, "chief", timeout=120) as client:
        made = client.create_webhook(
            receiver.url.replace("//", "//me:hunter2@"), actions=["expire"]
        )
        assert client.test_webhook(made.webhook_id).delivered
        assert receiver.requests[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
        assert "hunter2" not in client.webhooks().model_dump_json()
        asyncio.run(use_async(made.webhook_id))
        client.delete_webhook(made.webhook_id)


def test_an_entry_that_is_rolled_back_is_not_queued(server, receiver):
    hook(server, receiver.url)
    url = sa.make_url(server.database.replace("postgresql:", "postgresql+psycopg:"))
    with closing(Database(url)) as database, database.within(DEFAULT_SCOPE).writing() as connection:
        audit.record(connection, "local", "verify", audit.About("1042"), "match")
        assert connection.scalar(sa.text("SELECT count(*) FROM deliveries")) == 1
        connection.rollback()
    assert (state(server), receiver.requests) == (("active", 0), [])


def test_a_receiver_that_never_answers_times_out(receiver, monkeypatch):
    monkeypatch.setattr(posting, "REPLY_SECONDS", 0.2)
    receiver.answering.clear()
    message = posting.Message("msg_1", "webhook.test", posting.datetime.now(posting.UTC), {})
    outcome = asyncio.run(posting.post(posting.Receiver(receiver.url, "whsec_c2VjcmV0"), message))
    assert "did not answer" in outcome.error


def test_no_entry_is_lost_to_a_kill_and_replicas_send_each_once(running, receiver, tmp_path):
    kind = running.database.partition(":")[0]
    with new_database(kind, tmp_path) as url:
        with serving(tmp_path / "killed", database_url=url) as killed:
            receiver.answering.clear()
            hook(killed, receiver.url, actions=["verify"])
            for number in range(20):
                verify(killed, str(number), TWO)
            eventually(lambda: receiver.requests)
            killed.process.kill()
        ((claim,),) = execute(url, "SELECT busy_until FROM webhooks")
        assert claim < time.time() + 21
        interrupted, receiver.requests = receiver.requests[0], []
        receiver.answering.set()
        with (
            serving(tmp_path / "a", database_url=url) as replica,
            serving(tmp_path / "b", database_url=url),
        ):
            # The dead replica's claim would lapse by itself. This saves the wait.
            execute(url, "UPDATE webhooks SET busy_until = 0 WHERE busy_until = :t", t=claim)
            eventually(lambda: state(replica) == ("active", 0))
    assert sorted(int(each["data"]["subject_id"]) for each in receiver.messages) == [*range(20)]
    assert interrupted.headers["webhook-id"] in {r.headers["webhook-id"] for r in receiver.requests}
