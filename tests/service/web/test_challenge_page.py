"""The challenge's page in Chromium alone: its languages, its look, and links that fail."""

import json
from base64 import b64encode
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from browsing import press
from calls import enrol, trail
from challenging import Challenge, turning
from clocks import clock
from fake_camera import camera_script
from gaussianface.service.routes.page import WEB
from heads import head_frame, print_frame
from photos import STRANGER, TWO, encoded
from proxies import FRAMES
from servers import PATIENCE, bearer

AXE = Path(__file__).parents[1] / "compatibility/js/node_modules/axe-core/axe.min.js"
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
FAULTS = """async (rules) => [
  ...(await axe.run({ runOnly: rules })).violations.map((each) => each.id + each.nodes[0].html),
  ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []),
]"""
SAFARI_15 = "delete AbortSignal.timeout; delete AbortSignal.prototype.throwIfAborted;"
WORDS = {
    path.stem: json.loads(path.read_text()) for path in sorted(WEB.glob("challenge/languages/*"))
}
CHALLENGE_MS = 1000 * PATIENCE


def open_page(page, proxy, challenge):
    page.goto(f"{proxy.url}challenge/{challenge.made['challenge_id']}#{challenge.token}")
    return challenge


@pytest.fixture
def branded(server):
    logo = b64encode(encoded(Image.new("RGB", (600, 200), "teal"), "PNG")).decode()
    look = {"display_name": "Nordwind Logistik & Söhne", "colour": "#ffcc00", "logo": logo}
    server.patch("/v1/collections/default", json=look).raise_for_status()
    yield server
    server.patch("/v1/collections/default", json=dict.fromkeys(look))


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci` in tests/service/compatibility/js")
@pytest.mark.parametrize(("index", "language"), [*enumerate(WORDS)])
def test_each_screen_meets_wcag_at_320_pixels(page, proxy, branded, index, language):
    words = WORDS[language]
    page.set_viewport_size({"width": 320, "height": 568})
    page.emulate_media(color_scheme=["light", "dark"][index % 2])
    page.add_init_script(camera_script(frame=lambda *_: encoded(Image.new("L", (64, 48)), "JPEG")))
    asked = {"name": "Zoë O'Neill", "consent_notice": "Kept until you leave", "lang": language}
    open_page(page, proxy, Challenge(branded, subject_id="bo", enrol=True, **asked))
    expect(page.get_by_role("banner")).to_contain_text("Nordwind")
    assert page.evaluate("document.querySelector('header img').decode().then(() => true)")
    root = "[document.documentElement.lang, document.dir]"
    assert page.evaluate(root) == [language, "rtl" if language == "ar" else "ltr"]
    page.evaluate(AXE.read_text())

    def check(key):
        expect(page.get_by_role("main")).to_contain_text(words[key])
        assert page.evaluate(FAULTS, RULES) == []

    check("enrol.kept")
    page.get_by_label(words["enrol.agree"]).check()
    press(page, words["start"])
    check("hint.more_light")
    press(page, words["cannot_turn"])
    check("cannot_turn.advice")


def test_the_page_follows_the_browser_unless_the_person_chooses(chromium, proxy, server):
    with chromium.new_context(locale="pt-BR") as context:
        open_page(page := context.new_page(), proxy, turning(server, liveness_only=True, lang="ja"))
        expect(page.get_by_role("heading")).to_have_text(WORDS["pt"]["check.title"])
        page.get_by_role("combobox").select_option("ar")
        expect(page.get_by_role("heading")).to_have_text(WORDS["ar"]["check.title"])


def test_a_cut_is_named_while_it_lasts_and_as_the_cause_of_the_failure(page, proxy, server):
    enrol(server, "ada", TWO)
    page.add_init_script(camera_script(frame=print_frame))  # Holds it at the prompt.
    open_page(page, proxy, turning(server, subject_id="ada"))
    press(page, "Start")
    expect(page.get_by_role("main")).to_contain_text("Turn your head")
    proxy.fail(FRAMES, "hold")
    expect(page.get_by_role("main")).to_contain_text("The connection was lost")
    clock.advance(25)
    proxy.mend()
    expect(page.get_by_role("heading")).to_have_text("The connection failed")


def test_a_link_that_is_too_slow_is_named_and_counts_no_try(page, proxy, server):
    enrol(server, "ada", TWO)
    before = trail(server)
    page.add_init_script(camera_script())
    page.clock.install()
    page.route("**/frames?*", lambda route: (clock.advance(3), route.continue_()))
    challenge = open_page(page, proxy, Challenge(server, subject_id="ada"))
    press(page, "Start")
    expect(page.get_by_role("main")).to_contain_text("The connection is slow")
    page.clock.run_for(8000)
    expect(page.get_by_role("main")).to_contain_text("No try was counted")
    server.delete(challenge.path)
    assert trail(server) == before


def test_safari_15_gets_through_and_a_refused_enrolment_gives_its_reason(page, proxy, server):
    enrol(server, "ada", TWO)
    page.add_init_script(SAFARI_15 + camera_script(STRANGER))
    open_page(page, proxy, turning(server, subject_id="ada", enrol=True))
    page.get_by_label("I agree").check()
    press(page, "Start")
    refusal = "another face is already enrolled"
    expect(page.get_by_role("main")).to_contain_text(refusal, timeout=CHALLENGE_MS)


def test_a_page_that_was_open_while_another_device_used_the_link_says_so(page, proxy, server):
    page.add_init_script(camera_script(STRANGER))
    invitation = open_page(page, proxy, turning(server, subject_id="cy", enrol=True))
    page.get_by_label("I agree").check()
    for _ in range(2):
        invitation.send(head_frame(0), device="other")
    press(page, "Start")
    expect(page.get_by_role("heading")).to_have_text("This link has been used")
    server.post(f"{invitation.path}/stop", headers=bearer(invitation.token))
    press(page, "Try again")
    page.get_by_label("I agree").check()
    assert invitation.look_both_ways(device="other")["passed"]
    press(page, "Start")
    expect(page.get_by_role("heading")).to_have_text("This link has been used")
    server.delete("/v1/subjects/cy")


def test_an_admin_sets_the_look_in_the_console(page, visit, branded):
    visit("#settings")
    card = page.get_by_role("region", name="Look of the face check")
    card.get_by_label("Name that people see").fill("Acme")
    broken = {"name": "logo.png", "mimeType": "image/png", "buffer": b"<svg/>"}
    card.get_by_label("Logo", exact=True).set_input_files(broken)
    press(page, "Save the look")
    expect(card).to_contain_text("not SVG")
    card.get_by_label("Logo", exact=True).set_input_files(TWO)
    press(page, "Save the look")
    expect(card).to_contain_text("Saved.")
    press(page, "Remove the logo")
    expect(card.get_by_role("img")).to_be_hidden()
    stored = branded.get("/v1/collections/default").json()
    assert (stored["display_name"], stored["colour"], stored["logo"]) == ("Acme", "#ffcc00", None)
