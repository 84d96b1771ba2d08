"""The Door and links to enrol: both run challenges."""

import re

import pytest
from playwright.sync_api import expect

from browsing import PHONE, follow, press
from calls import enrol, listed, update
from clocks import clock
from fake_camera import REFUSED, camera_script
from gaussianface.challenges.rules.steps import BOTH_WAYS_SECONDS
from photos import ONE
from servers import PATIENCE

CHALLENGE_MS = 1000 * PATIENCE  # A challenge is dozens of requests in a row.


@pytest.fixture
def verdict(page, server):
    enrol(server, "1042", ONE)
    return page.locator("#door-verdict")


def test_the_door_admits_a_head_that_turns_and_then_stops_the_camera(
    page, visit, server, proxy, verdict
):
    page.add_init_script(camera_script())
    page.set_viewport_size(PHONE)
    update(server, "1042", badges=["77"])
    visit("#person?id=1042")
    follow(page, "Try the door")
    page.get_by_label("Badge", exact=True).press("Enter")
    # Layout rounds to a fraction of a pixel, so a video in full view measures 0.999.
    expect(page.locator("#door-camera video")).to_be_in_viewport(ratio=0.99)
    page.keyboard.type("77\n")  # The badge is read twice.
    expect(verdict).to_contain_text("Admitted: 1042", timeout=CHALLENGE_MS)
    assert proxy.count(r"POST /v1/challenges\?") == 1
    assert page.evaluate("streams.map((each) => each.active)") == [False]


def test_a_picture_that_does_not_turn_is_denied_with_advice(page, client):
    page.goto(f"{client.url}#door")
    press(page, "Try the door")
    expect(page.locator(".challenge")).to_have_attribute("data-prompt", re.compile("turn"))
    clock.advance(BOTH_WAYS_SECONDS)
    denial = re.compile("Denied: not live.*Turn it as soon as you are asked")
    expect(page.locator("#door-verdict")).to_contain_text(denial, timeout=CHALLENGE_MS)


def test_a_refused_camera_costs_no_try(page, visit, proxy, verdict):
    page.add_init_script(REFUSED)
    visit("#door?id=1042")
    press(page, "Try the door")
    expect(verdict).to_contain_text(re.compile("Not tried.*not allowed"))
    assert proxy.count("POST /v1/challenges") == 0


def test_a_link_enrols_a_visitor_with_their_dates_or_is_cancelled(page, visit, server):
    visit("#enrol?id=V1")
    page.get_by_label("Set validity dates").check()
    page.get_by_label("Valid until").fill("2099-01-31")
    links = []
    for _ in range(2):
        press(page, "Send them a link")
        press(page, "Make link")
        links.append(page.get_by_label("Link", exact=True).input_value())
        press(page, "Done")
    press(page, "Cancel this link")
    expect(page.locator("#enrol-result")).to_contain_text("Link cancelled")
    assert listed(server, state="invited") == ["V1"]
    page.add_init_script(camera_script())
    page.goto(links[1])
    expect(page.get_by_role("heading")).to_contain_text("expired")
    page.goto(links[0])
    page.get_by_label("I agree").check()
    press(page, "Start")
    expect(page.get_by_role("heading")).to_have_text("You are enrolled", timeout=CHALLENGE_MS)
    assert server.get("/v1/subjects/V1").json()["valid_until"].startswith("2099-01-31")
