"""What users stored with aff2968 or 59e0d2f opens whole, and gets the replies that it got then."""

import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime

import pytest

from clocks import clock
from databases import KINDS, execute, new_database
from gaussianface import Verifier
from other_clients import compare_faces, rekognition
from released import EIGHT_BIT_METHODS, assert_still_says
from servers import bearer, environment, run, serving

PROGRAM = """
import sys
from datetime import datetime
from datetime import date
import gaussianface
from gaussianface.client import Client, ServiceError

url, source, one, two, stranger = sys.argv[1:]
assert gaussianface.__file__.startswith(source)
with Client(url, "chief", timeout=120) as admin:
    assert admin.verify(one, two, fmr=1e-4, explain=True, faces_a="single").match
    assert admin.model().default_method == "fused"
    admin.enrol("1042", one, name="Zoë", valid_until=date(2099, 1, 1))
    key = admin.create_key("Lobby", "door", max_fmr=1e-4)
    with Client(url, key.key, timeout=120) as door:
        assert door.whoami().name == "Lobby"
        assert door.verify_subject("1042", [two, two]).match
        assert not door.verify_subject("1042", stranger).match
        assert door.identify(two).subject_id == "1042"
        assert 0 <= door.liveness(two).score <= 1
    assert admin.update("1042", suspended=True).status == "suspended"
    assert admin.subjects(q="zoe").total == 1
    assert len(admin.audit(key="Lobby", action="verify").entries) == 2
    # The trail's decisions of later releases must not break it.
    admin._http.put("/v1/subjects/7", json={"badge_alone": True}).raise_for_status()
    admin._http.post("/v1/doors/badge", json={"badge": "7"}).raise_for_status()
    visits = [{"id": "a" * 8, "reason": "service_down", "open": True}]
    visits.append({"id": "b" * 8, "reason": "no_face"})
    admin._http.post("/v1/doors/reports", json={"status": "online", "visits": visits})
    decisions = [each.decision for each in admin.audit(limit=3).entries]
    assert decisions == ["door_refused", "door_opened", "badge_alone"]
    assert admin.subject("7").status == "active"
    assert b"Lobby" in admin.audit_csv()
    admin.revoke_key(key.key_id)
    assert admin.keys().keys == []
    admin.delete("1042", erase_trail=True)
    try:
        admin.subject("1042")
    except ServiceError as error:
        print(error.code)
"""


@pytest.fixture(scope="module", params=["second_release", "third_release"])
def frozen(request):
    return request.getfixturevalue(request.param)


def settings_for(release, name):
    """Those with which the release served that database."""
    settings = {
        "api_keys": release.expected["admin_key"],
        "audit_retention_days": 100_000,  # The frozen trail only gets older.
        "liveness_model": release.folder / "liveness",
        "model": release.folder / ("calibrated" if name == "calibrated" else "shipped"),
    }
    if name == "encrypted":
        settings["encryption_key"] = release.expected["encryption_key"]
    return settings


def replay(server, release, name, *groups):
    """Send the recorded requests of each group in order, and compare the replies."""
    recorded = release.expected["databases"][name]
    if "challenges" in recorded:  # The third release was asked within a lock-out's wait.
        newest = recorded["listings"][1]["reply"]["entries"][0]["time"]
        clock.slow_down()
        clock.advance(datetime.fromisoformat(newest).timestamp() - clock())
    for each in (each for group in groups for each in recorded[group]):
        key = recorded["keys"].get(each["key"], release.expected["admin_key"])
        files = [
            (field, (photo, release.photo(photo).read_bytes()))
            for field, photos in each["photos"].items()
            for photo in photos
        ]
        reply = server.request(
            "POST" if files else "GET",
            each["path"],
            params=each["options"],
            files=files or None,
            headers=bearer(key) if each["path"].startswith("/v1") else {"x-api-key": key},
        )
        where = f"{each['path']} {each['options']} {each['photos']}"
        assert reply.status_code == each["status"], where
        assert_still_says(reply.json(), each["reply"], where)


@contextmanager
def frozen_database(release, name, kind, folder):
    """Without the third release's waiting link, whose id would become one more subject."""
    with release.database(name, kind, folder) as url:
        if release.folder.name == "59e0d2f":
            execute(url, "DELETE FROM challenges WHERE purpose = 'enrol'")
        yield url


@pytest.mark.parametrize("bundle", ["shipped", "calibrated"])
def test_a_released_bundle_gives_the_released_replies(frozen, bundle, tmp_path):
    folder, expected = frozen.folder, frozen.expected
    verifier = Verifier.load(folder / bundle, folder / "liveness")
    assert_still_says(verifier.card.model_dump(mode="json"), expected[f"{bundle}_card"])
    pairs = [pair for pair in expected["pairs"] if pair["bundle"] == bundle]
    assert {pair["options"]["method"] for pair in pairs} == set(verifier.card.methods)
    sensitive = [pair for pair in pairs if pair["options"]["method"] in EIGHT_BIT_METHODS]
    here = iter(frozen.replies_here(bundle, sensitive, tmp_path))
    for pair in pairs:
        verdict = verifier.verify(*map(frozen.photo, pair["photos"]), **pair["options"])
        where = f"{pair['photos']} {pair['options']}"
        assert_still_says(verdict.model_dump(mode="json"), pair["reply"], where)
        if pair in sensitive:
            released = next(here)
            assert_still_says(verdict.model_dump(mode="json"), released, where, same_processor=True)


def test_a_released_liveness_model_gives_the_released_replies(frozen):
    verifier = Verifier.load(frozen.folder / "shipped", frozen.folder / "liveness")
    for each in frozen.expected["liveness"]:
        reply = verifier.liveness([frozen.photo(name) for name in each["photos"]])
        assert_still_says(reply.model_dump(mode="json"), each["reply"], str(each["photos"]))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("plain", "postgresql"), ("encrypted", "sqlite"), ("calibrated", "sqlite")],
)
def test_a_released_database_opens_whole(frozen, name, kind, tmp_path):
    with (
        frozen_database(frozen, name, kind, tmp_path) as url,
        serving(tmp_path, database_url=url, **settings_for(frozen, name)) as server,
    ):
        replay(server, frozen, name, "listings", "tries", "searches")


@pytest.mark.parametrize(
    ("name", "kind"), [("plain", "sqlite"), *zip(["calibrated", "encrypted"], KINDS, strict=True)]
)
def test_a_released_export_imports_whole(frozen, name, kind, tmp_path):
    with new_database(kind, tmp_path) as url:
        settings = {"database_url": url, **settings_for(frozen, name)}
        imported = run("import", frozen.folder / f"{name}.export", **settings)
        assert imported.returncode == 0, imported.stderr
        with serving(tmp_path, **settings) as server:
            replay(server, frozen, name, "listings", "tries", "searches")


def test_the_first_try_after_an_upgrade_gets_the_released_decision(frozen, verifier, tmp_path):
    settings = settings_for(frozen, "plain") | {"model": "default"}
    admin = bearer(settings["api_keys"])
    tries = frozen.expected["databases"]["plain"]["tries"]
    with (
        frozen_database(frozen, "plain", "sqlite", tmp_path) as url,
        serving(tmp_path, database_url=url, **settings) as server,
    ):
        for each in (each for each in tries[:7] if each["status"] == 200):
            files = {"image": frozen.photo(each["photos"]["image"][0]).read_bytes()}
            reply = server.post(each["path"], params=each["options"], files=files, headers=admin)
            assert reply.status_code == 200, reply.text
            assert reply.json()["model"] == verifier.card.id
            assert reply.json()["match"] == each["reply"]["match"]
        waiting = server.get("/v1/subjects?needs_reenrolment=true", headers=admin).json()
        assert [each["faces"] for each in waiting["subjects"]] == [[]]


@pytest.fixture(scope="module")
def server(frozen, tmp_path_factory):
    """Serves the plain database, after the tries that the release had also answered first."""
    folder = tmp_path_factory.mktemp("release")
    with (
        frozen_database(frozen, "plain", "sqlite", folder) as url,
        serving(folder, database_url=url, **settings_for(frozen, "plain")) as server,
    ):
        replay(server, frozen, "plain", "listings", "tries", "searches")
        yield server


def test_several_frames_get_the_released_replies(server, frozen):
    replay(server, frozen, "plain", "frames")


def test_photos_of_several_people_get_the_released_replies(server, frozen):
    group = frozen.expected["databases"]["plain"]["several_faces"][3]
    if frozen.folder.name == "59e0d2f":
        # These faces are those subjects' own. That release's site threshold refused them.
        for place, owner in ((0, "Åsa"), (2, "b")):
            group["reply"]["result"][place]["subjects"] = [{"subject": owner, "similarity": 0.8}]
    replay(server, frozen, "plain", "several_faces")


def test_compare_faces_gives_the_released_replies(server, frozen, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    client = rekognition(server, frozen.expected["admin_key"])
    for each in frozen.expected["rekognition"]:
        reply = compare_faces(client, *map(frozen.photo, each["photos"]), **each["options"])
        assert_still_says(reply, each["reply"], str(each["photos"]))


def test_a_program_written_with_the_released_client_works_unchanged(frozen, tmp_path):
    source = str(frozen.folder / "source")
    photos = [frozen.photo(f"{name}.jpg") for name in ("one", "two", "stranger")]
    with serving(tmp_path, api_keys="chief", liveness_model=frozen.folder / "liveness") as server:
        program = subprocess.run(
            [sys.executable, "-c", PROGRAM, server.url, source, *photos],
            env=environment() | {"PYTHONPATH": source},
            capture_output=True,
            text=True,
        )
    assert program.stdout == "not_found\n", program.stderr
