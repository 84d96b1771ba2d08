"""What each door has measured."""

import re

from playwright.sync_api import expect

from calls import enrol, make_key, path_of
from photos import orl_people
from servers import bearer


def test_a_door_shows_its_measurements_in_words_and_a_picture(page, visit, server):
    key = bearer(make_key(server, "<i>Lobby").json()["key"])
    people = {name: photos[0] for name, photos in list(orl_people(4).items())[:8]}
    people = {
        name: photo for name, photo in people.items() if enrol(server, name, photo).is_success
    }
    for name, photo in people.items():
        server.post(f"{path_of(name)}/verify", files={"image": photo.read_bytes()}, headers=key)
    visit("#rates")
    door = page.get_by_role("region", name="<i>Lobby")
    for label, rate in [("1 in 1,000", 1e-3), ("1 in 10,000", 1e-4)]:
        page.get_by_label("False-match rate").select_option(label=label)
        keys = server.get("/v1/rates", params={"fmr": rate}).json()["keys"]
        (measured,) = [each for each in keys if each["key_name"] == "<i>Lobby"]
        figures = (
            f"{len(people)} people, in {measured['comparisons']} .*{measured['threshold']:.2f}"
        )
        expect(door).to_contain_text(re.compile(f"{label} strangers.*{figures}"))
    assert door.locator(".column").count() == sum(map(bool, measured["histogram"]["counts"]))

    door.get_by_role("button", name="Measure afresh").click()
    page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(door).to_have_count(0)
    assert "<i>Lobby" not in [each["key_name"] for each in server.get("/v1/rates").json()["keys"]]
