"""Comparing one photo with the people who are enrolled."""

import re

import pytest
from playwright.sync_api import expect

from browsing import button, follow, pick, press
from calls import enrol, make_key, path_of, update
from photos import ONE, STRANGER, TWO


@pytest.fixture
def verdict(page, server):
    enrol(server, "1042", ONE)
    return page.locator("#door-verdict")


def test_a_doors_key_verifies_and_searches_and_no_verdict_goes_stale(page, visit, server, verdict):
    visit("#photo?id=1042", make_key(server, max_fmr=1e-4).json()["key"])
    expect(page.locator("#caller")).to_have_text(re.compile("Lobby.*Door"))
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Compare", "Door"])
    rate = page.get_by_label("False-match rate")
    expect(rate.locator("option").first).to_have_text("1 in 10,000")
    pick(page, "#photo-door", TWO)
    for change in [
        lambda: page.get_by_label("Subject id").clear(),
        lambda: rate.select_option(index=1),
        lambda: pick(page, "#photo-door", STRANGER),
    ]:
        press(page, "Compare")
        expect(verdict).to_contain_text(re.compile("The photo matches: 1042.*a comparison only"))
        expect(verdict).to_have_attribute("data-tone", "plain")
        change()
        expect(verdict).to_contain_text("No answer yet")
    press(page, "Compare")
    expect(verdict).to_contain_text(re.compile("Denied.*Nobody who may enter"))
    expect(page.get_by_role("alert").filter(has_text=re.compile("."))).to_have_count(0)


def test_a_refusal_gives_its_reason(page, visit, server, verdict):
    update(server, "1042", suspended=True)
    visit("#photo")
    pick(page, "#photo-door", TWO)
    for subject, reason in [("..", "Enter an id"), ("7", "Nobody is"), ("1042", "suspended")]:
        page.get_by_label("Subject id").fill(subject)
        press(page, "Compare")
        expect(verdict).to_contain_text(re.compile(f"Denied.*{reason}"))
    follow(page, "Open this person")
    expect(button(page, "Reinstate")).to_be_visible()


def test_a_reader_types_each_badge_over_the_last(page, visit, verdict):
    visit("#photo")
    pick(page, "#photo-door", TWO)
    page.get_by_label("Subject id").focus()
    for badge, outcome in [("1001", "Nobody is enrolled"), ("1042", "matches: 1042")]:
        page.keyboard.type(f"{badge}\n")
        expect(verdict).to_contain_text(outcome)


def test_a_double_click_or_a_held_key_is_one_try(page, visit, server, proxy, verdict):
    visit("#photo?id=1042")
    pick(page, "#photo-door", STRANGER)
    button(page, "Compare").dblclick()
    expect(verdict).to_contain_text("Denied")
    # The second click of a double click, after a quick reply.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(verdict).to_contain_text("Denied")
    assert proxy.count("POST .*/verify") == 1
    for _ in range(3):
        page.keyboard.down("Enter")
        expect(verdict).to_contain_text("Denied")
    assert server.get(path_of("1042")).json()["failures"] == 2


def test_a_late_or_missing_reply_admits_nobody(page, visit, proxy, verdict):
    visit("#photo?id=1042")
    pick(page, "#photo-door", TWO)
    proxy.fail("POST .*/verify", "hold")
    with page.expect_request(re.compile("/verify")):
        press(page, "Compare")
    with page.expect_event("requestfailed"):
        page.get_by_label("Subject id").fill("1043")
    expect(verdict).to_contain_text("No answer yet")

    page.evaluate("""() => {  // Time passes a hundred times as fast.
        const wait = setTimeout;
        window.setTimeout = (then, delay) => wait(then, delay / 100);
    }""")
    page.get_by_label("Subject id").fill("1042")
    press(page, "Compare")
    expect(verdict).to_contain_text("did not answer in 60 seconds. Treat this as denied.")
