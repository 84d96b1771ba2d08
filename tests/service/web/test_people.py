"""The list of people, and one person's view."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from browsing import PHONE, button, expect_alert, expect_beside, follow, pick, press
from calls import enrol, listed, path_of, trail, update, verify
from photos import ONE, STRANGER, TWO
from servers import eventually


def in_database(server, statement):
    (file,) = (server.log.parent / "data").glob("*.sqlite")
    with closing(sqlite3.connect(file, timeout=30)) as database, database:
        database.execute(statement)


def test_the_list_pages_searches_and_is_restored_by_back(page, visit, server, proxy):
    for number in range(102):
        server.put(path_of(f"{number:04}"), json={"name": "Zoë Lee" if number == 101 else "Staff"})
    visit("#people")
    rows = page.locator("tbody tr")
    expect(page.get_by_text("50 of 102 people")).to_be_visible()
    proxy.fail("GET /v1/subjects", "refuse")
    press(page, "Show more")
    expect_alert(page, "HTTP 502")
    expect(rows).to_have_count(50)
    proxy.mend()
    button(page, "Try again").dblclick()
    expect(rows).to_have_count(100)
    assert proxy.count("GET /v1/subjects.*cursor") == 2
    press(page, "Show more")
    for go_back in (page.go_back, lambda: follow(page, "Back to people")):
        follow(page, "Zoë Lee")
        expect(page.get_by_label("Access")).to_contain_text("0101")
        go_back()
        expect(rows.last).to_contain_text("Zoë")
        expect(rows.last).to_be_in_viewport()

    page.get_by_label("Search by").fill("LEE, ZOE")
    expect(rows).to_have_count(1)
    follow(page, "Zoë Lee")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    expect(page.get_by_label("Access")).to_contain_text("0101")
    page.go_back()
    expect(page.get_by_label("Search by")).to_have_value("LEE, ZOE")
    expect(rows).to_have_count(1)
    assert listed(server, q='"Lee;Zoë" <0101>') == ["0101"]
    assert listed(server, q=",") == []


def test_those_who_must_enrol_again_are_listed(page, visit, server):
    enrol(server, "1042", ONE)
    in_database(server, "UPDATE faces SET template = zeroblob(64)")
    update(server, "1042", name="Damaged")  # A change makes the service read the template again.
    enrol(server, "1043", STRANGER)
    server.put(path_of("1044"), json={})
    visit("#people")
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_label("Show", exact=True).select_option(label="Must enrol again")
    expect(page.locator("tbody tr")).to_have_text([re.compile("1042.*Must enrol again")])
    follow(page, "New photo of 1042")
    pick(page, "#photo-enrol", TWO)
    press(page, "Enrol")
    press(page, "Add this face")
    expect(page.get_by_role("dialog").last).to_contain_text("could not be compared")
    press(page, "Add it anyway")
    expect(page.locator("#enrol-result")).to_contain_text("Enrolled 1042")
    page.go_back()
    expect(page.get_by_text("Nobody needs to enrol again.")).to_be_visible()


def test_details_are_edited_in_the_services_zone_and_a_person_is_suspended(page, visit, server):
    enrol(server, "1042", ONE, valid_until="2099-01-31T17:00:30")
    visit("#person?id=1042")
    expect(page.get_by_label("End time")).to_have_value("17:00")
    page.get_by_label("Name", exact=True).fill("Visitor")
    page.get_by_label("Valid from").fill("2100-01-01")
    press(page, "Save")
    expect_beside(page, "Valid from", "earlier")
    page.get_by_label("Valid from").fill("2099-01-01")
    press(page, "Save")
    expect(page.locator(".heading")).to_have_text(re.compile("Visitor.*Not yet valid"))
    subject = server.get(path_of("1042")).json()
    assert subject["valid_from"] == "2098-12-31T15:00:00Z"
    assert subject["valid_until"] == "2099-01-31T08:00:30Z"

    page.get_by_label("Valid from").clear()
    press(page, "Save")
    expect(page.locator(".heading")).to_contain_text("Active")
    button(page, "Suspend").dblclick()
    expect(page.locator(".heading")).to_contain_text("Suspended")
    assert verify(server, "1042", TWO).json()["code"] == "inactive"
    press(page, "Reinstate")
    expect(page.locator("tbody tr").first).to_contain_text("Reinstated")
    assert verify(server, "1042", TWO).json()["match"]


def test_a_lock_is_shown_after_its_wait_until_it_is_reset(page, visit, server):
    enrol(server, "1042", ONE)
    for _ in range(5):
        verify(server, "1042", STRANGER)
    in_database(server, "UPDATE subjects SET failed_at = failed_at - 31")
    assert server.get(path_of("1042")).json()["locked_until"] is None
    enrol(server, "1043", STRANGER)
    visit("#people")
    page.get_by_label("Show", exact=True).select_option(label="Active")
    expect(page.locator("tbody tr")).to_have_text([re.compile("1043.*Active")])
    page.get_by_label("Show", exact=True).select_option(label="Locked")
    expect(page.locator("tbody tr")).to_have_text([re.compile("1042.*Locked")])
    follow(page, "1042")
    expect(page.get_by_label("Access")).to_contain_text("5 misses in a row")
    press(page, "Unlock")
    expect(page.locator(".heading")).to_contain_text("Active")
    assert server.get(path_of("1042")).json()["failures"] == 0
    follow(page, "Back to people")
    expect(page.get_by_text("Nobody is locked.")).to_be_visible()


def test_one_face_is_removed_and_the_last_deletes_the_person(page, visit, server):
    kept = enrol(server, "gone", ONE).json()["face_id"]
    enrol(server, "gone", TWO)
    visit("#person?id=gone")
    remove = page.get_by_role("button", name="Remove the face")
    remove.last.click()
    press(page, "Remove face")
    expect(remove).to_have_count(1)
    assert [face["face_id"] for face in server.get(path_of("gone")).json()["faces"]] == [kept]
    remove.click()
    press(page, "Remove and delete")
    expect(page.get_by_text("Nobody is enrolled yet.")).to_be_visible()

    follow(page, "Trail")
    page.get_by_role("link", name="gone").first.click()
    press(page, "Erase from the trail")
    press(page, "Erase")
    expect(page.get_by_text("No entries")).to_be_visible()
    expect(page.get_by_label("Proof of erasure")).to_contain_text(re.compile("deleted.*erased"))
    assert trail(server, subject_id="gone") == []


def test_a_deletion_tells_its_true_outcome_in_view(page, visit, server, proxy):
    enrol(server, "erased", ONE)
    enrol(server, "unanswered", STRANGER)
    page.set_viewport_size(PHONE)
    visit("#person?id=erased")
    proxy.fail("DELETE", "refuse")
    press(page, "Delete")
    press(page, "Delete for good")
    error = page.get_by_role("region", name="Delete").get_by_role("alert")
    expect(error).to_contain_text("has not been made")
    expect(error).to_be_in_viewport(ratio=1)
    proxy.mend()
    press(page, "Delete")
    page.get_by_label("Also erase").check()
    press(page, "Delete for good")
    expect(page.locator("#notice")).to_contain_text("erased from the trail")
    assert trail(server, subject_id="erased") == []

    proxy.fail("DELETE", "cut")
    follow(page, "unanswered")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.locator("#notice")).to_contain_text("unanswered is deleted")
    assert listed(server) == []
    assert trail(server, subject_id="unanswered")


def test_a_page_that_is_out_of_date_does_only_what_its_question_said(page, visit, server):
    other = enrol(server, "reused", ONE).json()["face_id"]
    enrol(server, "reused", TWO)
    visit("#person?id=reused")
    page.get_by_role("button", name="Remove the face").last.click()
    expect(button(page, "Remove face")).to_be_visible()
    server.delete(f"{path_of('reused')}/faces/{other}")
    press(page, "Remove face")
    expect(page.get_by_text("now their only face")).to_be_visible()

    server.delete(path_of("reused"))
    enrol(server, "reused", STRANGER, name="New hire")
    for label, actions in {
        "Delete": ["Delete", "Delete for good"],
        "Privacy": ["Download their record"],
        "Faces": ["Send them a link"],
    }.items():
        for action in actions:
            press(page, action)
        card = page.get_by_role("region", name=label)
        expect(card).to_contain_text("has passed to somebody else")
    assert listed(server) == ["reused"]
    follow(page, "Add a face")
    pick(page, "#photo-enrol", STRANGER)
    press(page, "Enrol")
    expect_beside(page, "Subject id", "has passed to somebody else")
    page.go_back()
    expect(page.get_by_role("region", name="Deleted")).to_contain_text("New hire")
    expect(page.locator("tbody tr").first).to_contain_text("Delete")

    server.delete(path_of("reused"))
    follow(page, "People")
    page.get_by_label("Search by").fill("reused")
    page.get_by_role("link", name="proof of erasure").click()
    press(page, "Erase from the trail")
    enrol(server, "reused", STRANGER, name="Second hire")
    press(page, "Erase")
    expect(page.get_by_text("Erased.", exact=True)).to_be_visible()
    assert trail(server, subject_id="reused") == [("enrol", "reused", None)]
    assert listed(server) == ["reused"]


def test_a_detail_is_compared_with_what_is_stored_after_a_lost_reply(page, visit, server, proxy):
    server.put(path_of("1042"), json={"groups": ["staff"]})
    visit("#person?id=1042")
    page.get_by_label("Groups").fill("staff, vault")
    proxy.fail("PATCH", "hold")
    with page.expect_request(lambda request: request.method == "PATCH"):
        press(page, "Save")
    eventually(lambda: listed(server, group="vault"))
    with page.expect_request(re.compile("subjects[?]uid")):
        page.route(re.compile("subjects[?]uid"), lambda route: route.abort(), times=1)
        proxy.mend()
    expect(page.get_by_text("this view is out of date")).to_be_visible()
    page.get_by_label("Groups").fill("staff")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert listed(server, group="vault") == []
