"""The audit trail's view."""

import csv
import re
from datetime import date, timedelta

from playwright.sync_api import expect

from browsing import button, follow, press
from calls import enrol, make_key, path_of, update, verify
from clocks import clock
from photos import ONE, STRANGER, TWO, blank
from servers import bearer
from tenants import using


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

    page.get_by_label("Door or key").select_option(label="Loading bay")
    with page.expect_download() as download:
        press(page, "Download CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        saved = [(row["subject_id"], row["key_name"]) for row in csv.DictReader(file)]
    assert saved == [("'=audited", "Loading bay")] * 60

    page.get_by_label("Door or key").select_option(label="Any")
    page.get_by_label("Result").select_option(label="Match")
    expect(rows).to_have_text([re.compile("=audited.*with a badge.*Match.*Configured admin key")])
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


def test_who_was_refused_today_is_one_list_with_names(page, visit, server):
    enrol(server, "refused", ONE, name="Ann Lee")
    key = make_key(server, "Side door").json()
    for photo in (TWO, STRANGER, blank()):
        files = {"image": photo if isinstance(photo, bytes) else photo.read_bytes()}
        server.post(f"{path_of('refused')}/verify", files=files, headers=bearer(key["key"]))
    update(server, "refused", valid_until="2099-01-31", groups=["staff"])
    server.delete(f"/v1/keys/{key['key_id']}")
    visit("#trail")
    rows = page.locator("tbody tr")
    expect(rows.nth(0)).to_contain_text("Revoke keySide door")
    expect(rows.nth(1)).to_contain_text(re.compile("Ann Lee.*Change Groups, end date"))
    follow(page, "Refused today")
    expect(page.get_by_label("Result")).to_have_value("refused")
    page.get_by_label("Door or key").select_option(label="Side door (revoked)")
    expect(rows).to_have_text([re.compile(f"Ann Lee.*{why}") for why in ("No face", "No match")])


def test_a_filter_that_cannot_work_is_explained_and_never_ignored(page, visit, server):
    for _ in range(2):  # A door's key was replaced.
        make_key(server, "Roof").raise_for_status()
    visit("#trail?key=nowhere")
    error, rows = page.locator(".records").get_by_role("alert"), page.locator("tbody tr")
    expect(error).to_contain_text("No key is called “nowhere”")
    page.evaluate("location.hash = 'trail?key=roof'")
    expect(page.get_by_label("Door or key")).to_have_value("Roof")
    expect(page.get_by_role("option", name="Roof")).to_have_count(1)
    page.get_by_label("Door or key").select_option(label="Any")
    expect(rows.first).to_be_visible()
    page.get_by_label("From").press_sequentially("01")
    expect(error).to_contain_text("not a whole date")
    expect(rows).to_have_count(0)
    page.get_by_label("From").fill("2030-02-01")
    page.get_by_label("To", exact=True).fill("2030-01-01")
    expect(error).to_contain_text("is after")


def test_refused_today_keeps_the_door_reloads_and_follows_the_day(page, visit, server):
    key = make_key(server, "Gate").json()
    rows = page.locator("tbody tr")
    page.clock.install(time=clock())
    visit("#trail")
    page.get_by_label("Door or key").select_option(label="Gate")
    for tries in (1, 2):
        verify(server, "elsewhere", TWO)
        with using(server, key["key"]):
            verify(server, "unknown", TWO)
        follow(page, "Refused today")
        expect(page.get_by_label("Result")).to_have_value("refused")
        expect(rows).to_have_text([re.compile("unknown.*Gate")] * tries)
    today = date.fromisoformat(page.get_by_label("From").input_value())
    page.clock.fast_forward("24:00:00")
    follow(page, "Refused today")
    expect(page.get_by_label("From")).to_have_value(str(today + timedelta(days=1)))
    expect(page.get_by_label("Door or key")).to_have_value("Gate")
