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
    pick(page, "#photo-door", TWO)
    page.get_by_label("Subject id").fill("1042")
    press(page, "Try the door")
    expect(page.locator("#door-verdict")).to_contain_text("matches")
    open_camera(page, "#photo-door")
    expect(page.locator("#door-verdict")).not_to_contain_text("matches")
    press(page, "Try the door")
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
    visit("#door")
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
    visit("#door")
    page.evaluate("() => { window.permission = new Promise((allow) => { window.allow = allow; }) }")
    pick(page, "#photo-door", ONE)
    press(page, "Camera")
    press(page, "Try the door")
    expect(page.locator("#photo-door .error")).to_contain_text("not ready")
    assert proxy.count("POST /v1/identify") == 0
    follow(page, "Compare")
    expect(page.locator("#photo-a")).to_be_visible()
    page.evaluate("allow()")
    assert_all_stopped(page, 1)


def test_a_try_from_the_camera_sends_five_frames_and_checks_liveness(page, visit, server):
    enrol(server, "2001", STRANGER)
    visit("#door?id=2001")
    expect(page.get_by_label("Check liveness")).not_to_be_checked()
    page.clock.install()
    open_camera(page, "#photo-door")
    expect(page.get_by_label("Check liveness")).to_be_checked()
    page.clock.run_for(1000)
    press(page, "Try the door")
    verdict = page.locator("#door-verdict")
    expect(verdict).to_contain_text(re.compile("Admitted: 2001.*Liveness"))
    expect(page.get_by_role("group", name="Frames").locator("canvas")).to_have_count(5)
    press(page, "Try the door")  # The frames have had their one try.
    expect(verdict).to_contain_text("Not tried")

    pick(page, "#photo-door", printed(STRANGER, 50))
    press(page, "Try the door")
    expect(verdict).to_contain_text(re.compile("Denied: not live.*a print or a screen.*even light"))
    expect(verdict).not_to_contain_text("Probability")
    expect(page.get_by_role("group", name="Frames")).to_be_hidden()
    page.get_by_label("Check liveness").uncheck()
    expect(verdict).to_contain_text("Nobody at the door")
