"""A challenge says what it is for, and stores a small, checked request."""

import json

import pytest

from calls import path_of
from databases import execute
from photos import ONE
from servers import problem

LINK = {"subject_id": "ada", "enrol": "true"}


def as_form(fields):
    return {"files": {name: (None, str(value)) for name, value in fields.items()}}


def as_json(fields):
    return {"json": fields}


def stored_requests(server):
    return [
        json.loads(terms) for (terms,) in execute(server.database, "SELECT terms FROM challenges")
    ]


@pytest.fixture(autouse=True)
def no_challenges(server):
    execute(server.database, "DELETE FROM challenges")


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"params": {"kind": "turn"}},
        as_json({}),
        as_json({"search": False, "liveness_only": False}),
        as_form({"kind": "turn"}),
        as_form({"liveness_only": "false"}),
        {"content": b"--b--\r\n", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
    ],
)
def test_a_challenge_that_names_nothing_is_refused(server, request_):
    reply = server.post("/v1/challenges", **request_)
    assert problem(reply)[:2] == (422, "invalid_request")
    assert stored_requests(server) == []


@pytest.mark.parametrize("encode", [as_json, as_form])
def test_liveness_alone_must_be_asked_for_and_stand_alone(server, encode):
    alone = {"liveness_only": True}
    made = server.post("/v1/challenges", **encode(alone)).json()
    assert server.get(f"/v1/challenges/{made['challenge_id']}").json()["purpose"] == "liveness"
    for more in (
        {"subject_id": "ada"},
        {"subject_id": None},
        {"search": True},
        LINK,
        {"name": "A"},
    ):
        assert server.post("/v1/challenges", **encode(alone | more)).status_code == 422


def test_liveness_alone_takes_no_reference(server):
    form = {"data": {"liveness_only": "true"}, "files": {"reference": ONE.read_bytes()}}
    assert server.post("/v1/challenges", **form).status_code == 422


@pytest.mark.parametrize("encode", [as_json, as_form])
@pytest.mark.parametrize("field", ["groups", "name", "valid_from", "subject_id", "unknown"])
def test_long_text_is_refused_before_it_is_checked(server, encode, field):
    text = "x" * 2**20
    value = [text] if field == "groups" and encode is as_json else text
    reply = server.post("/v1/challenges", **encode(LINK | {field: value}))
    assert problem(reply) == (413, "too_large", field)
    assert stored_requests(server) == []


def test_200000_groups_are_refused(server):
    reply = server.post("/v1/challenges", **as_form(LINK | {"groups": ",".join("g" * 200_000)}))
    assert problem(reply) == (413, "too_large", "groups")


@pytest.mark.parametrize(
    ("field", "value"),
    [("name", "Ada" + " " * 1000), ("valid_from", "2030-01-01T00:00:00." + "0" * 1000)],
)
def test_text_that_would_clean_to_a_short_value_is_bounded_too(server, field, value):
    reply = server.post("/v1/challenges", json=LINK | {field: value})
    assert problem(reply) == (422, "invalid_request", field)


def test_the_checked_values_are_stored(server):
    given = {"groups": ",".join(["staff", " lab "] * 1000), "name": "  Ada   Lovelace "}
    server.post("/v1/challenges", **as_form(LINK | given)).raise_for_status()
    subject = server.get(path_of("ada")).json()
    assert (subject["groups"], subject["name"]) == (["lab", "staff"], "Ada Lovelace")
