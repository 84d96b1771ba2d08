"""Databases and exports from the release c712b44 open whole, and their subjects score as before."""

import copy

import pytest

from calls import identify, verify
from databases import KINDS
from released import assert_still_says
from servers import run, serving

POOR_PROBE = {"match": False, "decision": "uncertain", "warnings": ["low_information"]}


def settings_for(release, name):
    key = {"encryption_key": release.expected["encryption_key"]} if name == "encrypted" else {}
    return {"audit_retention_days": 100_000, **key}  # The frozen trail only gets older.


def assert_whole(server, release, name):
    expected = release.expected["databases"][name]
    listing = copy.deepcopy(expected["subjects"])
    if server.get("/v1/model").json()["id"] != release.bundle.manifest.id:
        for each in listing["subjects"]:
            each["needs_reenrolment"] = True
    assert_still_says(server.get("/v1/subjects").json(), listing)
    assert_still_says(server.get("/v1/audit").json(), expected["audit"])
    for each in expected["tries"]:
        reply = verify(server, each["subject_id"], release.photo(each["photo"]), fmr=each["fmr"])
        # Format 1 admitted strangers in photos this poor, so such a probe keeps only its score.
        denied = POOR_PROBE if each["photo"] == "poor.jpg" else {}
        assert_still_says(reply.json(), each["reply"] | denied)
    for each in expected["searches"]:
        reply = identify(server, release.photo(each["photo"]), fmr=each["fmr"])
        assert_still_says(reply.json(), each["reply"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["plain", "encrypted", "mixed"])
def test_a_released_database_opens_whole(release, name, kind, tmp_path):
    with (
        release.database(name, kind, tmp_path) as url,
        serving(tmp_path, database_url=url, **settings_for(release, name)) as server,
    ):
        assert_whole(server, release, name)


@pytest.mark.parametrize("name", ["plain", "encrypted"])
def test_a_released_export_imports_whole(release, name, url, tmp_path):
    settings = {"database_url": url, **settings_for(release, name)}
    assert "Imported 3 " in run("import", release.folder / f"{name}.export", **settings).stdout
    with serving(tmp_path, **settings) as server:
        assert_whole(server, release, name)
