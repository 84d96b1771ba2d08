"""Enrolling."""

import re

import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from browsing import follow, pick, press
from calls import enrol, listed, path_of, verify
from photos import ONE, STRANGER, TWO, encoded, two_people

HOSTILE = "<img src=x onerror=fail()> Zoë #1?&%"


@pytest.fixture
def result(page):
    return page.locator("#enrol-result")


def submit(page, subject, photo):
    pick(page, "#photo-enrol", photo)
    page.get_by_label("Subject id").fill(subject)
    press(page, "Enrol")


def test_a_visitor_is_enrolled_and_their_text_stays_text(page, visit, server, result):
    visit("#enrol")
    page.get_by_label("Name").fill(f"<b>{HOSTILE}")
    page.get_by_label("Set validity dates").check()
    page.get_by_label("End time").fill("17:00")
    submit(page, HOSTILE, ONE)
    expect(result).to_contain_text(re.compile("Not enrolled.*needs a date"))
    page.get_by_label("Valid until").fill("2099-01-31")
    submit(page, HOSTILE, two_people())
    expect(page.locator("#photo-enrol .error")).to_contain_text("faces")
    submit(page, HOSTILE, ONE)
    expect(result.locator("h2")).to_have_text(f"Enrolled {HOSTILE}")
    assert server.get(path_of(HOSTILE)).json()["valid_until"] == "2099-01-31T08:00:00Z"

    press(page, "Next person")
    expect(page.get_by_label("Valid until")).to_be_hidden()
    submit(page, "1043", TWO)
    expect(result).to_contain_text(f"also enrolled as {HOSTILE}")
    follow(page, HOSTILE)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"<b>{HOSTILE}")
    for view in ("People", "Trail"):
        follow(page, view)
        expect(page.get_by_role("table", name=view)).to_contain_text(HOSTILE)
    expect(page.locator("main img, main b")).to_have_count(0)
    stored = page.context.storage_state(indexed_db=True)
    assert stored["origins"] == []
    assert [(x["name"], x["httpOnly"]) for x in stored["cookies"]] == [
        ("gaussianface_session", True)
    ]
    assert page.evaluate("sessionStorage.length") == 0


def test_the_stored_dates_are_shown_and_none_is_sent_unseen(page, visit, server, result):
    visit("#enrol")
    dated, until = page.get_by_label("Set validity dates"), page.get_by_label("Valid until")
    dated.check()
    until.fill("0027-01-31")
    submit(page, "V1", ONE)
    expect(result).to_contain_text(re.compile("Not enrolled.*year of four digits"))
    until.fill("2020-01-31")
    press(page, "Enrol")
    expect(result).to_contain_text(re.compile("V1, who cannot enter now.*Until 2020-01-31"))
    expect(result).to_have_attribute("data-tone", "doubt")

    until.fill("2099-01-31")  # The visitor comes back.
    submit(page, "V1", TWO)
    expect(page.get_by_role("dialog")).to_contain_text("end date becomes 2099-01-31")
    press(page, "Add this face")
    expect(result).to_contain_text("Until 2099-01-31")
    expect(result).to_have_attribute("data-tone", "good")
    press(page, "Undo")
    expect(result).to_contain_text("dates are as they were")
    assert server.get(path_of("V1")).json()["status"] == "expired"

    dated.uncheck()
    submit(page, "1043", STRANGER)
    expect(result).to_contain_text(re.compile("Enrolled 1043.*No end date"))


def test_a_refused_photo_gets_advice_and_no_code(page, visit):
    visit("#enrol")
    submit(page, "1042", encoded(Image.open(ONE).filter(ImageFilter.GaussianBlur(3))))
    error = page.locator("#photo-enrol .error")
    expect(error).to_contain_text("hold still")
    expect(error).not_to_contain_text(re.compile("[(_]"))


def test_a_second_person_under_one_id_needs_an_answer_and_can_be_undone(
    page, visit, server, result
):
    enrol(server, "1042", ONE, name="Owner", groups="vault")
    visit("#enrol")
    page.get_by_label("Name").fill("Newcomer")
    submit(page, "1042", STRANGER)
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Owner.*already enrolled"))
    page.keyboard.press("Enter")  # The safe answer has the focus.
    expect(result).to_contain_text("Not enrolled")
    assert len(server.get(path_of("1042")).json()["faces"]) == 1

    press(page, "Enrol")
    press(page, "Add this face")
    press(page, "Add it anyway")
    expect(result).to_contain_text("unlike their others")
    press(page, "Undo")
    expect(result).to_contain_text("Undone")
    subject = server.get(path_of("1042")).json()
    assert (subject["name"], len(subject["faces"])) == ("Owner", 1)
    assert verify(server, "1042", TWO).json()["match"]

    submit(page, "1042", ONE)  # Undoing this would remove a face that was there before.
    press(page, "Add this face")
    expect(result).to_contain_text("enrolled already")
    expect(result).not_to_contain_text("Undo")

    submit(page, "1042", STRANGER)  # The badge passes to the newcomer.
    press(page, "Add this face")
    expect(page.get_by_role("dialog").last).to_contain_text(re.compile("Owner.* then deleted"))
    press(page, "Make a new person")
    expect(result).to_contain_text(re.compile("Enrolled 1042.*Newcomer"))
    assert listed(server, group="vault") == []
    assert [verify(server, "1042", each).json()["match"] for each in (STRANGER, TWO)] == [
        True,
        False,
    ]


def test_the_true_state_is_told_when_the_reply_is_lost(page, visit, server, proxy, result):
    visit("#enrol")
    proxy.fail("POST .*/faces", "cut")
    submit(page, "1042", ONE)
    expect(result).to_contain_text(re.compile("Enrolled 1042.*reply was lost"))

    proxy.fail("POST .*/faces", "refuse")
    submit(page, "1043", STRANGER)
    expect(result).to_contain_text("Not confirmed")
    assert listed(server) == ["1042"]

    proxy.fail("POST .*/faces", "hold")
    with page.expect_request(re.compile("1043/faces")):
        press(page, "Enrol")
    expect(page.get_by_label("Subject id")).to_be_disabled()
    follow(page, "Door")
    expect(page.locator("#door-verdict")).to_be_visible()
    proxy.mend()
    expect(page.locator("#notice")).to_contain_text("Enrolled 1043")
