"""How long doors wait during admin work, and how quick filters are, on a large database.

The subjects and the trail are synthetic; the door sends a real photo. PostgreSQL is the server
that POSTGRESQL_FOR_TESTS names, on which a scratch database is made and dropped.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from statistics import median

import httpx
import sqlalchemy as sa
from pydantic import SecretStr

from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.settings import PREFIX, Settings
from gaussianface.storage.store import Store
from gaussianface.storage.tables import audit, state
from research.benchmarks.search import fill
from research.benchmarks.service import running

DAY, TRAIL_DAYS, DOOR_PAUSE, BUSY_SUBJECT = 86_400, 300, 0.2, "2"
# Half the doors verify and half search, so that some pairs of common filters match nothing.
TRAIL = """
    INSERT INTO audit (time, key, action, subject_id, decision, model, score, request_id)
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :entries)
    SELECT :start + n * :step, 'door-00000000000' || (n % 4),
        CASE n % 2 WHEN 0 THEN 'verify' ELSE 'identify' END,
        CASE WHEN n % 23 = 0 THEN :busy ELSE CAST(n % :subjects * 7919 % :subjects AS text) END,
        CASE WHEN n % 1000 = 0 THEN 'locked' WHEN n % 10 = 1 THEN 'no_match' ELSE 'match' END,
        :model, n % 9973 / 1999.0, '0123456789abcdef01234567' || (10000000 + n)
    FROM numbers
"""


@contextmanager
def scratch_database(kind: str, folder: Path) -> Iterator[str]:
    if kind == "sqlite":
        yield f"sqlite:///{folder}/subjects.sqlite"
        return
    url, name = sa.make_url(os.environ["POSTGRESQL_FOR_TESTS"]), f"benchmark_{uuid.uuid4().hex}"
    with sa.create_engine(url.set(drivername="postgresql+psycopg")).connect() as server:
        server.execution_options(isolation_level="AUTOCOMMIT")
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield url.set(database=name).render_as_string(hide_password=False)
        finally:
            server.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def fill_database(store: Store, bundle: Bundle, subjects: int, entries: int) -> None:
    method, model = bundle.methods["fused"], store.registry.served_id
    with store.database.writing() as connection:
        store.registry.archive_served(connection, store.registry.model(connection, model))
        for index in audit.indexes:  # Building them afterwards is quicker.
            index.drop(connection)
        times = {"start": time.time() - (TRAIL_DAYS + 2) * DAY, "step": TRAIL_DAYS * DAY / entries}
        sizes = {"entries": entries, "subjects": subjects}
        connection.execute(sa.text(TRAIL), times | sizes | {"busy": BUSY_SUBJECT, "model": model})
        connection.exec_driver_sql("UPDATE audit SET uid = subject_id")  # As `fill` gives them.
        for index in audit.indexes:
            index.create(connection)
    fill(store, method, range(1, subjects + 1))
    store.database.empty_log()
    if not store.database.file:
        with store.database.outside_transaction() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")  # As autovacuum would have by now.


@contextmanager
def admin_of(url: str, **settings: object) -> Iterator[httpx.Client]:
    with (
        running(database_url=url, workers=1, api_keys="admin", **settings) as service,
        httpx.Client(
            base_url=f"http://127.0.0.1:{service.port}",
            headers={"Authorization": "Bearer admin"},
            timeout=600,
            trust_env=False,
        ) as client,
    ):
        yield client


def listings() -> list[str]:
    day = datetime.fromtimestamp(time.time() - (TRAIL_DAYS - 10) * DAY, UTC).date()
    filters = [
        "limit=1000",
        f"since={day}&until={day}&decision=no_match",
        f"until={day}",
        "since=2000-01-01&action=delete",
        "decision=locked&action=identify",
        "decision=match&action=unlock",
        "decision=no_match&action=verify",
        "key=door-000000000000&action=identify",
        "key=door-000000000000&decision=no_match&action=verify",
        "key=Lobby&decision=match",
        "subject_id=77&action=verify&decision=match",
        f"subject_id={BUSY_SUBJECT}&decision=inactive",
        "subject_id=nobody",
    ]
    searches = ["limit=1000", "q=EMPLOYÉ", "q=9999", "q=nobody", "needs_reenrolment=true"]
    return [f"/v1/audit?{each}" for each in filters] + [f"/v1/subjects?{each}" for each in searches]


def time_listings(admin: httpx.Client) -> None:
    for path in listings():
        seconds = [admin.get(path).raise_for_status().elapsed.total_seconds() for _ in range(3)]
        print(f"{1000 * median(seconds):5.0f} ms  {path}")


class Door:
    """Verifies and searches by turns with a named key, while some other work runs."""

    def __init__(self, admin: httpx.Client) -> None:
        samples = shipped_folder("samples")
        enrolled = {"image": (samples / "one.jpg").read_bytes()}
        admin.post("/v1/subjects/real/faces", files=enrolled).raise_for_status()
        key = admin.post("/v1/keys", json={"name": "Lobby", "role": "door"}).json()["key"]
        self._headers = {"Authorization": f"Bearer {key}"}
        self._files = {"image": (samples / "two.jpg").read_bytes()}
        fmr = admin.post("/v1/identify?fmr=1e-15", files=self._files).json()["min_fmr"]
        self._paths = ["/v1/subjects/real/verify", f"/v1/identify?fmr={fmr}"]

    def during(self, admin: httpx.Client, name: str, work: Callable[[], object]) -> None:
        done, started = threading.Event(), time.perf_counter()
        with ThreadPoolExecutor(1) as pool:
            tries = pool.submit(self._try_until, admin, done)
            try:
                work()
            finally:
                done.set()
        waits = [1000 * reply.elapsed.total_seconds() for reply in tries.result()]
        failed = sum(reply.json().get("subject_id") != "real" for reply in tries.result())
        print(
            f"| {name} | {time.perf_counter() - started:.0f} s | {len(waits)} | {failed} "
            f"| {median(waits):.0f} ms | {max(waits):.0f} ms |",
            flush=True,
        )

    def _try_until(self, client: httpx.Client, done: threading.Event) -> list[httpx.Response]:
        replies = []
        for path in cycle(self._paths):
            replies.append(client.post(path, files=self._files, headers=self._headers))
            if done.wait(DOOR_PAUSE):
                break
        return replies


def download(admin: httpx.Client, entries: int) -> None:
    with admin.stream("GET", "/v1/audit", headers={"Accept": "text/csv"}) as reply:
        assert sum(piece.count(b"\n") for piece in reply.iter_bytes()) > entries


def export_and_delete(admin: httpx.Client, url: str, file: Path) -> None:
    variables = {name: v for name, v in os.environ.items() if not name.startswith(PREFIX)}
    command = [sys.executable, "-m", "gaussianface", "export", str(file)]
    variables[f"{PREFIX}DATABASE_URL"] = url
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL) as export:
        for subject in range(100, 1000):
            time.sleep(2)
            if export.poll() is not None:
                break
            admin.delete(f"/v1/subjects/{subject}").raise_for_status()
    assert export.returncode == 0
    file.unlink()


def delete_and_scrub(admin: httpx.Client, store: Store, path: str, seconds: float) -> None:
    """Delete something, and wait for the rewrite that follows, for `seconds` at most."""
    admin.delete(path).raise_for_status()
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with store.database.reading() as connection:
            if not connection.scalar(sa.select(state.c.unscrubbed)):
                return
        time.sleep(0.5)
    print(f"The rewrite had not finished after {seconds:.0f} s.")


def await_purge(admin: httpx.Client) -> None:
    yesterday = datetime.fromtimestamp(time.time() - DAY, UTC).isoformat()
    while admin.get("/v1/audit", params={"until": yesterday, "limit": 1}).json()["entries"]:
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--subjects", type=int, default=10_000)
    parser.add_argument("--entries", type=int, default=1_000_000)
    arguments, bundle = parser.parse_args(), Bundle.load()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(arguments.database, Path(folder)) as url,
    ):
        # Made without reading the environment, which could name a real database.
        store = Store(Settings.model_construct(database_url=SecretStr(url)), bundle)
        with closing(store.database):
            fill_database(store, bundle, arguments.subjects, arguments.entries)
            with admin_of(url) as admin:
                door, file = Door(admin), Path(folder, "export")
                time_listings(admin)
                print("| Beside | It took | Tries | Failed | Median try | Longest try |")
                jobs: dict[str, Callable[[], object]] = {
                    "Nothing": lambda: time.sleep(2),
                    "Listings": lambda: [admin.get(path) for path in 3 * listings()],
                    "CSV of the whole trail": lambda: download(admin, arguments.entries),
                    # Before any other deletion, whose rewrite would put this one off for minutes.
                    "Erasure and scrub": lambda: delete_and_scrub(
                        admin, store, f"/v1/subjects/{BUSY_SUBJECT}?erase_trail=true", 60
                    ),
                    "Export, with deletions": lambda: export_and_delete(admin, url, file),
                }
                for name, job in jobs.items():
                    door.during(admin, name, job)
            with admin_of(url, audit_retention_days=1) as admin:
                door.during(admin, "Purge of the whole trail", lambda: await_purge(admin))


if __name__ == "__main__":
    main()
