"""Short ways to make collections and narrow keys, and to call with them."""

from contextlib import contextmanager

from calls import make_key
from servers import bearer


def add_collection(server, collection_id, **settings):
    reply = server.post("/v1/collections", json={"collection_id": collection_id, **settings})
    assert reply.status_code == 201, reply.text
    return reply.json()


def secret_of(server, role="door", **limits):
    reply = make_key(server, role=role, **limits)
    assert reply.status_code == 201, reply.text
    return reply.json()["key"]


@contextmanager
def using(server, key):
    """Within the block, the client sends this key."""
    before = server.headers["authorization"]
    server.headers.update(bearer(key))
    try:
        yield key
    finally:
        server.headers["authorization"] = before
