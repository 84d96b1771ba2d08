"""Webhooks in the console."""

import re

from playwright.sync_api import expect
from standardwebhooks import Webhook

from browsing import follow, press
from calls import verify
from photos import ONE
from receivers import receiving
from servers import eventually


def test_a_webhook_is_added_tested_and_removed(page, visit, server):
    visit("#settings")
    card = page.get_by_role("region", name="Webhooks")
    with receiving() as receiver:
        page.get_by_label("Receiver's address").fill(receiver.url)
        press(page, "Add webhook")
        secret = page.get_by_label("Secret").input_value()
        press(page, "Done")
        expect(card).to_contain_text("Nothing sent yet")
        for status, state in [
            (500, "Failing.*The test was not delivered. The receiver answered 500"),
            (204, "Nothing sent yet.*The test was delivered"),
        ]:
            receiver.status = status
            press(page, f"Test {receiver.url}")
            expect(card).to_contain_text(re.compile(state))
        sent = receiver.requests[-1]
        assert Webhook(secret).verify(sent.body, sent.headers)
        receiver.status, receiver.headers = 429, {"Retry-After": "3600"}
        verify(server, "nobody", ONE)
        eventually(lambda: server.get("/v1/webhooks").json()["webhooks"][0]["error"])
        follow(page, "Keys")
        follow(page, "Settings")
        expect(card).to_contain_text(re.compile("1 entry waiting.*Nothing is sent until.*Paused"))
    press(page, f"Remove {receiver.url}")
    press(page, "Remove webhook")
    expect(card).to_contain_text("no webhooks yet")
