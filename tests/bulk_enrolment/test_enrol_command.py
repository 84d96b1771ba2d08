"""`gaussianface enrol` against a real server."""

import shutil

import pytest

from calls import listed, trail, verify
from photos import ONE, STRANGER, TWO, blank
from servers import bearer, free_port, run, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("enrol"), api_keys="chief,front:door") as server:
        server.headers.update(bearer("chief"))
        yield server


def test_a_list_is_enrolled_past_its_bad_rows_and_only_once(server, tmp_path):
    (tmp_path / "wall.png").write_bytes(blank())
    (staff := tmp_path / "staff.csv").write_text(
        "Staff\nID;Photo;Name;Valid until\n"
        "wall;wall.png;;\n"
        f"007;{ONE};Zoë;\n"
        f"a/\x1bb;{TWO};;\n"
        f"visitor;{STRANGER};;31.01.2020\n"
    )
    first = run("enrol", staff, "--url", server.url, api_key="chief")
    wall, bad_id, total = first.stdout.splitlines()
    assert first.returncode == 1
    assert "line 3: No face" in wall
    assert "line 5: An id has" in bad_id
    assert total == "Photos enrolled: 2. Already enrolled: 0. Failures: 2."
    assert "4/4" in first.stderr
    assert verify(server, "007", TWO).json()["match"]
    assert verify(server, "visitor", STRANGER).json()["code"] == "inactive"

    staff.write_text(f"id,photo,valid_until\n007,{ONE},\nvisitor,{STRANGER},2999-01-31\n")
    again = run("enrol", staff, "--url", server.url, api_key="chief")
    assert (again.returncode, again.stdout) == (
        0,
        "Photos enrolled: 0. Already enrolled: 2. Failures: 0.\n",
    )
    assert sorted(listed(server)) == ["007", "visitor"]
    assert len(trail(server, action="enrol")) == 2
    assert server.get("/v1/subjects/007").json()["name"] == "Zoë"
    assert verify(server, "visitor", STRANGER).json()["match"]


def test_a_folder_is_enrolled_and_two_people_under_one_id_are_pointed_out(server, tmp_path):
    (tmp_path / "mixed").mkdir()
    for photo in (ONE, STRANGER):
        shutil.copy(photo, tmp_path / "mixed")
    result = run("enrol", tmp_path, "--url", server.url, api_key="chief")
    server.delete("/v1/subjects/mixed")
    assert result.returncode == 0
    assert "stranger.jpg: enrolled, but it is unlike the other faces of mixed" in result.stdout


def test_a_wrong_key_or_address_stops_it_at_once(server):
    nowhere = f"127.0.0.1:{free_port()}"
    for url, code in ((server.url, "forbidden"), (nowhere, "unreachable")):
        result = run("enrol", ONE.parent, "--url", url, api_key="front")
        assert (result.returncode, result.stdout) == (2, "")
        assert f"Error ({code})" in result.stderr
        assert "GAUSSIANFACE_API_KEY" in result.stderr
