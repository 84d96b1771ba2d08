"""Lists that are run again and again: badges, people without photos, returners and `--sync`."""

from datetime import datetime, timedelta

import pytest

from calls import enrol, listed, update, verify
from photos import ONE, STRANGER, TWO
from servers import bearer, run
from tenants import add_collection, secret_of, using

STAFF = [f"{number:03}" for number in range(20)]


@pytest.fixture
def server(server_on):
    """Called with the admin's key of a new collection."""
    (server := server_on("sqlite")).headers.update(bearer("chief"))
    add_collection(server, "lists")
    with using(server, secret_of(server, "admin", collection="lists")):
        yield server
    server.delete("/v1/collections/lists").raise_for_status()


@pytest.fixture
def send(server, tmp_path):
    def send(header, rows, *flags):
        (staff := tmp_path / "staff.csv").write_text("\n".join([header, *rows]))
        key = server.headers["authorization"].removeprefix("Bearer ")
        return run("enrol", staff, "--url", server.url, *flags, api_key=key)

    return send


@pytest.fixture
def staffed(server):
    for each in STAFF:
        server.put(f"/v1/subjects/{each}", json={}).raise_for_status()


def test_people_need_no_photo_and_may_swap_badges(server, send):
    header = "id,photo,badges,email"
    first = send(header, [f"ada,{ONE},1;2,ada@corp.example", "bob,,3,", "cy,gone.jpg,4,"])
    assert "Photos enrolled: 1. Already enrolled: 0. People without a photo: 1." in first.stdout
    assert (first.returncode, listed(server, state="invited")) == (1, ["bob"])
    assert listed(server, badge="2") == listed(server, q="ada@corp.example") == ["ada"]

    assert send(header, [f"ada,{ONE},3,", "bob,,1,"]).returncode == 0
    assert [listed(server, badge=each) for each in "123"] == [["bob"], [], ["ada"]]


def test_a_row_without_a_photo_does_not_revive_the_face_of_an_ids_last_holder(server, send):
    enrol(server, "7", ONE, name="Ada King", valid_until="2020-01-31")
    assert "has the face of Ada King" in send("id,name,valid_until", ["7,Bob,2999-01-31"]).stdout
    assert verify(server, "7", TWO).json()["code"] == "inactive"
    assert send("id,name,valid_until", ['7,"KING, Ada",2999-01-31']).returncode == 0
    assert verify(server, "7", TWO).json()["match"]


def test_an_ids_next_holder_does_not_inherit_badge_alone(server, send):
    ada = {"name": "Ada King", "external_id": "e1", "badge_alone": True}
    for each in "123":
        server.put(f"/v1/subjects/{each}", json=ada).raise_for_status()
    header, rows = "id,name,external_id,photo", ["1,Bob,e1,", "2,Ada King,e2,", f"3,Bob,e1,{ONE}"]
    assert send(header, rows).stdout.count("passes by badge alone") == 3
    assert send(header, ["1,Ada King,e1,", rows[2]], "--replace").returncode == 0
    assert [server.get(f"/v1/subjects/{n}").json()["badge_alone"] for n in "13"] == [True, False]


def test_somebody_who_was_erased_or_withdrew_comes_back_only_with_later_consent(server, send):
    header, people = "id,photo,consent", {"erased": ONE, "withdrew": STRANGER, "deleted": ""}
    old = [f"{name},{photo},yes" for name, photo in people.items()]
    assert send(header, old).returncode == 0
    server.delete("/v1/subjects/erased?erase_trail=true")
    server.delete("/v1/subjects/deleted")
    withdrawn_at = update(server, "withdrew", consent=None).json()["consent_withdrawn_at"]

    again = send(header, [row.replace("yes", "2024-01-31") for row in old], "--replace")
    for named in (
        "2: erased was erased at",
        "3: withdrew withdrew consent",
        "4: deleted was erased",
    ):
        assert f"line {named}" in again.stdout
    assert listed(server) == listed(server, state="consent_withdrawn") == ["withdrew"]

    server.put("/v1/subjects/erased", json={"name": "The id's next holder"})
    assert "erased was erased" in send(header, old[:1]).stdout
    with using(server, secret_of(server, "admin", groups=["staff"])):
        assert "cannot see whether deleted was erased" in send(header, old[2:]).stdout

    later = (datetime.fromisoformat(withdrawn_at) + timedelta(seconds=1)).isoformat()
    assert send(header, [row.replace("yes", later) for row in old]).returncode == 0
    assert sorted(listed(server, state="active")) == ["erased", "withdrew"]


def test_an_old_list_does_not_make_somebody_again_under_a_former_id(server, send):
    enrol(server, "1", ONE, name="Ada King")
    enrol(server, "2", STRANGER, name="Bob", consent_method="form")
    server.put("/v1/subjects/3", json={"name": "Cy"})
    update(server, "1", subject_id="1-left", suspended=True)
    update(server, "2", subject_id="22", consent=None)
    update(server, "3", subject_id="33")
    done = send("id,photo,name", [f"1,{ONE},Ada Lovelace", f"2,{STRANGER},Bob", "3,,Di"])
    assert "the id 1 was changed to 1-left" in done.stdout
    assert (done.returncode, listed(server)) == (1, ["1-left", "22", "33", "3"])


def test_a_refusal_of_consent_enrols_nobody_but_still_ends_access(server, send):
    enrol(server, "7", ONE)
    rows = [f"7,{ONE},Revoked,2020-01-31", f"8,{STRANGER},TBC,2035-01-31"]
    assert send("ID,Photo,Consent?,Expiry date", rows).returncode == 1
    assert listed(server) == listed(server, state="expired") == ["7"]


@pytest.mark.usefixtures("staffed")
def test_sync_shows_its_changes_and_suspends_at_most_a_tenth(server, send):
    rows = ["002,Renamed", *STAFF[3:], "new,Joiner"]
    preview = ["Change: 002: name", "Add: new (Joiner)", "Suspend: 000", "Suspend: 001"]
    assert send("id,name", rows, "--sync", "--dry-run").stdout.splitlines()[:-1] == preview
    too_many = send("id,name", rows[1:], "--sync")
    assert (too_many.returncode, "3 of 20" in too_many.stderr) == (2, True)
    assert listed(server, state="invited") == STAFF

    done = send("id,name", rows, "--sync")
    assert (done.returncode, done.stdout.splitlines()[:-1]) == (0, preview)
    assert listed(server, state="suspended") == STAFF[:2]

    back = send("id", ["000"], "--sync", "--allow-many-leavers")
    assert "000 is suspended, which no list undoes" in back.stdout
    assert listed(server, state="suspended") == [*STAFF, "new"]


@pytest.mark.usefixtures("staffed")
@pytest.mark.parametrize(
    ("title", "rows", "suspended"),
    [
        ("", ["001,,Friday"], ["000"]),
        ("", ["001,,1900-01-01"], ["000"]),
        ("", [",Ada,"], []),
        ("", ["001,King, Ada,2030-01-31"], []),
        ("", ["King,001,Ada"], []),
        ("", ["1.00,Ada,"], []),
        ("", ["1,Ada,"], ["000"]),
        ("", ['002,"Bob,', '001,Ada",'], ["000"]),
        ("001,Ada,\n", [], ["000"]),
    ],
)
def test_a_row_that_could_not_be_read_suspends_nobody(server, send, title, rows, suspended):
    """000 has really left. The rows are 001's, spoilt in different ways."""
    result = send(f"{title}id,name,valid_until", [*rows, *STAFF[2:]], "--sync")
    assert (result.returncode, listed(server)) == (1, STAFF)
    assert listed(server, state="suspended") == suspended
