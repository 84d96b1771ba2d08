"""`Retry-After` is honoured as a number of seconds, and as a date in each of HTTP's forms."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

from clocks import clock
from gaussianface.access import audit
from gaussianface.client import ServiceError
from gaussianface.client.transport import Call
from gaussianface.events.outbox import Outbox
from gaussianface.events.posting import post
from gaussianface.events.webhooks import Webhooks
from gaussianface.retry_after import MOST_SECONDS, seconds_to_wait
from receivers import receiving
from stores import site_at

NOW = datetime(2030, 1, 31, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("120", 120),
        pytest.param("9" * 5000, MOST_SECONDS, id="huge"),
        ("Thu, 31 Jan 2030 08:02:00 GMT", 120),
        ("Thursday, 31-Jan-30 08:02:00 GMT", 120),
        ("Thu Jan 31 08:02:00 2030", 120),
        ("Thu, 31 Jan 2030 07:00:00 GMT", 0),
        ("Thu, 31 Jan 99999999999999999999 08:02:00 GMT", None),
        ("Thu, 32 Jan 2030 08:02:00 GMT", None),
        ("-5", None),
        ("soon", None),
        ("", None),
    ],
)
def test_the_header_is_read(text, seconds):
    assert seconds_to_wait({"retry-after": text}, NOW) == seconds


def test_the_client_counts_a_date_from_the_replys_own_clock():
    dates = {
        "Date": "Mon, 01 Jan 2001 00:00:00 GMT",
        "Retry-After": "Mon, 01 Jan 2001 00:00:03 GMT",
    }
    with pytest.raises(ServiceError) as caught:
        Call(bytes, "GET", "/v1/model").read(httpx.Response(503, headers=dates))
    assert caught.value.retry_after == 3


@pytest.mark.parametrize(("asked", "waited"), [(600, 600), (86_400, 3600)])
def test_a_receiver_is_left_alone_until_its_date_for_an_hour_at_most(tmp_path, asked, waited):
    with site_at(f"sqlite:///{tmp_path}/db", tmp_path) as site, receiving() as receiver:
        parts = site.whole.database, site.whole.cipher
        made, outbox = Webhooks(*parts).create("local", receiver.url, None, None), Outbox(*parts)
        with site.database.writing() as connection:
            audit.record(connection, "local", "verify", audit.About("1042"), "match")
        until = format_datetime(datetime.now(UTC) + timedelta(seconds=asked), usegmt=True)
        receiver.status, receiver.headers = 429, {"Retry-After": until}
        claim = outbox.claim(made.webhook_id)
        outbox.settle(claim, asyncio.run(post(claim.receiver, claim.message)))
        clock.advance(waited - 200)
        assert outbox.ready() == []
        clock.advance(201)
        assert outbox.ready() == [made.webhook_id]
