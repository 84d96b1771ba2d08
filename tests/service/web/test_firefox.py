"""The console's main jobs in a stock Firefox, which Playwright cannot drive."""

import os
import shutil
from contextlib import suppress

import pytest

from browsing import ADMIN_KEY, HEIC, assert_shows, pixels_of, sideways
from calls import enrol, listed, trail
from gaussianface.imaging.decode import decode
from photos import ONE, STRANGER, TWO
from servers import PATIENCE, bearer, eventually, free_port

errors = pytest.importorskip("marionette_driver.errors")
marionette = pytest.importorskip("marionette_driver.marionette")

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr on PATH, or FIREFOX")

# Marionette's own preferences turn off telemetry, updates and the other background requests.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "gfx.webrender.software": True,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "media.navigator.streams.fake": True,  # A camera that shows a plain colour.
    "media.navigator.permission.disabled": True,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


class Tab:
    """Finds things by the words that a user sees, and waits for them."""

    def __init__(self, browser):
        self.browser = browser

    def find(self, xpath):
        def found():
            with suppress(errors.NoSuchElementException, errors.StaleElementException):
                element = self.browser.find_element("xpath", xpath)
                return element if element.is_displayed() else None

        return eventually(found)

    def see(self, text):
        self.find(f'//main//*[text()[contains(., "{text}")]]')

    def press(self, name):
        self.find(f'//*[self::button or self::a][normalize-space() = "{name}"]').click()

    def type(self, label, text):
        self.find(f'//*[@id = //label[. = "{label}"]/@for]').send_keys(text)

    def pick(self, slot, path):
        self.find(f'//*[@id = "{slot}"]')
        self.browser.find_element("css selector", f"#{slot} input").send_keys(str(path))


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory, downloads):
    folder = tmp_path_factory.mktemp("firefox")
    browser = marionette.Marionette(
        app="fxdesktop",
        bin=FIREFOX,
        port=free_port(),
        headless=True,
        prefs=PREFERENCES | {"browser.download.dir": str(downloads)},
        workspace=str(folder),
        gecko_log=str(folder / "log"),
        startup_timeout=PATIENCE,
    )
    try:
        browser.start_session({"strictFileInteractability": False})
        browser.set_window_rect(width=1200, height=1700)  # A click may miss while the page scrolls.
        yield browser
    finally:
        browser.cleanup()


@pytest.fixture
def tab(firefox, proxy):
    firefox.navigate(proxy.url)
    tab = Tab(firefox)
    tab.type("API key", ADMIN_KEY)
    tab.press("Use key")
    tab.see("No answer yet")
    yield tab
    firefox.delete_all_cookies()


def test_photos_that_firefox_misreads_are_shown_and_compared(tab, server, tmp_path):
    tab.press("Two people")
    tab.see("Different people")
    (turned := tmp_path / "turned.webp").write_bytes(sideways("WEBP"))
    tab.pick("photo-a", HEIC)
    tab.pick("photo-b", turned)
    tab.see("No answer yet")
    tab.find('//button[. = "Compare"]').click()
    tab.see("The same person")
    tab.find('//canvas[@id = "heat"]')
    files = {"image_a": HEIC.read_bytes(), "image_b": turned.read_bytes()}
    faces = server.post("/v1/verify", files=files).json()["faces"]
    for side, photo in zip("ab", (HEIC, turned), strict=True):
        script = f"return document.querySelector('#photo-{side} canvas').toDataURL()"
        pixels = pixels_of(tab.browser.execute_script(script))
        assert_shows(pixels, decode(photo), faces[side]["box"])


def test_a_person_is_enrolled_admitted_suspended_and_erased(tab, server):
    tab.press("Enrol")
    tab.pick("photo-enrol", ONE)
    tab.type("Subject id", "Zoë 7")
    tab.find('//button[. = "Enrol"]').click()
    tab.see("Enrolled Zoë 7")
    tab.pick("photo-enrol", STRANGER)
    tab.find('//button[. = "Enrol"]').click()
    tab.press("Cancel")
    tab.see("Not enrolled")

    tab.press("Door")
    tab.press("Compare a photo instead")
    tab.pick("photo-door", TWO)
    tab.find('//button[. = "Compare"]').click()
    tab.see("matches: Zoë 7")
    tab.press("Camera")
    tab.see("No answer yet")
    eventually(lambda: tab.find("//video").get_property("readyState") >= 2)
    tab.find('//button[. = "Compare"]').click()
    tab.see("No face was found")

    tab.press("People")
    tab.press("Zoë 7")
    tab.press("Suspend")
    tab.see("until you reinstate them")
    tab.press("Delete")
    tab.find('//dialog//input[@type = "checkbox"]').click()
    tab.press("Delete for good")
    tab.see("Nobody is enrolled yet.")
    assert listed(server) == trail(server, subject_id="Zoë 7") == []


def test_a_key_is_made_and_the_trail_is_downloaded(tab, server, downloads):
    enrol(server, "downloaded", ONE)
    tab.press("Keys")
    tab.type("Name", "Lobby")
    tab.press("Make key")
    secret = tab.find("//textarea[@readonly]").get_property("value")
    assert server.get("/v1/whoami", headers=bearer(secret)).json()["name"] == "Lobby"
    tab.press("Done")

    tab.press("Trail")
    tab.type("Whole subject id", "downloaded")
    tab.see("1 entry,")
    tab.press("Download CSV")
    file = downloads / "audit.csv"
    lines = eventually(lambda: file.exists() and file.read_text("utf-8-sig").splitlines())
    assert ["downloaded" in line for line in lines] == [False, True]
