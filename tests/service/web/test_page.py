"""The web page, in Chromium."""

import os
import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from photos import ONE, STRANGER, TWO, blank, encoded
from servers import PATIENCE, serving

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or CHROMIUM")
expect.set_options(timeout=1000 * PATIENCE / 3)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Its camera shows the person in TWO."""
    frame = Image.new("RGB", (640, 480), "grey")
    frame.paste(Image.open(TWO).resize((322, 392)), (160, 40))
    (film := tmp_path_factory.mktemp("camera") / "film.mjpeg").write_bytes(encoded(frame, "JPEG"))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*flags, f"--use-file-for-fake-video-capture={film}"]
        )


@pytest.fixture
def page(browser):
    """No test may see a script fail, or a request leave this machine."""
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE / 3)
        page, faults, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: urls.append(request.url))
        yield page
    assert faults == []
    assert [url for url in urls if not re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url)] == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pick(page, slot, path):
    with page.expect_file_chooser() as chooser:
        page.locator(slot).get_by_role("button", name="Choose").click()
    chooser.value.set_files(path)


def colours_in(page, canvas):
    return page.locator(canvas).evaluate(
        """canvas => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            return [...new Set(new Uint32Array(data.buffer))].map((each) => each.toString(16));
        }"""
    )


@pytest.mark.parametrize("width", [360, 1280])
def test_the_samples_show_a_verdict_and_why(page, client, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(client.url)
    expect(page.get_by_label("Method")).to_have_value("fused")
    press(page, "One person")
    verdict = page.locator("#compare-verdict")
    expect(verdict).to_contain_text(re.compile("The same person.*1 in 1,000.*95% range"))
    expect(page.locator("#heat")).to_be_visible()
    assert "ff8ae52f" in colours_in(page, "#photo-a canvas")  # The box's green.
    assert all(len(colours_in(page, each)) > 50 for each in ("#crop-a", "#crop-b", "#heat"))
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    page.get_by_label("Method").select_option("bc")
    page.locator("#compare-rate").select_option("0.01")
    expect(verdict).to_contain_text("No answer yet")
    with page.expect_request(re.compile("method=bc&fmr=0.01")):
        press(page, "Two people")
    expect(verdict).to_contain_text("Different people")


def test_an_error_appears_beside_the_photo_at_fault(page, client):
    page.goto(client.url)
    pick(page, "#photo-a", ONE)
    dropped = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "wall.png"));
            return transfer;
        }""",
        list(blank()),
    )
    page.dispatch_event("#photo-b .photo", "drop", {"dataTransfer": dropped})
    press(page, "Compare")
    expect(page.locator("#photo-b .error")).to_contain_text("No face was found")
    expect(page.locator("#photo-a .error")).to_be_empty()


def test_the_camera_takes_a_photo_by_keyboard_alone(page, client):
    def tab_to(locator):
        for _ in range(20):
            page.keyboard.press("Tab")
            if locator.evaluate("each => each === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail("The keyboard cannot reach it.")

    page.goto(client.url)
    with page.expect_file_chooser() as chooser:
        tab_to(page.locator("#photo-a .pick"))
    chooser.value.set_files(ONE)
    tab_to(page.locator("#photo-b .camera"))
    expect(page.locator("#photo-b .camera")).to_have_text("Take photo")
    page.keyboard.press("Enter")
    expect(page.locator("#photo-b canvas")).to_be_visible()
    tab_to(page.get_by_role("button", name="Compare"))
    expect(page.locator("#compare-verdict")).to_contain_text("The same person")


def test_with_a_key_people_are_enrolled_admitted_and_deleted(page, tmp_path):
    name, verdict = "<img src=x onerror=fail()> Zoë", page.locator("#door-verdict")
    with serving(tmp_path, api_keys="chief") as server:
        page.goto(server.url)
        page.get_by_label("needs an API key").fill("wrong")
        press(page, "Use key")
        page.get_by_label("key was refused").fill("chief")
        press(page, "Use key")
        page.get_by_role("link", name="Door").click()
        pick(page, "#photo-door", ONE)
        page.get_by_label("Subject id").fill(name)
        press(page, "Enrol")
        expect(page.locator("#subjects")).to_contain_text(name)

        pick(page, "#photo-door", STRANGER)
        press(page, "Try the door")
        expect(verdict).to_contain_text(re.compile("Denied.*Score"))
        pick(page, "#photo-door", TWO)
        page.get_by_label("Subject id").clear()
        press(page, "Try the door")
        expect(verdict).to_contain_text(f"Admitted: {name}")

        page.once("dialog", lambda dialog: dialog.accept())
        press(page, f"Delete {name}")
        expect(page.locator("#subjects-title")).to_have_text("Subjects (0)")


def test_the_api_page_renders(page, client):
    page.goto(f"{client.url}/docs")
    expect(page.locator("[data-path='/v1/identify']")).to_be_visible()
