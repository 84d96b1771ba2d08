"""Each door says whether anything needs doing, and what."""

from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image, ImageFilter

from calls import enrol, make_key, path_of, put, trail
from challenging import Challenge, turning
from clocks import clock
from gaussianface.client import Client
from heads import head_frame, portrait
from photos import ONE, STRANGER, TWO, encoded, orl_people
from research.networks.pose.relief import Relief
from servers import bearer
from tenants import add_collection


def dark(photo):
    pixels = 0.07 * np.asarray(Image.open(photo))
    grain = np.random.default_rng(0).normal(0, 3, pixels.shape)
    return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def blurred(photo):
    return Image.open(photo).filter(ImageFilter.GaussianBlur(3))


def small(photo):
    frame = Image.new("L", (200, 200), 90)
    frame.paste(Image.open(photo).resize((19, 23), Image.Resampling.LANCZOS), (70, 70))
    return frame


def steep(photo):
    """These photos have no raised or bowed heads, so each is laid on a relief and tipped."""
    return Image.fromarray(Relief(nose_depth=0.55).rotated(*portrait(photo), 50, sideways=False)[0])


def door(server, name="Lobby", **options):
    doors = server.get("/v1/doors", params=options).raise_for_status().json()["doors"]
    return next((each for each in doors if each["name"] == name), None)


def new_key(server, name="Lobby", **limits):
    return make_key(server, name, **limits).json()["key"]


def show(server, key, photo, subject=None):
    path = f"{path_of(subject)}/verify" if subject else "/v1/identify"
    image = encoded(photo) if isinstance(photo, Image.Image) else photo.read_bytes()
    return server.post(f"{path}?fmr=1e-4", files={"image": image}, headers=bearer(key))


def report(server, key, status="online", **more):
    body = {"status": status, **more}
    server.post("/v1/doors/reports", json=body, headers=bearer(key)).raise_for_status()


def enrol_staff(server, count):
    """The photo that each shows at a door. The first two of a person were taken close together."""
    staff = {}
    for name, photos in orl_people(4).items():
        if len(staff) < count and enrol(server, name, photos[0]).is_success:
            staff[name] = photos[2]
    return staff


@pytest.mark.parametrize("running", ["sqlite"], indirect=True)
def test_a_door_that_refuses_a_third_of_its_owners_says_why_and_a_stranger_does_not(server):
    staff, words = enrol_staff(server, 18), {"dark", "blurred", "small", "steep"}
    for fault in (dark, blurred, small, steep):
        key, refused = new_key(server, fault.__name__), 0
        for number, (name, photo) in enumerate(staff.items()):  # Some poor pictures still match.
            shown = fault(photo) if 3 * refused <= number else photo
            refused += not show(server, key, shown, name).json().get("match")
        found = door(server, fault.__name__)
        assert (found["state"], found["tries"]) == ("attention", 18), found["reasons"]
        assert {word for word in words if word in found["advice"]} == {fault.__name__}
        assert found["refused"] == sum(found["reasons"].values()) == refused <= 7

    key, names = new_key(server), [*staff]
    for name in names[:4]:
        show(server, key, staff[name], name)
    for name in [names[0]] * 6 + names[1:9] + [None] * 4 + ["made-up-1", "made-up-2"]:
        show(server, key, STRANGER, name)
    found = door(server)
    assert (found["state"], found["advice"], found["refused"]) == ("ok", "", 20)


def test_a_silent_door_is_down_within_a_minute_and_says_what_it_last_reported(server):
    key = new_key(server)
    assert (door(server)["state"], door(server)["last_seen"]) == ("new", None)
    report(server, key, "camera_down", problem="It refused\x00the password.", fmr=1e-4)
    found = door(server)
    assert (found["state"], found["fmr"]) == ("down", 1e-4)
    assert "camera" in found["advice"]
    assert found["advice"].endswith("It refused the password.")
    report(server, key, "reader_tamper")
    assert door(server)["state"] == "attention"
    report(server, key)
    clock.advance(30)
    assert door(server)["advice"] == ""
    for seconds in (29, 30 * 86400):
        clock.advance(seconds)
        assert "stopped reporting" in door(server)["advice"]
    assert server.metric("door_state", door="Lobby", state="down") == 1


def test_a_new_key_of_the_same_name_is_the_same_door(server):
    for name, photo in (("ada", ONE), ("bob", STRANGER)):
        enrol(server, name, photo).raise_for_status()
    end = datetime.fromtimestamp(clock() + 3600, UTC).isoformat()
    old = make_key(server, expires_at=end).json()
    for name in ("ada", "bob"):
        show(server, old["key"], TWO, name)
    assert (door(server)["state"], "expires" in door(server)["advice"]) == ("attention", True)
    clock.advance(3601)
    assert (door(server)["state"], "has expired" in door(server)["advice"]) == ("down", True)

    key = new_key(server)
    assert [each["people"] for each in server.get("/v1/rates").json()["keys"]] == [1, 1]
    server.delete(f"/v1/keys/{old['key_id']}").raise_for_status()
    verdict = show(server, key, TWO, "bob").json()
    with Client(server.url, "chief") as admin:
        (found,) = admin.doors().doors
        assert admin.doors(since="2999-01-01").doors[0].tries == 0
    assert (found.state, found.tries, found.reasons) == ("ok", 3, {"no_match": 2})
    assert (found.fmr, found.threshold) == (1e-4, verdict["threshold"])
    assert len(trail(server, key="Lobby", decision="refused")) == 2


def test_failed_challenges_are_counted_by_door_and_reason(server):
    enrol(server, "ada", ONE).raise_for_status()
    key, labels = new_key(server), {"door": "Lobby", "reason": "timed_out"}
    before = server.metric("door_tries_total", **labels)
    for _ in range(3):
        (challenge := Challenge(server, key=key, badge="ada")).until_prompted()
        clock.advance(20)
        challenge.send(head_frame(0))
    assert turning(server, key=key, badge="ada").look_both_ways(TWO)["passed"]
    entry = server.get("/v1/audit?decision=not_live").json()["entries"][0]
    assert (entry["key_name"], entry["reason"]) == ("Lobby", "timed_out")
    assert server.metric("door_tries_total", **labels) == before + 3
    found = door(server)
    assert (found["state"], found["reasons"]) == ("ok", {"timed_out": 3})
    assert 2 < found["median_seconds"] < 10


def test_a_door_too_dark_to_begin_a_challenge_is_noticed_and_locks_nobody(server):
    enrol(server, "ada", ONE).raise_for_status()
    key, frame = new_key(server), encoded(Image.fromarray(portrait()[0] // 8), "JPEG")
    for _ in range(4):
        challenge = Challenge(server, key=key, search=True)
        assert challenge.send(frame).json()["hint"] == "more_light"
        server.delete(challenge.path).raise_for_status()
    found = door(server)
    assert (found["reasons"], "too dark" in found["advice"]) == ({"not_started": 4}, True)
    assert server.get(path_of("ada")).json()["failures"] == 0


def test_a_key_sees_only_the_doors_that_it_reaches(server):
    add_collection(server, "doors-co")
    report(server, new_key(server, "Theirs", collection="doors-co"))
    new_key(server, "Lab", groups=["lab"])
    plain, lab_admin = new_key(server), new_key(server, "Head", role="admin", groups=["lab"])
    listed = server.get("/v1/doors", headers=bearer(lab_admin)).json()["doors"]
    assert [each["name"] for each in listed] == ["Lab"]
    assert server.get("/v1/doors", headers=bearer(plain)).status_code == 403
    assert door(server, "Theirs") is None
    for key, names in [("chief", 2), (plain, 1), (lab_admin, 0)]:
        metrics = server.get("/metrics", headers=bearer(key)).text
        assert sum(f'door="{name}"' in metrics for name in ("Lobby", "Theirs")) == names
    server.delete("/v1/collections/doors-co").raise_for_status()


def test_the_acceptance_figures_count_first_tries(server):
    for name, photo in (("ada", ONE), ("bob", STRANGER)):
        enrol(server, name, photo).raise_for_status()
    put(server, "cy", badge_alone=True).raise_for_status()
    key = new_key(server)
    for name, photo in [("ada", TWO), ("bob", TWO), ("bob", STRANGER), ("nobody", TWO)]:
        show(server, key, photo, name)
    server.post("/v1/doors/badge", json={"badge": "cy"}, headers=bearer(key)).raise_for_status()
    with Client(server.url, "chief") as admin:
        (found,) = admin.acceptance().doors
        assert admin.acceptance(until="2001-01-01").doors[0].first_try is None
    assert (found.tries, found.people, found.badge_alone) == (5, 2, 1)
    first = found.first_try
    assert (first.count, first.total, round(first.low, 3)) == (1, 2, 0.095)
    assert {name: each.value for name, each in found.reasons.items()} == dict.fromkeys(
        ("no_match", "not_found"), 0.2
    )
    (threshold,) = found.thresholds
    assert (threshold.fmr, threshold.tries, threshold.others_above.count) == (1e-4, 3, 0)
    assert found.seconds.low is None
