"""The audit trail's view."""

import csv
import re

from playwright.sync_api import expect

from browsing import button, press
from calls import enrol, make_key, path_of, verify
from photos import ONE, STRANGER, TWO
from servers import bearer


def test_the_trail_is_filtered_paged_and_downloaded(page, visit, server, proxy):
    enrol(server, "=audited", ONE)
    verify(server, "=audited", TWO)
    headers = bearer(make_key(server, "Loading bay").json()["key"])
    files = {"image": STRANGER.read_bytes()}
    for _ in range(60):  # Five misses, and then refusals.
        server.post(f"{path_of('=audited')}/verify", files=files, headers=headers)
    visit("#trail?subject_id=%3Daudited")
    rows = page.locator("tbody tr")
    button(page, "Show more").dblclick()
    expect(page.get_by_text("62 entries")).to_be_visible()
    assert proxy.count("GET /v1/audit.*cursor") == 1

    page.get_by_label("Key's name").fill("Loading bay")
    with page.expect_download() as download:
        press(page, "Download CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        saved = [(row["subject_id"], row["key_name"]) for row in csv.DictReader(file)]
    assert saved == [("'=audited", "Loading bay")] * 60

    page.get_by_label("Key's name").clear()
    page.get_by_label("Result").select_option(label="Match")
    expect(rows).to_have_text([re.compile("=audited.*Verify.*Match.*score")])
    day = rows.locator("time").inner_text()[:10]
    page.get_by_label("From").fill(day)
    page.get_by_label("To", exact=True).fill(day)
    expect(page.get_by_text("1 entry, with times in Asia/Tokyo")).to_be_visible()
    assert f"since={day}&until={day}&decision=match" in page.url
    page.get_by_label("Action").select_option(label="Enrol")
    expect(page.get_by_text("No entries")).to_be_visible()

    proxy.fail("GET /v1/audit", "cut")
    press(page, "Download CSV")
    expect(page.get_by_text("Nothing was saved.")).to_be_visible()
