"""`gaussianface enrol` against a real server."""

import shutil

import pytest

from calls import enrol, listed, trail, verify
from gaussianface.bulk_enrolment.plan import Report
from gaussianface.bulk_enrolment.staff_list import read_staff_list
from gaussianface.errors import DatasetError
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
    expired, bad_id, wall, total = first.stdout.splitlines()
    assert first.returncode == 1
    assert "line 3: No face" in wall
    assert "line 5: An id " in bad_id
    assert "line 6: enrolled, but the end date of visitor has passed" in expired
    assert total == "Photos enrolled: 2. Already enrolled: 0. Failures: 2."
    assert "3/3" in first.stderr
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


def test_two_people_are_enrolled_under_one_id_only_by_force(server, tmp_path):
    (tmp_path / "mixed").mkdir()
    for photo in (ONE, STRANGER):
        shutil.copy(photo, tmp_path / "mixed")
    refused, forced = (
        run("enrol", tmp_path, "--url", server.url, *flags, api_key="chief")
        for flags in ([], ["--force"])
    )
    server.delete("/v1/subjects/mixed")
    assert (refused.returncode, forced.returncode) == (1, 0)
    assert "(unlike_other_faces)" in refused.stdout
    assert "stranger.jpg: enrolled, but it is unlike the other faces of mixed" in forced.stdout


def test_a_leaver_stays_out_whatever_becomes_of_the_rows_photo(server, tmp_path):
    def enrol_row(photo, until, *flags):
        (staff := tmp_path / "staff.csv").write_text(f"id,photo,valid_until\nb7,{photo},{until}\n")
        return run("enrol", staff, "--url", server.url, *flags, api_key="chief")

    enrol(server, "b7", ONE)
    left = enrol_row("gone.jpg", "2020-01-31")
    assert left.returncode == 1
    assert "only valid_until was changed, to 2020-01-31" in left.stdout
    reused = enrol_row(STRANGER, "2999-01-31")
    assert reused.returncode == 1
    assert "none of their details was changed" in reused.stdout
    assert verify(server, "b7", TWO).json()["code"] == "inactive"

    assert enrol_row(STRANGER, "2999-01-31", "--replace").returncode == 0
    assert [verify(server, "b7", each).json()["match"] for each in (TWO, STRANGER)] == [False, True]
    server.delete("/v1/subjects/b7")


def test_dates_under_a_blank_header_stop_the_run(tmp_path):
    (staff := tmp_path / "staff.csv").write_text(f"id,,photo\nb7,31/01/2020,{ONE}\n")
    with pytest.raises(DatasetError, match="column 2 holds the date 31/01/2020, and has no header"):
        read_staff_list(staff, None, Report())


def test_a_wrong_key_or_address_stops_it_at_once(server):
    nowhere = f"127.0.0.1:{free_port()}"
    for url, code in ((server.url, "forbidden"), (nowhere, "unreachable")):
        result = run("enrol", ONE.parent, "--url", url, api_key="front")
        assert (result.returncode, result.stdout) == (2, "")
        assert f"Error ({code})" in result.stderr
        assert "GAUSSIANFACE_API_KEY" in result.stderr


def test_groups_and_consent_go_into_a_collection_and_a_withdrawal_stands(server, tmp_path):
    server.post("/v1/collections", json={"collection_id": "acme", "require_consent": True})
    (staff := tmp_path / "staff.csv").write_text(
        "id,photo,Groups,Consent\n"
        f'stays,{ONE},"staff; Server room",yes\n'
        f"withdraws,{STRANGER},,31.01.2024\n"
        f"refused,{TWO},,No\n"
        f"not asked,{TWO},,\n"
    )
    command = "enrol", staff, "--url", server.url, "--collection", "acme"
    inside = {"collection": "acme"}
    assert "enrolled: 2. Already enrolled: 0. Failures: 2" in run(*command, api_key="chief").stdout
    before = server.get("/v1/subjects/stays", params=inside).json()
    assert before["groups"] == ["Server room", "staff"]
    server.patch("/v1/subjects/withdraws", params=inside, json={"consent": None})

    assert "line 3: withdraws withdrew consent" in run(*command, api_key="chief").stdout
    assert server.get("/v1/subjects/stays", params=inside).json() == before
    assert server.get("/v1/subjects/withdraws", params=inside).json()["faces"] == []
