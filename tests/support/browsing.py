"""Short ways to work the console in Chromium, and photos that browsers misread."""

import io
from base64 import b64decode
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from playwright.sync_api import expect

from photos import STRANGER, encoded

ADMIN_KEY = "chief"
PHONE = {"width": 390, "height": 664}
MARK_COLOUR = (47, 229, 138)
HEIC = Path(__file__).parents[1] / "data" / "stranger.heic"

CAMERA_SPY = """
    window.streams = [];
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        await window.permission;
        const stream = await ask(wanted);
        window.streams.push(stream);
        return stream;
    };
"""


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    button(scope, name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def enter_key(page, key):
    page.get_by_label("API key").fill(key)
    press(page, "Use key")


def pick(page, slot, photo):
    """`photo` is a path or bytes."""
    if isinstance(photo, bytes):
        photo = {"name": "photo", "mimeType": "application/octet-stream", "buffer": photo}
    page.locator(f"{slot} input[type=file]").set_input_files(photo)


def open_camera(page, slot):
    press(page.locator(slot), "Camera")
    expect(page.locator(f"{slot} video")).to_have_js_property("readyState", 4)


def pixels_of(data_url):
    """RGB of shape (height, width, 3), from a canvas's `toDataURL()`."""
    return np.asarray(Image.open(io.BytesIO(b64decode(data_url.split(",")[1]))).convert("RGB"))


def canvas_pixels(page, selector):
    return pixels_of(page.locator(selector).evaluate("canvas => canvas.toDataURL()"))


def sideways(kind, scale=1):
    """STRANGER, off centre on a wide ground, stored on its side with EXIF to right it."""
    upright = Image.new("RGB", (720, 420), "grey")
    upright.paste(Image.open(STRANGER).resize((336, 360)), (20, 30))
    upright = upright.resize((720 * scale, 420 * scale))
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    return encoded(upright.transpose(Image.Transpose.ROTATE_90), kind, exif=exif)


def assert_shows(pixels, upright, box):
    """The canvas's `pixels` are the photo `upright`, with `box` marked on it."""
    height, width = pixels.shape[:2]
    assert abs(width / height - upright.shape[1] / upright.shape[0]) < 0.01
    expected = np.asarray(Image.fromarray(upright).resize((width, height)), float)
    assert np.abs(pixels - expected).mean() < 8
    rows, columns = np.nonzero((pixels == MARK_COLOUR).all(axis=2))
    edges = np.array([box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]])
    edges = np.clip(edges * width / upright.shape[1], 0, [width, height] * 2)
    assert np.abs([columns.min(), rows.min(), columns.max(), rows.max()] - edges).max() < 6


def expect_beside(scope, label, text):
    """The field with this label is marked as wrong, and the error that follows it holds `text`."""
    control = scope.get_by_label(label, exact=True)
    expect(control.locator("xpath=following-sibling::*[@role='alert']")).to_contain_text(text)
    expect(control).to_have_attribute("aria-invalid", "true")


def expect_alert(page, text):
    """The view that is being left may still hold other alerts, so they do not count."""
    expect(page.get_by_role("alert").filter(has_text=text)).to_be_visible()
