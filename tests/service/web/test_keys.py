"""Entering a key, and managing named keys."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from browsing import ADMIN_KEY, PHONE, enter_key, expect_alert, expect_beside, follow, press
from calls import make_key
from clocks import clock
from servers import bearer


def test_a_key_is_made_shown_once_and_revoked(page, visit, server, proxy):
    page.set_viewport_size(PHONE)
    visit("#keys")
    page.get_by_label("Name", exact=True).fill("<i>Lobby")
    page.get_by_label("Laxest rate").select_option("0.0001")
    page.get_by_label("Require liveness").check()
    page.get_by_label("Only for the groups").fill("staff, server room")
    page.get_by_label("Last day").fill("2099-01-31")
    page.get_by_label("Need a badge").check()
    press(page, "Make key")
    secret = page.get_by_label("Secret").input_value()
    page.keyboard.press("Escape")  # Only Done puts the secret away.
    expect(page.get_by_role("dialog")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("dialog")).to_contain_text(
        re.compile("never shown again.*Nobody is in")
    )
    press(page, "Done")
    rights = server.get("/v1/whoami", headers=bearer(secret)).json()
    wanted = {"name": "<i>Lobby", "role": "door", "max_fmr": 1e-4, "require_liveness": True}
    wanted |= {"challenge_only": True, "badge_only": True, "groups": ["server room", "staff"]}
    assert rights["expires_at"].startswith("2099-01-31T14:59:59")
    assert wanted.items() <= rights.items()
    follow(page, "Trail")
    page.go_back()
    keys = page.get_by_label("Named keys")
    expect(keys).to_contain_text(re.compile("<i>Lobby.*1 in 10,000 or stricter.*needs liveness"))
    expect(page.get_by_label("Secret")).to_have_count(0)

    press(page, "Revoke <i>Lobby")
    press(page, "Revoke key")
    expect(keys).to_contain_text("no named keys")
    assert server.get("/v1/whoami", headers=bearer(secret)).status_code == 401

    proxy.fail("POST /v1/keys", "cut")
    page.get_by_label("Name", exact=True).fill("Lost")
    press(page, "Make key")
    expect(page.get_by_text("nobody has its secret")).to_be_visible()
    expect(keys).to_contain_text("Lost")


def test_a_key_that_cannot_work_is_not_offered_and_is_marked_in_the_list(page, client):
    made = make_key(client, "Too strict", max_fmr=1e-9, require_liveness=True).json()
    page.goto(f"{client.url}#keys")  # This service has no liveness model.
    faults = re.compile("needs a liveness model.*stricter than the model can hold")
    expect(page.get_by_label("Named keys")).to_contain_text(faults)
    expect(page.get_by_label("Require liveness")).to_have_count(0)
    client.delete(f"/v1/keys/{made['key_id']}")


def test_a_key_is_corrected_changed_and_found_revoked(page, server, proxy):
    door, admin = (make_key(server, role=role).json() for role in ("door", "admin"))
    page.goto(f"{proxy.url}#people?q=10")
    for wrong in ("wrong", "ключ"):
        enter_key(page, wrong)
        expect_alert(page, "refused")
    page.get_by_label("API key").fill(f" {door['key']} ")
    expect(page.get_by_text("refused")).to_have_count(0)
    press(page, "Use key")
    expect(page.get_by_role("heading", level=1)).to_have_text("This needs an admin's key")
    expect(page.locator("#caller")).to_contain_text("Door")

    enter_key(page, admin["key"])
    expect(page.get_by_label("Search by")).to_have_value("10")
    expect(page.get_by_text("Nobody matches")).to_be_visible()
    server.delete(f"/v1/keys/{admin['key_id']}")
    follow(page, "Trail")
    expect(page.get_by_text("no longer accepted")).to_be_visible()
    enter_key(page, ADMIN_KEY)
    expect(page.get_by_role("heading", level=1)).to_have_text("Trail")

    page.locator("#caller").click()
    press(page, "Forget this key")
    expect(page.get_by_role("heading", level=1)).to_contain_text("needs an API key")


def test_an_admins_key_reaches_a_later_collection_only_by_choice(page, visit, server):
    visit("#keys")
    keys = {}
    for name in ("Office", "Operator"):
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Role").select_option(label="Admin")
        page.get_by_label("Let it manage the whole service").set_checked(name == "Operator")
        press(page, "Make key")
        keys[name] = bearer(page.get_by_label("Secret").input_value())
        press(page, "Done")
    follow(page, "Settings")
    page.get_by_label("New collection's name").fill("acme")
    press(page, "Add collection")
    expect(page.get_by_role("dialog")).to_contain_text("read this one too: “Operator”.")
    press(page, "Add it")
    expect(page.locator("#notice")).to_contain_text("new collection acme")
    replies = [server.get("/v1/subjects?collection=acme", headers=key) for key in keys.values()]
    assert [reply.status_code for reply in replies] == [403, 200]


def test_a_wrong_limit_and_an_expired_key_are_named(page, visit, server):
    end = datetime.fromtimestamp(clock() + 300, UTC).isoformat()
    key = make_key(server, role="admin", groups=["a"], expires_at=end).json()["key"]
    visit("#keys", key)
    page.get_by_label("Name", exact=True).fill("Lobby")
    for label, wrong, words in [
        ("Only for the groups", "IT/Ops", "A group's name cannot hold a slash"),
        ("Only for the groups", "b", "Your own key covers only some groups"),
        ("Last day", "2020-01-31", "Choose a later day"),
        ("Last day", "2099-01-31", "Your own key ends before this"),
    ]:
        page.get_by_label(label).fill(wrong)
        press(page, "Make key")
        expect_beside(page, label, words)
        page.get_by_label(label).clear()
        expect(page.locator("[aria-invalid]")).to_have_count(0)
    clock.advance(301)
    follow(page, "Trail")
    expect_alert(page, "This key has expired")
    enter_key(page, key)
    expect_alert(page, "This key has expired")


def test_a_directorys_key_works_at_the_address_that_is_shown(page, visit):
    visit("#keys")
    page.get_by_label("Name", exact=True).fill("Entra")
    page.get_by_label("Only for the groups").fill("staff")  # It goes out of sight, and is not sent.
    page.get_by_label("Role").select_option(label="Directory")
    address = page.get_by_label("Address to paste").input_value()
    press(page, "Make key")
    secret = page.get_by_label("Secret").input_value()
    expect(page.get_by_role("dialog")).to_contain_text(address)
    assert page.request.get(f"{address}/Users", headers=bearer(secret)).json()["totalResults"] == 0
