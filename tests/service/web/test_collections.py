"""Collections, groups and consent in the console."""

import json
import re

from playwright.sync_api import expect

from browsing import follow, pick, press
from calls import enrol, listed, make_key, path_of
from photos import ONE, STRANGER
from servers import bearer
from tenants import add_collection


def test_a_second_collection_keeps_its_people_keys_and_consent_apart(page, visit, server):
    enrol(server, "1042", STRANGER, name="At home")
    visit("#settings")
    choice = page.get_by_role("banner").get_by_role("combobox")
    page.get_by_label("New collection's name").fill("acme")
    expect(choice).to_be_hidden()
    press(page, "Add collection")
    expect(choice).to_have_value("acme")
    page.get_by_label("Enrol only people whose consent").check()
    page.get_by_label("What people agree to").fill("<b>Notice 3")
    expect(page.get_by_text("Empty means 365 days.")).to_be_visible()
    page.get_by_label("Days to keep a person").fill("30")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("matched for 30 days will be deleted")
    press(page, "Save and delete")
    expect(page.get_by_text("Saved.")).to_be_visible()

    follow(page, "Enrol")
    pick(page, "#photo-enrol", ONE)
    page.get_by_label("Subject id").fill("1042")
    page.get_by_label("Groups").fill("staff")
    press(page, "Enrol")
    expect(page.locator("#enrol-result")).to_contain_text("consent must be recorded")
    page.get_by_label("How they consented").select_option(label="Signed form")
    press(page, "Enrol")
    follow(page, "Open this person")
    expect(page.get_by_label("Privacy")).to_contain_text(re.compile("signed form.*<b>Notice 3"))
    expect(page.get_by_label("Groups")).to_have_value("staff")

    follow(page, "Keys")
    page.get_by_label("Name", exact=True).fill("Acme's admin")
    page.get_by_label("Role").select_option(label="Admin")
    press(page, "Make key")
    secret = bearer(page.get_by_label("Secret").input_value())
    assert server.get("/v1/whoami", headers=secret).json()["collection"] == "acme"
    press(page, "Done")
    choice.select_option("default")
    expect(page.get_by_text("no named keys")).to_be_visible()

    follow(page, "Settings")
    for typed, outcome in [("acne", "nothing was deleted"), ("acme", "acme is deleted")]:
        press(page, "Delete acme")
        page.get_by_label("Type its name").fill(typed)
        press(page, "Delete for good")
        expect(page.get_by_text(outcome)).to_be_visible()
    expect(choice).to_be_hidden()
    assert server.get(path_of("1042")).json()["name"] == "At home"


def test_a_person_gets_a_new_id_their_record_and_withdraws_consent(page, visit, server):
    enrol(server, "old", ONE)
    visit("#person?id=old")
    page.get_by_label("Groups").fill("staff, lab")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert listed(server, group="lab") == ["old"]
    page.get_by_label("New id").fill("new")
    press(page, "Change id")
    press(page, "Change the id")
    expect(page.get_by_label("Access")).to_contain_text(re.compile("new.*Earlier ids.*old"))

    page.get_by_label("How they consented").select_option(label="By email")
    press(page, "Record consent")
    expect(page.get_by_label("Privacy")).to_contain_text("by email")
    with page.expect_download() as download:
        press(page, "Download their record")
    record = json.loads(download.value.path().read_text())
    assert record["subject"]["consent"]["method"] == "by email"
    assert record["trail"][-1]["subject_id"] == "old"

    press(page, "Withdraw consent")
    press(page, "Withdraw and delete faces")
    expect(page.get_by_label("Faces", exact=True)).to_contain_text("no door knows them")
    expect(page.locator(".heading")).not_to_contain_text("Active")


def test_a_key_that_only_enrols_sees_that_view_and_no_list(page, visit, server):
    visit("#enrol?id=7", make_key(server, "Reception", "enrol", groups=["visitors"]).json()["key"])
    tabs = page.get_by_role("navigation").get_by_role("link")
    expect(tabs).to_have_text(["Compare", "Door", "Enrol"])
    pick(page, "#photo-enrol", ONE)
    press(page, "Enrol")
    expect(page.locator("#enrol-result")).to_contain_text("Enrolled 7")
    assert listed(server, group="visitors") == ["7"]


def test_a_period_is_compared_with_what_is_stored_after_a_lost_reply(page, visit, server, proxy):
    add_collection(server, "acme", audit_retention_days=90)
    visit("#settings?collection=acme")
    days, path = page.get_by_label("Days to keep the trail"), "/v1/collections/acme"
    days.fill("7")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_visible()
    proxy.fail(f"(PATCH|GET) {path}", "cut")
    press(page, "Save and delete")
    expect(page.get_by_text("It is not known whether the change was made")).to_be_visible()
    proxy.mend()
    server.patch(path, json={"consent_notice": "From another admin", "require_consent": False})
    days.fill("90")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert server.get(path).json()["audit_retention_days"] == 90
    expect(page.get_by_label("What people agree to")).to_have_value("From another admin")
    follow(page, "Trail")
    changed = ["Days to keep the trail", "Consent notice", "Days to keep the trail"]
    expect(page.locator("tbody td:nth-child(4)")).to_have_text(
        [*(f"Settings changed {each}" for each in changed), "Collection created"]
    )
