"""The list of doors, the acceptance report, and admitting somebody by badge alone."""

import re

from playwright.sync_api import expect

from browsing import follow, press
from calls import enrol, make_key, path_of, put
from photos import orl_people
from servers import bearer


def test_doors_say_what_to_do_and_what_they_have_measured(page, visit, server, proxy):
    key, dead = (bearer(make_key(server, name).json()["key"]) for name in ("<i>Lobby", "Works"))
    people = {name: photos[0] for name, photos in list(orl_people(4).items())[:8]}
    people = {
        name: photo for name, photo in people.items() if enrol(server, name, photo).is_success
    }
    for name, photo in people.items():
        server.post(f"{path_of(name)}/verify", files={"image": photo.read_bytes()}, headers=key)
    visit_ = {"id": "a" * 8, "reason": "scene_hidden", "warnings": ["dark"]}
    body = {"status": "camera_down", "problem": "<b>No route.", "visits": [visit_]}
    server.post("/v1/doors/reports", json=body, headers=dead).raise_for_status()
    visit("#rates")
    works = page.get_by_role("region", name="Works")
    expect(works).to_contain_text(re.compile("Down.*camera's power.*<b>No route.*Room hidden"))
    door = page.get_by_role("region", name="<i>Lobby")
    expect(door).to_contain_text(re.compile(f"Working.*0 of {len(people)} tries"))

    door.get_by_text("How it tells people apart").click()
    (measured,) = [k for k in server.get("/v1/rates").json()["keys"] if k["key_name"] == "<i>Lobby"]
    figures = f"{len(people)} people, in {measured['comparisons']} .*{measured['threshold']:.2f}"
    expect(door).to_contain_text(re.compile(figures))
    assert door.locator(".column").count() == sum(map(bool, measured["histogram"]["counts"]))
    press(door, "Measure afresh")
    press(page.get_by_role("dialog"), "Forget")
    expect(door.locator(".column")).to_have_count(0)

    follow(works, "See its refusals")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Room hidden, dark.*Works")])
    page.go_back()
    follow(page, "Acceptance report")
    page.emulate_media(media="print")
    passed = door.get_by_role("row", name="Passed at the first try")
    expect(passed).to_contain_text(re.compile(rf"100% \({len(people)} of .*\d% to 100%"))
    expect(door.get_by_role("row", name="Threshold for 1 in 1,000")).to_be_visible()
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_an_admin_is_asked_before_somebody_passes_by_badge_alone(page, visit, server):
    put(server, "ada").raise_for_status()
    visit("#person?id=ada")
    box = page.get_by_label("Admit by badge alone, with no face")
    box.click()
    press(page.get_by_role("dialog"), "Admit by badge alone")
    expect(box).to_be_checked()
    expect(page.locator(".heading").get_by_text("Badge alone")).to_be_visible()
    box.click()
    expect(box).not_to_be_checked()
    assert not server.get(path_of("ada")).json()["badge_alone"]
