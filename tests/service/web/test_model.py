"""The model's origins in the console."""

from playwright.sync_api import expect


def test_each_part_shows_its_data_teachers_and_terms(page, visit):
    visit("#settings")
    card = page.get_by_role("region", name="Where the model came from")
    card.get_by_text("Describes a face").click()
    opened = card.locator("details[open]")
    for text in ("From GaussianFace", "FairFace", "CC BY 4.0", "Espressif's face network"):
        expect(opened).to_contain_text(text)
    # This server's liveness network is the tests' own.
    card.get_by_text("Checks one frame for a print").click()
    expect(opened.last).to_contain_text("No terms were stated")
    expect(opened.last).not_to_contain_text("From GaussianFace")
