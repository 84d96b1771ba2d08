"""The page at a challenge's `url`, in Chromium and Firefox, behind a proxy's path prefix."""

from collections import Counter
from urllib.parse import quote

import pytest
from PIL import Image

from calls import path_of, trail
from challenging import Challenge, turning
from clocks import clock
from fake_camera import CAMERA_MODULE, REFUSED, camera_script
from gaussianface.challenges.rules.link import MOST_ALLOWANCE
from gaussianface.challenges.rules.plan import FIRST_ANSWER_SECONDS
from heads import print_frame
from photos import STRANGER, encoded
from proxies import FRAMES, proxying
from servers import eventually
from tabs import chromium_tab, firefox_tab

PHONE, DESKTOP = (390, 664), (1280, 800)
ALL_IN_VIEW = """[...document.querySelectorAll(".challenge > *, button")].every((each) => {
    const box = each.getBoundingClientRect();
    return box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight;
})"""
LOADED = 'performance.getEntriesByType("resource").map((each) => each.name)'


@pytest.fixture
def server(open_to_other_sites):
    return open_to_other_sites


@pytest.fixture(scope="module", params=[chromium_tab, firefox_tab], ids=["chromium", "firefox"])
def tab(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


@pytest.fixture
def proxy(server, tab):
    with proxying(server) as proxy:
        proxy.preambles[CAMERA_MODULE] = camera_script()
        yield proxy
        tab.visit("about:blank")


@pytest.fixture
def visit(tab, proxy):
    def visit(challenge, size=PHONE):
        tab.resize(*size)
        tab.visit(address(proxy, challenge))
        return challenge

    return visit


def address(proxy, challenge):
    return proxy.url + challenge.made["url"].partition("/faces/")[2]


def test_a_person_follows_the_prompts_on_a_phone(server, tab, proxy, visit):
    challenge = visit(Challenge(server, subject_id="ada"))
    tab.press("Start")
    tab.see("Turn your head")
    assert tab.evaluate(ALL_IN_VIEW)
    mirrored = tab.evaluate('getComputedStyle(document.querySelector("video")).transform')
    assert mirrored == "matrix(-1, 0, 0, 1, 0, 0)"
    tab.see("The result comes from the site")
    assert challenge.outcome()["passed"]
    assert tab.evaluate("window.streams.map((each) => each.active)") == [False]
    assert all(url.startswith(proxy.url) for url in tab.evaluate(LOADED))
    assert challenge.token not in str(proxy.requests) + server.log.read_text()


def test_a_print_never_answers_the_first_prompt(server, tab, proxy, visit):
    proxy.preambles[CAMERA_MODULE] = camera_script(frame=print_frame)
    challenge = visit(Challenge(server, subject_id="ada"), DESKTOP)
    tab.press("Start")
    tab.see("Turn your head")
    assert tab.evaluate(ALL_IN_VIEW)
    sent = proxy.count(FRAMES)
    eventually(lambda: proxy.count(FRAMES) > sent + 5)
    assert tab.evaluate('document.querySelector("progress").value') == 0
    clock.advance(FIRST_ANSWER_SECONDS + MOST_ALLOWANCE)
    tab.see("go back and start again")
    assert (challenge.outcome()["passed"], challenge.outcome()["reason"]) == (False, "timed_out")
    tab.reload()
    tab.see("This link has been used")


def test_a_reload_and_a_lost_connection_cost_no_try(server, tab, proxy, visit, other_site):
    proxy.preambles[CAMERA_MODULE] = camera_script(frame=print_frame)  # Holds it at the prompt.
    before = Counter(trail(server, limit=1000))  # Earlier tests have left entries in the future.
    challenge = visit(turning(server, subject_id="ada", return_to=f"{other_site}/back"), DESKTOP)
    tab.press("Start")
    tab.see("Turn your head")
    proxy.preambles[CAMERA_MODULE] = camera_script()
    proxy.fail(FRAMES, "refuse")
    tab.reload()
    tab.see("The connection was lost")
    proxy.mend()
    tab.see("Our site")
    assert tab.evaluate("[location.href, document.referrer]") == [f"{other_site}/back", ""]
    assert challenge.outcome()["passed"]
    assert Counter(trail(server, limit=1000)) - before == {("verify", "ada", "match"): 1}


def test_a_refused_camera_and_poor_light_get_advice_and_there_is_a_way_out(
    server, tab, proxy, visit
):
    proxy.preambles[CAMERA_MODULE] = REFUSED
    challenge = visit(Challenge(server, subject_id="ada"))
    tab.press("Start")
    tab.see("The camera is not allowed")
    assert challenge.outcome()["state"] == "waiting"
    black = encoded(Image.new("RGB", (320, 240), (9, 9, 9)), "JPEG")
    proxy.preambles[CAMERA_MODULE] = camera_script(frame=lambda *_: black)
    tab.reload()
    tab.press("Start")
    tab.see("It is too dark")
    tab.press("I cannot turn my head")
    tab.see("You need another way in")
    assert challenge.outcome()["reason"] == "cannot_turn"


def test_an_expired_link_says_so_also_once_it_is_forgotten(server, tab, visit):
    challenge = Challenge(server, subject_id="late", enrol=True, expires_in=1)
    clock.advance(1)
    assert challenge.outcome()["state"] == "expired"
    visit(challenge, DESKTOP)
    tab.see("This link has expired")
    server.delete(challenge.path)
    tab.reload()
    tab.see("This link has expired")


def test_enrolling_oneself_needs_consent(server, tab, proxy, visit):
    proxy.preambles[CAMERA_MODULE] = camera_script(STRANGER)
    notice = "<b>Kept</b> until you leave"
    visit(turning(server, subject_id="bo", name="Bo <i>", enrol=True, consent_notice=notice))
    tab.see(notice)
    tab.see("This link enrols Bo <i>.")
    tab.press("I do not agree")
    tab.press("Try again")
    tab.press("Start")
    assert tab.evaluate("window.streams.length") == 0
    tab.press("I agree to have my face enrolled")
    tab.press("Start")
    tab.see("You are enrolled")
    assert server.get(path_of("bo")).json()["consent"]["notice"] == notice
    tab.evaluate("sessionStorage.clear()")  # As on another phone.
    tab.reload()
    tab.see("This link has been used")
    server.delete(path_of("bo"))


def test_an_allowed_site_embeds_the_page_and_hears_of_the_end(server, tab, proxy, other_site):
    (challenge := turning(server, subject_id="ada")).until_prompted()  # It then needs no click.
    tab.visit(f"{other_site}/?{quote(address(proxy, challenge))}")
    tab.see("gaussianface:ended")
    assert challenge.outcome()["passed"]
