"""One small interface to Chromium and to a stock Firefox, for tests that run in both."""

import json
import os
import shutil
from contextlib import contextmanager, suppress

import pytest
from playwright.sync_api import Error, sync_playwright

from servers import PATIENCE, eventually, free_port

# The headless shell opens a page in a quarter of the processor time.
CHROMIUM = (
    os.environ.get("CHROMIUM")
    or shutil.which("chromium-headless-shell")
    or shutil.which("chromium")
)
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
# Marionette's own preferences turn off telemetry, updates and the other background requests.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "gfx.webrender.software": True,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Tab:
    """Finds things by the words that a user sees, and waits for them."""

    def until(self, expression):
        """Wait until a JavaScript expression is true, even if the page is replaced meanwhile."""

        def holds():
            with suppress(self.errors):
                return self.evaluate(expression)

        return eventually(holds)

    def see(self, text):
        self.until(f'document.querySelector("main").innerText.includes({json.dumps(text)})')

    def press(self, name):
        self.see(name)
        self.click(f'//*[self::button or self::label][normalize-space() = "{name}"]')


class ChromiumTab(Tab):
    errors = Error

    def __init__(self, page):
        self.page, self.visit, self.reload = page, page.goto, page.reload
        self.evaluate, self.click = page.evaluate, page.click

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})


class FirefoxTab(Tab):
    def __init__(self, browser, errors):
        self.browser, self.errors = browser, errors
        self.visit, self.reload = browser.navigate, browser.refresh

    def evaluate(self, expression):
        return self.browser.execute_script(f"return {expression}", sandbox=None)

    def click(self, xpath):
        self.browser.find_element("xpath", xpath).click()

    def resize(self, width, height):
        self.browser.set_window_rect(width=width, height=height)


@contextmanager
def chromium_tab(folder):
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or CHROMIUM")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        yield ChromiumTab(page)


@contextmanager
def firefox_tab(folder):
    errors = pytest.importorskip("marionette_driver.errors")
    if not FIREFOX:
        pytest.skip("needs firefox-esr on PATH, or FIREFOX")
    browser = pytest.importorskip("marionette_driver.marionette").Marionette(
        app="fxdesktop",
        bin=FIREFOX,
        port=free_port(),
        headless=True,
        prefs=FIREFOX_PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
        startup_timeout=PATIENCE,
    )
    try:
        browser.start_session()
        yield FirefoxTab(browser, errors.MarionetteException)
    finally:
        browser.cleanup()
