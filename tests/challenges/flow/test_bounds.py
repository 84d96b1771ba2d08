"""A collection has a bounded number of keys, open challenges and links."""

import pytest
import sqlalchemy as sa

from calls import make_key
from clocks import clock
from databases import engine_of, execute
from gaussianface.access.named_keys import MOST_KEYS
from gaussianface.challenges.bounds import CHALLENGES, INVITATIONS
from servers import bearer, problem

ALONE, LINK = {"liveness_only": True}, {"subject_id": "ada", "enrol": True, "expires_in": 9000}
FULL = (409, "limit_reached", None)


@pytest.fixture(autouse=True)
def other_collection(server):
    clock.slow_down()
    execute(server.database, "DELETE FROM challenges")
    server.post("/v1/collections", json={"collection_id": "other"}).raise_for_status()
    yield
    server.delete("/v1/collections/other")
    execute(server.database, "DELETE FROM challenges")


def copy_row(server, table_name, row_id, count, **changes):
    """Making tens of thousands of rows through the service would take minutes."""
    with engine_of(server.database).connect() as connection:
        table = sa.Table(table_name, sa.MetaData(), autoload_with=connection)
        numbers = sa.select(sa.literal(1).label("n")).cte(recursive=True)
        numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < count))
        unique = sa.literal(f"{row_id}{changes}") + sa.cast(numbers.c.n, sa.Text)
        values = dict(table.c.items()) | {"id": unique, "digest": unique} | changes
        copies = sa.select(*(sa.type_coerce(values[c.name], c.type) for c in table.c))
        copies = copies.join_from(table, numbers, sa.true()).where(table.c.id == row_id)
        connection.execute(table.insert().from_select(table.c.keys(), copies))


def create(server, key, body, **params):
    return server.post("/v1/challenges", json=body, headers=bearer(key), params=params)


@pytest.mark.parametrize(
    ("bound", "body", "other"), [(CHALLENGES, ALONE, LINK), (INVITATIONS, LINK, ALONE)]
)
def test_a_key_cannot_use_up_its_collections_room(server, bound, body, other):
    key = make_key(server, role="enrol").json()["key"]
    first = create(server, key, body).json()["challenge_id"]
    copy_row(server, "challenges", first, bound.for_key - 2)
    last = create(server, key, body).json()["challenge_id"]
    assert problem(create(server, key, body)) == FULL
    assert create(server, key, other).status_code == 201
    assert create(server, "chief", body).status_code == 201

    server.delete(f"/v1/challenges/{last}")
    assert create(server, key, body).status_code == 201

    copy_row(server, "challenges", first, bound.for_collection - bound.for_key - 1, key="others")
    assert problem(create(server, "chief", body)) == FULL
    assert create(server, "chief", other).status_code == 201
    assert create(server, "chief", body, collection="other").status_code == 201


def test_challenges_that_have_ended_do_not_count(server):
    first = create(server, "front", ALONE).json()["challenge_id"]
    copy_row(server, "challenges", first, CHALLENGES.for_key, state="finished", outcome="{}")
    assert create(server, "front", ALONE).status_code == 201


def test_a_collection_has_a_bounded_number_of_keys(server):
    copy_row(server, "keys", make_key(server).json()["key_id"], MOST_KEYS - 2)
    last = make_key(server).json()["key_id"]
    assert problem(make_key(server)) == FULL
    assert make_key(server, collection="other").status_code == 201
    server.delete(f"/v1/keys/{last}")
    assert make_key(server).status_code == 201
