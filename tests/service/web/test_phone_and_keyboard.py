"""The console on a small screen, and without a mouse."""

import re

import pytest
from playwright.sync_api import expect

from browsing import PHONE, button, open_camera, pick, press
from calls import enrol, make_key
from photos import ONE, TWO, blank

BUTTON_PLACES = """() => [...document.querySelectorAll("form button")].map((each) => {
    const { x, y, width, height } = each.getBoundingClientRect();
    return [x, y, width, height];
})"""
UNLABELLED = """() => [...document.querySelectorAll("input:not([hidden]), select, textarea")]
    .filter((each) => !each.labels.length).length"""
CUT_CHOICES = """() => [...document.querySelectorAll("select")].flatMap((menu) => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.font = getComputedStyle(menu).font;
    const room = menu.clientWidth - 38;  // Its padding and its arrow.
    const texts = menu.offsetParent ? [...menu.options].map((each) => each.text) : [];
    return texts.filter((text) => !text.includes("KKK") && pen.measureText(text).width > room);
})"""


def test_on_a_phone_the_result_is_in_view_and_no_button_moves(page, visit):
    page.set_viewport_size(PHONE)
    visit("#enrol?id=1042")
    for view, slot, action, title in [
        ("Enrol", "#photo-enrol", "Enrol", "Enrolled 1042"),
        ("Photo", "#photo-door", "Compare", "The photo matches: 1042"),
        ("Compare", "#photo-b", "Compare", "The same person"),
    ]:
        if view != "Enrol":
            page.evaluate("address => { location.hash = address }", view.lower())
        expect(page.locator(slot)).to_be_visible()
        places = page.evaluate(BUTTON_PLACES)
        if view == "Compare":
            pick(page, "#photo-a", ONE)
        open_camera(page, slot)
        assert page.evaluate(BUTTON_PLACES) == places
        pick(page, slot, blank())
        press(page, action)
        expect(page.locator(f"{slot} .error")).to_contain_text("No face")
        assert page.evaluate(BUTTON_PLACES) == places
        pick(page, slot, TWO)
        press(page, action)
        expect(page.get_by_role("heading", name=title)).to_be_in_viewport(ratio=1)
        assert page.evaluate(BUTTON_PLACES) == places


def test_every_view_fits_a_narrow_screen_and_labels_its_fields(page, visit, server):
    enrol(server, long := "W" * 128, ONE, name="M" * 200, valid_until="2099-01-31", badges=long)
    server.post("/v1/challenges", json={"subject_id": long, "enrol": True}).raise_for_status()
    page.set_viewport_size({"width": 320, "height": 568})
    visit("#key", make_key(server, "K" * 200, "admin").json()["key"])
    views = "compare door photo tablet enrol people invitations trail doors keys settings"
    for address in (*views.split(), "add", "acceptance", f"person?id={long}"):
        page.evaluate("address => { location.hash = address }", address)
        expect(page).to_have_title(re.compile(f"^{address.partition('?')[0].title()}.* · Gauss"))
        expect(page.get_by_text("Loading…")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
        assert page.evaluate(UNLABELLED) == 0
        assert page.evaluate(CUT_CHOICES) == [], address


def test_a_person_is_enrolled_and_deleted_by_keyboard_alone(page, visit):
    def tab_to(locator, key="Enter"):
        for _ in range(40):
            page.keyboard.press("Tab")
            if locator.evaluate("each => each === document.activeElement"):
                return page.keyboard.press(key)
        pytest.fail("The keyboard cannot reach it.")

    visit("")
    tab_to(page.get_by_role("link", name="Enrol"))
    with page.expect_file_chooser() as chooser:
        tab_to(button(page, "Choose"))
    chooser.value.set_files(ONE)
    tab_to(button(page, "Camera"))
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    page.keyboard.press("Enter")
    expect(page.locator("canvas")).to_be_visible()
    tab_to(page.get_by_label("Subject id"), "7")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="Enrolled 7")).to_be_visible()
    tab_to(page.get_by_role("link", name="Open this person"))
    tab_to(button(page, "Delete"))
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    expect(button(page, "Delete")).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(button(page, "Delete for good"))
    expect(page.get_by_role("heading", name="People")).to_be_focused()
