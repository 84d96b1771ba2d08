"""Empty databases for the tests. PostgreSQL is the server that POSTGRESQL_FOR_TESTS names."""

import os
import select
import socket
import threading
import uuid
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
import sqlalchemy as sa

KINDS = ["sqlite", "postgresql"]


@cache
def engine_of(url):
    url = url.replace("postgresql:", "postgresql+psycopg:")
    return sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)


def execute(url, statement, **values):
    return execute_each(url, [statement], **values)[0]


def execute_each(url, statements, **values):
    """On one connection, since making one takes PostgreSQL longer than a statement does."""
    with engine_of(url).connect() as connection:
        results = [connection.execute(sa.text(each), values) for each in statements]
        return [result.all() if result.returns_rows else None for result in results]


@contextmanager
def new_database(kind, folder):
    if kind == "sqlite":
        yield f"sqlite:///{folder}/subjects.sqlite"
        return
    if not (server := os.environ.get("POSTGRESQL_FOR_TESTS")):
        pytest.skip("needs POSTGRESQL_FOR_TESTS")
    execute(server, f"CREATE DATABASE {(name := 'test_' + uuid.uuid4().hex)}")
    yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
    execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def stored_bytes(url):
    """All that the database's files and statistics hold, but for PostgreSQL's trail and log."""
    if url.startswith("sqlite"):
        file = Path(sa.make_url(url).database)
        return b"".join(each.read_bytes() for each in file.parent.glob(f"{file.name}*"))
    execute(url, "CHECKPOINT")
    files = """
        SELECT pg_read_binary_file(pg_relation_filepath(oid), 0, 1000000000, true) FROM pg_class
        WHERE relname ~ '^(faces|subjects|badges|directory_users|(unfinished_)?erasures)'
            OR relname ~ '^accounts'
            OR relname ~ '^(pg_toast_|pg_statistic$)'
    """
    samples = "SELECT CAST(pg_stats AS text) FROM pg_stats WHERE schemaname = 'public'"
    return b"".join(
        [content or b"" for (content,) in execute(url, files)]
        + [text.encode() for (text,) in execute(url, samples)]
    )


@contextmanager
def relay(url, port):
    """Pass connections on `port` to the test database, and cut them all on leaving.

    While the event that it gives is set, the connections stay open and nothing is passed on.
    """
    target, stop, frozen = sa.make_url(url), threading.Event(), threading.Event()

    def forward(listener):
        peers = {}
        while not stop.is_set():
            for ready in select.select([listener, *peers], [], [], 0.05)[0]:
                if frozen.is_set():
                    stop.wait(0.05)
                elif ready is listener:
                    near = listener.accept()[0]
                    far = socket.create_connection((target.host, target.port))
                    peers |= {near: far, far: near}
                elif ready in peers:
                    with suppress(OSError):
                        if data := ready.recv(2**20):
                            peers[ready].sendall(data)
                            continue
                    for end in (ready, peers[ready]):
                        del peers[end]
                        end.close()
        for end in peers:
            end.close()

    with socket.create_server(("127.0.0.1", port)) as listener:
        (thread := threading.Thread(target=forward, args=(listener,))).start()
        try:
            yield frozen
        finally:
            stop.set()
            thread.join()
