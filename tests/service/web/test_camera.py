"""The camera, which shows a stranger: its picture is what is judged, and it stops when hidden."""

import re

import pytest
from playwright.sync_api import expect

from browsing import CAMERA_SPY, follow, open_camera, pick, press
from calls import enrol, verify
from photos import ONE, STRANGER, TWO
from tinted_prints import printed


@pytest.fixture(autouse=True)
def spy(page):
    page.add_init_script(CAMERA_SPY)


def assert_all_stopped(page, opened):
    for _ in range(300):
        if (active := page.evaluate("streams.map((each) => each.active)")) == [False] * opened:
            return
        page.wait_for_timeout(100)
    pytest.fail(f"The streams are {active}.")


def test_an_open_camera_is_judged_and_not_the_photo_behind_it(page, visit, server):
    enrol(server, "1042", ONE)
    visit("#compare")
    press(page, "One person")
    expect(page.locator("#compare-verdict")).to_contain_text("The same person")
    open_camera(page, "#photo-b")
    expect(page.locator("#compare-verdict")).to_contain_text("No answer yet")
    press(page, "Compare")
    expect(page.locator("#compare-verdict")).to_contain_text("Different people")
    expect(page.locator("#photo-b canvas")).to_be_visible()

    follow(page, "Door")
    follow(page, "Compare a photo instead")
    pick(page, "#photo-door", TWO)
    page.get_by_label("Subject id").fill("1042")
    press(page, "Compare")
    expect(page.locator("#door-verdict")).to_contain_text("matches")
    open_camera(page, "#photo-door")
    expect(page.locator("#door-verdict")).not_to_contain_text("matches")
    press(page, "Compare")
    expect(page.locator("#door-verdict h2")).to_have_text("Denied")

    follow(page, "Enrol")
    pick(page, "#photo-enrol", TWO)
    page.get_by_label("Subject id").fill("2001")
    open_camera(page, "#photo-enrol")
    press(page, "Enrol")
    expect(page.locator("#enrol-result")).to_contain_text("Enrolled 2001")
    assert verify(server, "2001", STRANGER).json()["match"]
    assert_all_stopped(page, 3)


def test_the_camera_stops_on_cancel_escape_hiding_and_leaving(page, visit):
    visit("#photo")
    pick(page, "#photo-door", ONE)
    open_camera(page, "#photo-door")
    expect(page.locator("#photo-door canvas")).to_be_hidden()
    press(page, "Cancel")
    assert_all_stopped(page, 1)
    expect(page.locator("#photo-door canvas")).to_be_visible()

    open_camera(page, "#photo-door")
    page.keyboard.press("Escape")
    assert_all_stopped(page, 2)

    open_camera(page, "#photo-door")
    follow(page, "Compare")
    assert_all_stopped(page, 3)

    open_camera(page, "#photo-a")
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }""")
    assert_all_stopped(page, 4)


def test_nothing_is_judged_while_the_browser_asks_for_the_camera(page, visit, proxy):
    visit("#photo")
    page.evaluate("() => { window.permission = new Promise((allow) => { window.allow = allow; }) }")
    pick(page, "#photo-door", ONE)
    press(page, "Camera")
    press(page, "Compare")
    expect(page.locator("#photo-door .error")).to_contain_text("not ready")
    assert proxy.count("POST /v1/identify") == 0
    follow(page, "Compare")
    expect(page.locator("#photo-a")).to_be_visible()
    page.evaluate("allow()")
    assert_all_stopped(page, 1)


def test_a_frame_serves_one_try_and_a_print_gets_advice(page, visit, server, proxy):
    enrol(server, "2001", STRANGER)
    visit("#photo?id=2001")
    open_camera(page, "#photo-door")
    page.get_by_label("Check for a print").check()
    verdict = page.locator("#door-verdict")
    for outcome in ("The photo matches: 2001", "Not tried"):
        press(page, "Compare")
        expect(verdict).to_contain_text(outcome)
    assert proxy.count("POST .*/verify") == 1

    pick(page, "#photo-door", printed(STRANGER, 50))
    press(page, "Compare")
    expect(verdict).to_contain_text(re.compile("Denied: not live.*a print or a screen.*even light"))
    expect(verdict).not_to_contain_text("Probability")
