"""What a directory has sent is part of the person: shown, backed up and erased with them."""

from calls import enrol, trail, update, verify
from databases import stored_bytes
from directories import ACCESS, Directory, group, scim_error, user
from photos import ONE, TWO
from servers import eventually, run

HOME = [{"type": "work", "value": "ada@corp.example"}, {"value": "only-in-scim@home.example"}]


def test_delete_erases_the_person_and_all_that_was_sent(directory):
    database, addresses = directory.server.database, [{"streetAddress": "Never kept"}]
    uid = directory.add_user("ada", badges=["lost-9041"], emails=HOME, addresses=addresses)
    group_id = directory.add_group("staff", uid)
    enrol(directory.admin, "ada", ONE, badges="2")
    record = directory.admin.get("/v1/subjects/ada/record").json()
    assert record["directory"] == user("ada", ["lost-9041"], emails=HOME, active=True)
    assert record["other_rows"] == {"directory_members": 1}
    assert b"only-in-scim" in stored_bytes(database)
    assert b"Never kept" not in stored_bytes(database)

    assert directory.delete(f"/Users/{uid}").status_code == 204
    assert scim_error(directory.get(f"/Users/{uid}")) == (404, None)
    assert (directory.members(group_id), trail(directory.admin, subject_id="ada")) == ([], [])
    receipts = directory.admin.get("/v1/erasures?subject_id=ada").json()["erasures"]
    assert {each["kind"] for each in receipts} == {"deleted", "trail_erased"}
    eventually(lambda: b"only-in-scim" not in stored_bytes(database))
    assert b"lost-9041" not in stored_bytes(database)
    assert verify(directory.admin, "ada", TWO).json()["code"] == "not_found"
    assert directory.add_user("ada") != uid


def test_an_imported_collection_goes_on_where_it_was(directory, tmp_path):
    server, file = directory.server, tmp_path / "office.export"
    ada = directory.add_user("ada", badges=["1", "2"], emails=HOME, active=False)
    bob, cy = map(directory.add_user, ("bob", "cy"))
    group_id = directory.add_group("staff", ada, bob, cy)
    update(directory.admin, "ada", badges=["2"], groups=[])
    settings = {"database_url": server.database, "data_dir": tmp_path}
    assert run("export", file, "--collection", "office", **settings).returncode == 0
    directory.delete(f"/Users/{cy}")
    imported = run("import", file, "--as", "copy", **settings)
    assert imported.returncode == 0, imported.stderr

    with (copy := Directory(server, "copy")), copy.admin:
        assert copy.get(f"/Users/{ada}").json()["emails"] == HOME
        assert copy.found("Users", "id pr") == [ada, bob]
        again = copy.put(f"/Users/{ada}", json=user("ada", ["1", "2"], active=True)).json()
        assert (again["active"], again[ACCESS]) == (True, {"badges": "2"})
        copy.put(f"/Groups/{group_id}", json=group("staff", ada, bob)).raise_for_status()
        assert copy.members(group_id) == [bob]
    server.delete("/v1/collections/copy").raise_for_status()
