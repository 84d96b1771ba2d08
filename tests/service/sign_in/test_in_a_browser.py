"""Chromium signs in over TLS: an admin, a viewer, and a joiner on a phone."""

import base64
import hashlib
import json
import re

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect, sync_playwright

from browsing import PHONE, button, enter_key, expect_alert, follow, press
from calls import enrol, make_key, put
from challenging import turning
from clocks import clock
from directories import Directory
from fake_camera import camera_script
from photos import ONE, TWO
from providers import FOLDER
from servers import PATIENCE, bearer, problem
from tabs import CHROMIUM, CHROMIUM_FLAGS

AXE = (FOLDER / "node_modules/axe-core/axe.min.js").read_text
FAULTS = """async () => [
  ...(await axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag22aa"] })).violations.map((v) => v.id),
  ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []),
]"""
ROLE_BY_COOKIE = 'fetch("v1/whoami").then((reply) => reply.json()).then((who) => who.role)'
NAMES = "MAP localhost 127.0.0.1, MAP lan.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
expect.set_options(timeout=1000 * PATIENCE / 3)


@pytest.fixture(scope="module")
def chromium(certificate):
    """It trusts the one certificate."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or CHROMIUM")
    key = certificate.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    trusted = base64.b64encode(hashlib.sha256(key).digest()).decode()
    flags = [f"--host-resolver-rules={NAMES}", f"--ignore-certificate-errors-spki-list={trusted}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS + flags)


@pytest.fixture
def page(chromium):
    with chromium.new_context(viewport=PHONE) as context:
        context.set_default_timeout(1000 * PATIENCE / 3)
        faults = []
        context.on("weberror", lambda each: faults.append(each.error))
        yield context.new_page()
    assert faults == []


def title(page):
    return page.get_by_role("heading", level=1)


def at_the_provider(page, account):
    page.get_by_label("Account").fill(account)
    press(page, "Continue")


def test_a_joiner_enrols_passes_a_door_and_is_suspended(page, site):
    look = {"consent_notice": "Kept until you leave.", "display_name": "Nordwind"}
    site.patch("/v1/collections/default", json=look).raise_for_status()
    directory, door = Directory(site, "default"), make_key(site, challenge_only=True).json()["key"]
    uid = directory.add_user("joy@example.com", externalId="joy", displayName="Joy", badges=["77"])
    page.add_init_script(camera_script())
    page.goto(f"{site.url}/me")
    at_the_provider(page, "joy")
    expect(page.get_by_role("main")).to_contain_text(re.compile("not enrolled yet.*Kept until"))
    page.evaluate(AXE())
    assert page.evaluate(FAULTS) == []
    clock.slow_down()  # The person has any time to answer a prompt. Only the waits between pass.
    page.on("response", lambda reply: "/frames" in reply.url and clock.advance(0.1))
    press(page, "Enrol my face")
    page.get_by_label("I agree").check()
    press(page, "Start")
    expect(page.get_by_role("article")).to_contain_text("You are enrolled", timeout=1000 * PATIENCE)
    expect(button(page, "Enrol my face")).to_have_count(0)
    with page.expect_download() as saved:
        press(page, "Download my whole record")
    consent = json.loads(saved.value.path().read_text())["subject"]["consent"]
    assert consent["notice"] == "Kept until you leave."
    assert turning(site, key=door, badge="77").look_both_ways(TWO)["passed"]

    directory.change(f"/Users/{uid}", ("replace", "active", False))
    refused = site.post("/v1/challenges", json={"badge": "77"}, headers=bearer(door))
    assert problem(refused)[1] == "inactive"
    press(page, "Withdraw my consent")
    press(page, "Withdraw and delete my face")
    expect(title(page)).to_have_text("Your session has ended")
    follow(page, "Sign in")
    expect_alert(page, "You are suspended")


def test_a_person_withdraws_and_has_no_role_in_the_console(page, site):
    put(site, "1042", external_id="joy")
    enrol(site, "1042", ONE)
    page.goto(f"{site.url}/auth/login")
    at_the_provider(page, "joy")
    press(page, "Withdraw my consent")
    press(page, "Withdraw and delete my face")
    expect(page.get_by_role("article")).to_contain_text("You have withdrawn")
    assert site.get("/v1/subjects/1042").json()["faces"] == []
    page.goto(f"{site.url}/#people")
    expect(title(page)).to_have_text("You have no role here")
    follow(page, "Your own page")
    press(page, "Sign out")
    follow(page, "Sign in")
    expect(page.get_by_label("Account")).to_be_visible()  # The provider asks who it is again.


def test_an_admin_is_named_and_as_a_viewer_is_offered_no_change(page, site):
    site.put("/v1/subjects/77?collection=acme", json={})
    enrol(site, "1042", ONE, name="Ada")
    site.post("/v1/challenges", json={"subject_id": "new", "enrol": True})
    make_key(site)
    page.goto(f"{site.url}/#person?id=77")
    follow(page, "Sign in with your company's account")
    at_the_provider(page, "two")
    press(page, "Suspend")
    expect(page.get_by_role("main")).to_contain_text("ChangeSuspendedTwo")
    (other := page.context.new_page()).goto(f"{site.url}/#key")
    press(other, "Viewer, in every collection")
    expect(page.locator("#caller")).to_contain_text("Viewer")  # Each tab follows the session.
    page.goto(f"{site.url}/#")
    expect(title(page)).to_have_text("People")
    tabs = [each.get_attribute("href") for each in page.locator("nav a").all()]
    offered = set()
    for address in [*tabs[1:], "#invitations", "#acceptance", "#person?id=1042", "#person?id=gone"]:
        before = title(page).inner_text()
        page.goto(f"{site.url}/{address}")
        expect(title(page)).not_to_have_text(re.compile(f"^{re.escape(before)}$|cannot|could not"))
        offered |= {*page.get_by_role("main").get_by_role("button").all_inner_texts()}
    assert offered == {"Download CSV", "Download their record", "Print"}
    put(site, "1042", external_id="ada")
    other.goto(f"{site.url}/auth/login?return_to=me&afresh=true")
    at_the_provider(other, "ada")
    expect(page.locator("#caller")).to_contain_text("Ada")  # It follows a sign-in at /me too.
    page.locator("#caller").click()
    press(page, "Sign out")
    expect(title(other)).to_have_text("Your session has ended")


def test_on_a_lan_a_key_outlasts_a_reload_and_the_missing_camera_is_explained(page, server_on):
    page.goto(f"http://lan.test:{server_on('sqlite').base_url.port}/#door")
    enter_key(page, "chief")
    expect(title(page)).to_have_text("Try the door")
    page.reload()
    expect(title(page)).to_have_text("Try the door")
    expect(page.get_by_role("banner")).to_contain_text("only over HTTPS", use_inner_text=True)
    page.locator("#caller").click()
    enter_key(page, "front")  # As on a door's tablet, which must keep nothing of the admin's.
    expect(page.locator("#caller")).to_contain_text("Door")
    assert page.evaluate(ROLE_BY_COOKIE) == "door"
    press(page, "Forget this key")
    expect(title(page)).to_have_text("This service needs an API key")
    assert page.evaluate(ROLE_BY_COOKIE) is None
