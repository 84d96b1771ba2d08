"""A person's stay in the console: being added, badges, invitations, consent and receipts."""

import re

from playwright.sync_api import expect

from browsing import expect_beside, follow, pick, press
from calls import enrol, listed, make_key, path_of, update
from photos import ONE, STRANGER, TWO


def test_a_person_is_added_with_no_face_and_their_badges_come_and_go(page, visit, server):
    server.put(path_of("7"), json={"name": "Holder", "badges": ["501"]})
    visit("#people")
    follow(page, "Add with no face")
    page.get_by_label("Email").fill("ada@example.com")
    page.get_by_label("External id").fill("E-19")
    for label, wrong, words, right in [
        ("Subject id", "7", "has this id already", "1042"),
        ("Groups", "IT/Ops", "A group's name cannot hold a slash", "IT-Ops"),
        ("Badges", "500, 501", re.compile("Holder.* holds the badge 501"), ""),
    ]:
        page.get_by_label(label).fill(wrong)
        press(page, "Add person")
        expect_beside(page, label, words)
        page.get_by_label(label).fill(right)
    page.keyboard.type("500\n502\n")  # A reader, whose Enter must not send the form.
    press(page, "Add person")
    expect(page.locator(".heading")).to_have_text(re.compile("1042.*No face yet"))
    stored = server.get(path_of("1042")).json()
    assert (stored["email"], stored["external_id"]) == ("ada@example.com", "E-19")
    assert (stored["badges"], stored["groups"]) == (["500", "502"], ["IT-Ops"])

    update(server, "1042", badges=["500"])  # Another admin stops 502, which this page still shows.
    page.get_by_label("New badge").fill("501")
    press(page, "Add badge")
    expect_beside(page, "New badge", re.compile("Holder.* holds the badge 501"))
    page.keyboard.type("503\n")
    press(page, "Lost or returned: 500")
    press(page, "Stop this badge")
    expect(page.get_by_role("region", name="Badges").locator("bdi")).to_have_text(["503"])
    assert server.get(path_of("1042")).json()["badges"] == ["503"]

    follow(page, "Back to people")
    page.get_by_label("Show", exact=True).select_option(label="No face yet")
    page.get_by_label("Search by").fill("503")
    expect(page.locator("tbody tr")).to_have_text([re.compile("1042.*Badge 503.*No face yet")])


def test_badge_changes_that_overlap_on_a_slow_line_both_hold(page, visit, server):
    server.put(path_of("1042"), json={"badges": ["500"]})
    visit("#person?id=1042")
    waiting = []

    def hold_the_first_change(route):
        if route.request.method == "PATCH" and not waiting:
            waiting.append(route)
        else:
            route.fallback()

    page.route("**/v1/subjects/1042*", hold_the_first_change)
    page.get_by_label("New badge").fill("503")
    press(page, "Add badge")
    press(page, "Lost or returned: 500")
    press(page, "Stop this badge")
    while not waiting:
        page.wait_for_timeout(50)
    page.wait_for_timeout(500)  # Time for the second change to overtake the first.
    waiting[0].fallback()
    expect(page.get_by_role("region", name="Badges").locator("bdi")).to_have_text(["503"])
    assert server.get(path_of("1042")).json()["badges"] == ["503"]


def test_invitations_are_made_listed_and_cancelled(page, visit, server):
    server.put(path_of("1042"), json={"valid_until": "2020-01-31"})
    other = {"subject_id": "1043", "enrol": True, "expires_in": 3600}
    server.post("/v1/challenges", json=other).raise_for_status()
    visit("#person?id=1042")
    press(page, "Send them a link")
    press(page, "Make link")
    expect(page.get_by_role("dialog").last).to_contain_text("Their end date has passed")
    press(page, "Done")
    press(page, "Cancel link for 1042")
    expect(page.get_by_text("Invited until")).to_have_count(0)
    expect(page.locator("tbody tr").first).to_contain_text("Invitation cancelled")
    follow(page, "People")
    follow(page, "Invitations")
    expect(page.locator("tbody tr")).to_have_text([re.compile("1043.*Not tried yet")])
    press(page, "Cancel link for 1043")
    expect(page.get_by_text("No invitation is open")).to_be_visible()
    assert server.get("/v1/invitations").json()["invitations"] == []
    assert listed(server) == ["1042", "1043"]

    stale = server.post("/v1/challenges", json=other, params={"if_uid": "somebody else's"})
    assert stale.json()["code"] == "conflict"


def test_only_new_consent_ends_a_withdrawal_whose_receipt_stays(page, visit, server):
    enrol(server, "withdrew", ONE, consent_method="form")
    update(server, "withdrew", consent=None)
    visit("#people?status=consent_withdrawn")
    expect(page.locator("tbody tr")).to_have_text(["withdrewConsent withdrawnNo end date0 faces"])
    follow(page, "withdrew")
    expect(page.get_by_label("Proof of erasure")).to_contain_text("Consent was withdrawn")
    expect(page.get_by_role("link", name="Add a face")).to_have_count(0)
    follow(page, "Enrol")
    pick(page, "#photo-enrol", TWO)
    page.get_by_label("Subject id").fill("withdrew")
    press(page, "Enrol")
    expect_beside(page, "How they consented", "has withdrawn their consent")
    assert server.get(path_of("withdrew")).json()["faces"] == []
    page.get_by_label("How they consented").select_option(label="In person")
    press(page, "Enrol")
    press(page, "Add this face")
    follow(page, "Open this person")
    expect(page.locator(".heading")).to_contain_text("Active")
    expect(page.get_by_label("Proof of erasure")).to_contain_text("Consent was withdrawn")


def test_an_ids_next_holder_has_their_own_trail_and_the_last_can_be_erased(page, visit, server):
    enrol(server, "twin", TWO)
    enrol(server, "passed-on", STRANGER, name="Leaver")
    uid = enrol(server, "passed-on", ONE, name="Newcomer", replace=True).json()["uid"]
    visit("#person?id=passed-on")
    rows = page.locator("tbody tr")
    expect(rows).to_have_text([re.compile("Face already enrolled"), re.compile("Enrol")])
    expect(page.get_by_role("region", name="Faces")).to_contain_text("already enrolled as twin")
    follow(page, "Filter or download this trail")
    expect(page.get_by_text("Only the entries of")).to_contain_text("Newcomer")
    expect(rows).to_have_count(2)
    page.go_back()
    follow(page, "Somebody else who had the id passed-on")
    expect(rows).to_have_count(4)
    rows.last.get_by_role("link").click()
    press(page, "Erase from the trail")
    press(page, "Erase")
    expect(page.get_by_label("Proof of erasure")).to_contain_text("erased from the trail")
    left = server.get("/v1/audit", params={"subject_id": "passed-on"}).json()["entries"]
    assert [each["uid"] for each in left] == [uid, uid]


def test_a_key_that_only_enrols_is_told_of_a_taken_id_and_a_past_end(page, visit, server):
    enrol(server, "1042", ONE, name="Owner")
    visit("#enrol?id=1042", make_key(server, "Reception", "enrol").json()["key"])
    pick(page, "#photo-enrol", STRANGER)
    for name, words in [("Visitor", "with other details has"), ("", "with another face has")]:
        page.get_by_label("Name").fill(name)
        press(page, "Enrol")
        expect_beside(page, "Subject id", words)
    page.get_by_label("Subject id").fill("V1")
    page.get_by_label("Badges").fill("900")
    page.get_by_label("Set validity dates").check()
    page.get_by_label("Valid until").fill("2020-01-31")
    press(page, "Enrol")
    expect(page.locator("#enrol-result")).to_contain_text(re.compile("V1.*end date has passed"))
    assert listed(server, badge="900") == ["V1"]
