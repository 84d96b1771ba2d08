"""The page at /docs."""

import numpy as np

from browsing import press
from photos import ONE, TWO


def try_out(page, client, operation):
    page.goto(f"{client.url}/docs#/Photos/{operation}")
    block = page.locator(f"#operations-Photos-{operation}")
    press(block, "Try it out")
    return block


def test_a_rate_may_have_an_exponent(page, client):
    block = try_out(page, client, "verify")
    block.get_by_placeholder("fmr").fill("1e-4")
    for index, photo in enumerate((ONE, TWO)):
        block.locator("input[type=file]").nth(index).set_input_files(photo)
    with page.expect_response("**/v1/verify?*") as reply:
        press(block, "Execute")
    assert reply.value.json()["fmr"] == 1e-4


def test_the_features_come_as_a_download(page, client):
    block = try_out(page, client, "features")
    block.locator("input[type=file]").set_input_files(ONE)
    press(block, "Execute")
    with page.expect_download() as download:
        block.get_by_role("link", name="Download file").click()
    assert np.load(download.value.path()).shape == (63, 48, 708)
