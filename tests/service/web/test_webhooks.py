"""Webhooks in the console."""

import re

from playwright.sync_api import expect
from standardwebhooks import Webhook

from browsing import press
from receivers import receiving


def test_a_webhook_is_added_tested_and_removed(page, visit):
    visit("#settings")
    card = page.get_by_role("region", name="Webhooks")
    with receiving() as receiver:
        page.get_by_label("Receiver's address").fill(receiver.url)
        press(page, "Add webhook")
        secret = page.get_by_label("Secret").input_value()
        press(page, "Done")
        expect(card).to_contain_text("Nothing sent yet")
        # The state follows the trail's entries, and a test has an outcome of its own.
        for status, state in [
            (500, "The test was not delivered. The receiver answered 500"),
            (204, "The test was delivered"),
        ]:
            receiver.status = status
            press(page, f"Test {receiver.url}")
            expect(card).to_contain_text(re.compile(state))
        sent = receiver.requests[-1]
        assert Webhook(secret).verify(sent.body, sent.headers)
    press(page, f"Remove {receiver.url}")
    press(page, "Remove webhook")
    expect(card).to_contain_text("no webhooks yet")
