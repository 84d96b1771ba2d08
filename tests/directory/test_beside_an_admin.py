"""A directory and an admin change the same people. The directory undoes nothing that narrowed."""

import pytest

from calls import enrol, trail, update, verify
from databases import execute
from directories import ACCESS, group, user
from photos import ONE, TWO
from servers import problem
from tenants import secret_of, using


def test_only_the_directorys_own_suspension_is_lifted(directory):
    path = f"/Users/{directory.add_user('ada', active=False)}"

    def set_active(active):
        assert directory.put(path, json=user("ada", active=active)).is_success
        shown = directory.change(path, ("replace", "active", active))["active"]
        assert shown != directory.subject("ada")["suspended"]
        return shown

    assert set_active(True)
    update(directory.admin, "ada", suspended=True)
    assert [set_active(each) for each in (True, False, True)] == [False] * 3
    update(directory.admin, "ada", suspended=False)
    assert not set_active(False)
    update(directory.admin, "ada", name="Ada")
    assert set_active(True)

    for admins_steps in ([True], [False, True]):  # Each while the directory has her inactive.
        set_active(False)
        for suspended in admins_steps:
            update(directory.admin, "ada", suspended=suspended)
        assert not set_active(True)
        update(directory.admin, "ada", suspended=False)


def test_a_joiner_with_a_leavers_user_name_does_not_revive_the_leavers_face(directory):
    path = f"/Users/{directory.add_user('jo', externalId='first', active=False)}"
    enrol(directory.admin, "jo", ONE)
    for _ in range(2):
        directory.put(path, json=user("jo", externalId="second", active=True)).raise_for_status()
        assert verify(directory.admin, "jo", TWO).json()["code"] == "inactive"


@pytest.mark.parametrize("left", [True, False])
def test_nor_do_they_inherit_badge_alone(directory, left):
    def admitted():
        return directory.admin.post("/v1/doors/badge", json={"badge": "7"}).json().get("admitted")

    path = f"/Users/{directory.add_user('jo', badges=['7'], externalId='first')}"
    update(directory.admin, "jo", badge_alone=True).raise_for_status()
    directory.put(path, json=user("jo", ["7"], externalId="first", active=not left))
    assert bool(admitted()) != left
    directory.put(path, json=user("jo", ["7"], externalId="second", active=True)).raise_for_status()
    assert not admitted()
    assert not directory.subject("jo")["badge_alone"]


def test_a_lost_badge_stays_lost(directory):
    path = f"/Users/{directory.add_user('ada', badges=['1', '2'])}"
    update(directory.admin, "ada", badges=["2", "lent"])
    directory.add_user("bob", badges=["1"])
    assert directory.change(path, ("replace", "displayName", "A"))[ACCESS] == {"badges": "2,lent"}
    directory.change(path, ("add", f"{ACCESS}:badges", "1, 2, 3"))
    assert directory.subject("ada")["badges"] == ["2", "3"]
    for _ in range(2):
        assert directory.put(path, json=user("ada", ["1", "2"])).json()[ACCESS] == {"badges": "2"}


def test_a_put_without_badges_ends_only_the_directorys_own(directory):
    path = f"/Users/{directory.add_user('ada', badges=['1'])}"
    update(directory.admin, "ada", badges=["1", "lent"])
    directory.change(path, ("replace", "displayName", "Ada"))
    directory.put(path, json=user("ada"))
    assert directory.subject("ada")["badges"] == ["lent"]
    directory.put(path, json=user("ada", []))
    assert directory.subject("ada")["badges"] == []


def test_an_id_that_an_admin_changed_is_not_changed_back(directory):
    path = f"/Users/{directory.add_user('1042')}"
    update(directory.admin, "1042", subject_id="2077")
    directory.change(path, ("replace", "displayName", "Ada"))
    assert directory.put(path, json=user("1042")).json()["userName"] == "2077"
    assert directory.put(path, json=user("ada")).json()["userName"] == "ada"


def test_dates_and_a_withdrawal_are_not_the_directorys(directory):
    enrol(directory.admin, "Ada", ONE, name="Ada", valid_until="2020-01-31", consent_method="form")
    (uid,) = directory.found("Users", 'userName eq "ada"')
    assert directory.get(f"/Users/{uid}").json()["displayName"] == "Ada"
    directory.put(f"/Users/{uid}", json=user("Ada", active=True)).raise_for_status()
    assert directory.subject("Ada")["state"] == "expired"
    update(directory.admin, "Ada", consent=None)
    directory.put(f"/Users/{uid}", json=user("Ada", active=True)).raise_for_status()
    assert directory.subject("Ada")["state"] == "consent_withdrawn"


def test_a_group_opens_its_doors_but_not_to_somebody_whom_an_admin_took_out(directory):
    def gets_in():
        with using(directory.server, door):
            return verify(directory.server, "ada", TWO).json().get("match", False)

    ada, bob = map(directory.add_user, ("ada", "bob"))
    enrol(directory.admin, "ada", ONE)
    door = secret_of(directory.server, collection=directory.collection, groups=["Lab", "Labs"])
    assert not gets_in()
    path = f"/Groups/{(group_id := directory.add_group('Lab', ada))}"
    assert gets_in()

    update(directory.admin, "ada", groups=["visitors"])
    directory.change(path, ("add", "members", [{"value": ada}]))
    directory.put(path, json=group("Labs", ada, bob)).raise_for_status()
    assert (gets_in(), directory.members(group_id)) == (False, [bob])

    directory.change(path, ("remove", f'members[value eq "{ada}"]'))
    directory.change(path, ("add", "members", [{"value": ada}]))
    assert (gets_in(), directory.subject("ada")["groups"]) == (True, ["Labs", "visitors"])


def test_a_new_group_takes_over_those_who_had_its_name(directory):
    made = [directory.admin.put(f"/v1/subjects/{n}", json={"groups": ["staff"]}) for n in "ab"]
    first, second = (each.json()["uid"] for each in made)
    group_id = directory.add_group("staff")
    assert directory.members(group_id) == [first, second]
    update(directory.admin, "a", groups=[])
    directory.put(f"/Groups/{group_id}", json=group("staff", first)).raise_for_status()
    assert [directory.subject(each)["groups"] for each in "ab"] == [[], []]


def test_a_member_whom_an_admin_erased_does_not_hold_up_the_groups_other_changes(directory):
    ada, bob = map(directory.add_user, ("ada", "bob"))
    group_id = directory.add_group("staff", ada, bob)
    directory.admin.delete("/v1/subjects/ada?erase_trail=true")
    directory.put(f"/Groups/{group_id}", json=group("staff", ada)).raise_for_status()
    assert directory.subject("bob")["groups"] == []
    assert problem(directory.admin.get("/v1/subjects/ada"))[0] == 404


def test_a_renaming_that_was_cut_short_is_finished_by_the_next_request(directory):
    ada, bob = map(directory.add_user, ("ada", "bob"))
    group_id = directory.add_group("old", ada, bob)
    begun = "UPDATE directory_groups SET name = 'new', lower_name = 'new', former_name = 'old'"
    execute(directory.server.database, begun)
    assert directory.members(group_id) == [ada, bob]
    directory.change(f"/Groups/{group_id}", ("remove", "members", [{"value": ada}]))
    assert [directory.subject(each)["groups"] for each in ("ada", "bob")] == [[], ["new"]]


def test_the_trail_has_each_change_and_no_update_that_changed_nothing(directory):
    path = f"/Users/{directory.add_user('ada', badges=['1'])}"
    for active in (True, False, False, True):
        directory.put(path, json=user("ada", ["1"], active=active))
    decisions = [decision for _, _, decision in trail(directory.admin, subject_id="ada")]
    assert decisions == ["created", "suspended", "reinstated"]
