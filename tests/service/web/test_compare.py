"""Comparing two photos, and how any photo is shown."""

import re

import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from browsing import HEIC, assert_shows, canvas_pixels, expect_alert, follow, pick, press, sideways
from gaussianface.imaging.decode import decode
from photos import ONE, STRANGER, TWO, blank, encoded, two_people


@pytest.fixture
def verdict(page):
    return page.locator("#compare-verdict")


def compare(page, first, second):
    pick(page, "#photo-a", first)
    pick(page, "#photo-b", second)
    press(page, "Compare")


def test_the_samples_show_a_verdict_and_why(page, client, verdict):
    page.goto(client.url)
    expect(page.locator("#caller")).to_have_text(re.compile("No key.*Admin"))
    expect(page.get_by_label("Method")).to_have_value("fused")
    press(page, "One person")
    expect(verdict).to_contain_text(re.compile("The same person.*1 in 1,000.*measured.*95% range"))
    assert all(canvas_pixels(page, each).std() > 10 for each in ("#crop-a", "#crop-b", "#heat"))

    page.get_by_label("Method").select_option("bc")
    expect(verdict).to_contain_text("No answer yet")
    expect(page.locator("#heat")).to_be_hidden()
    page.get_by_label("False-match rate").select_option("0.01")
    with page.expect_request(re.compile("method=bc&fmr=0.01")):
        press(page, "Two people")
    expect(verdict).to_contain_text("Different people")


def test_a_strict_rate_is_kept_through_other_methods_and_views(page, visit, server, verdict):
    # The shipped methods all reach one lowest rate, so the page is told that `bc` goes further.
    card = server.get("/v1/model").json()
    lowest = card["min_fmr"]
    lowest["bc"] = lowest["fe"] / 10
    page.route("**/v1/model", lambda route: route.fulfill(json=card))
    visit("#compare")
    method, rate = page.get_by_label("Method"), page.get_by_label("False-match rate")
    method.select_option("bc")
    rate.select_option(index=rate.locator("option").count() - 1)
    method.select_option("fe")
    expect(page.locator(".caution:not(.bar)")).to_contain_text("This method cannot hold")
    press(page, "One person")
    expect(verdict).to_contain_text("Treat this as no match")
    method.select_option("bc")
    expect(page.locator(".caution:not(.bar)")).to_be_empty()
    assert float(rate.input_value()) == lowest["bc"]
    follow(page, "Trail")
    follow(page, "Compare")
    assert float(rate.input_value()) == lowest["bc"]


def test_photos_that_browsers_misread_are_shown_with_their_box(page, visit, server, verdict):
    visit("#compare")
    tiff = encoded(Image.open(STRANGER), "TIFF")
    for pair in [(HEIC.read_bytes(), tiff), (sideways("WEBP"), sideways("JPEG", scale=4))]:
        compare(page, *pair)
        expect(verdict).to_contain_text("The same person")
        files = dict(zip(("image_a", "image_b"), pair, strict=True))
        faces = server.post("/v1/verify", files=files).json()["faces"]
        for side, photo in zip("ab", pair, strict=True):
            pixels = canvas_pixels(page, f"#photo-{side} canvas")
            assert_shows(pixels, decode(photo), faces[side]["box"])


def test_each_fault_is_told_on_its_own_photo(page, visit, proxy, verdict, tmp_path):
    visit("#compare")
    first, second = (page.locator(f"#photo-{side} .remarks") for side in "ab")
    compare(page, blank(), blank())
    expect(first).to_contain_text("No face was found")
    expect(second).to_contain_text("No face was found")

    compare(page, ONE, blank())
    expect(second).to_contain_text("No face was found")
    expect(first).to_have_text("")

    blurred = encoded(Image.open(TWO).filter(ImageFilter.GaussianBlur(2.5)))
    compare(page, two_people(), blurred)
    expect(first).to_have_text("Several faces: only the largest was used.")
    remarks = ["The face is blurred.", "The photo shows too little of who this is."]
    expect(second.get_by_role("listitem")).to_have_text(remarks)

    with (huge := tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(60 * 2**20)
    asked = proxy.count("POST /v1/verify")
    compare(page, b"not a photo", huge)
    expect(first).to_contain_text("not an image")
    expect(second).to_contain_text("huge.jpg is over 25 MB")
    expect(verdict).to_contain_text("Treat this as no match")
    expect(page.locator(".photo canvas:visible")).to_have_count(0)
    assert proxy.count("POST /v1/verify") == asked


def test_a_dropped_photo_replaces_a_verdict_that_is_on_its_way(page, visit, proxy, verdict):
    visit("#compare")
    proxy.fail("POST /v1/verify", "hold")
    with page.expect_request(re.compile("v1/verify")):
        press(page, "One person")
    dropped = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "other.jpg"));
            return transfer;
        }""",
        list(STRANGER.read_bytes()),
    )
    with page.expect_event("requestfailed"):
        page.dispatch_event("#photo-b", "drop", {"dataTransfer": dropped})
    proxy.mend()
    expect(verdict).to_contain_text("No answer yet")
    press(page, "Compare")
    expect(verdict).to_contain_text("Different people")


def test_the_photo_on_screen_is_judged_even_if_its_file_changes(page, visit, verdict, tmp_path):
    (file := tmp_path / "frame.jpg").write_bytes(STRANGER.read_bytes())
    visit("#compare")
    pick(page, "#photo-a", ONE)
    pick(page, "#photo-b", file)
    expect(page.locator("#photo-b canvas")).to_be_visible()
    file.write_bytes(TWO.read_bytes())
    press(page, "Compare")
    expect(verdict).to_contain_text("Different people")


def test_failures_of_the_other_requests_are_told_and_can_be_retried(page, visit, proxy, verdict):
    proxy.fail("GET /v1/model", "refuse")
    visit("#compare")
    expect_alert(page, "HTTP 502")
    proxy.mend()
    press(page, "Try again")

    proxy.fail("POST /v1/preview", "refuse")
    press(page, "One person")
    expect(page.locator("#photo-a .error")).to_contain_text("HTTP 502")
    expect(verdict).to_contain_text("Treat this as no match")
    assert proxy.count("POST /v1/verify") == 0
    proxy.mend()

    proxy.fail("POST /v1/align", "refuse")
    press(page, "Compare")
    expect(page.locator("#why")).to_contain_text("cannot be shown")
    expect(verdict).to_contain_text("The same person")
