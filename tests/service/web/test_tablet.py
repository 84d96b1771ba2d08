"""A tablet as a whole door."""

import re

import pytest
from playwright.sync_api import expect

from browsing import follow, press
from calls import enrol, make_key, path_of, put, trail
from clocks import clock
from fake_camera import REFUSED, camera_script
from photos import ONE, blank
from servers import PATIENCE, eventually

# Playwright's clock stamps each event as it is handled, which undoes the times that keys carry.
KEEP_TIME_STAMPS = """Object.defineProperty(
    KeyboardEvent.prototype,
    "timeStamp",
    Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp")
)"""


def scan(page, badge, first_gap=0):
    """As a reader types. The keys carry their own times, so a busy machine does not slow them."""
    keyboard = page.context.new_cdp_session(page)
    for number, key in enumerate([*badge, "Enter"]):
        time = 2e9 + (first_gap if number else 0)
        event = {"key": key, "text": "\r" if key == "Enter" else key, "timestamp": time}
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", **event})


def door(server, name):
    return next(each for each in server.get("/v1/doors").json()["doors"] if each["name"] == name)


@pytest.fixture
def verdict(page, server):
    enrol(server, "ada", ONE, badges="1042").raise_for_status()
    put(server, "bob", badges=["2077"], badge_alone=True).raise_for_status()
    return page.locator("#door-verdict")


def test_it_is_paired_once_and_comes_back_after_a_power_cut(page, visit, server, proxy, verdict):
    page.add_init_script(camera_script())
    visit("#doors")
    follow(page, "Add a tablet")
    page.get_by_label("Door's name").fill("Porch")
    press(page, "Make a code")
    code = page.locator("#pairing-code").inner_text()
    follow(page, f"{proxy.url}tablet")
    for typed, shown in [("2222-2222", "This code is wrong"), (code.lower(), "Welcome")]:
        page.get_by_label("Code").fill(typed)
        press(page, "Pair")
        expect(page.get_by_text(shown)).to_be_visible()
    assert page.evaluate("fetch('v1/whoami').then((reply) => reply.status)") == 401
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    def hold_up(route):
        clock.advance(4)
        route.continue_()

    page.route("**/doors/badge", hold_up, times=1)
    scan(page, "2077")
    expect(verdict).to_contain_text("arrived too late")

    proxy.fail("", "refuse")
    scan(page, "2077")
    expect(verdict).to_contain_text("No answer")
    page.reload()
    expect(page.get_by_text("Waiting for the service")).to_be_visible()
    proxy.mend()
    expect(verdict).to_contain_text("Welcome")
    eventually(lambda: door(server, "Porch")["reasons"] == {"conflict": 1, "service_down": 1})
    scan(page, "1042")
    expect(verdict).to_contain_text("Admitted: ada", timeout=1000 * PATIENCE)

    server.delete(f"/v1/keys/{door(server, 'Porch')['key_ids'][0]}").raise_for_status()
    scan(page, "2077")
    expect(page.get_by_text("was revoked")).to_be_visible()


def test_it_always_hears_a_badge_and_gives_up_on_an_empty_doorway(page, visit, server, verdict):
    page.add_init_script(camera_script(frame=lambda *_: blank()))
    page.context.add_init_script(KEEP_TIME_STAMPS)
    page.clock.install()
    visit("#door", make_key(server, "Yard", challenge_only=True).json()["key"])
    follow(page, "Full screen")
    expect(page.get_by_role("navigation")).to_be_hidden()
    for touched in ("Mute", "Cancel"):
        scan(page, "1042")
        expect(page.get_by_text("This try is for the badge ending in 042")).to_be_visible()
        press(page, touched)
        scan(page, "2077")
        expect(verdict).to_have_text("Admitted")
    verdict.click()
    scan(page, "92077", first_gap=0.1)  # The end of a badge is somebody else's.
    expect(verdict).to_contain_text("Nobody is enrolled")
    assert trail(server, key="Yard")[-1][1] == "92077"
    for badge, reason in [("2077", "Denied.*Nobody is enrolled"), (";7/0?", "could not be read")]:
        page.keyboard.type(f"{badge}\n", delay=100)  # By hand, which never passes without a face.
        expect(verdict).to_contain_text(re.compile(reason))
    scan(page, "1042")
    expect(verdict).to_contain_text("Try again when you are ready")
    eventually(lambda: door(server, "Yard")["reasons"].get("no_face"))
    assert server.get(path_of("ada")).json()["failures"] == 0
    assert len(trail(server, key="Yard", decision="badge_alone")) == 2
    page.clock.fast_forward(5000)
    expect(verdict).to_contain_text("Welcome")
    follow(page, "Leave full screen")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Door"])


def test_a_refused_camera_shows_on_the_doors_page(page, visit, server):
    page.add_init_script(REFUSED)
    visit("#door", make_key(server, "Cellar").json()["key"])
    follow(page, "Full screen")
    eventually(lambda: "not allowed" in door(server, "Cellar")["advice"])
