"""What 1,000 collections of 100 people cost a search, and a door while another collection is busy.

The subjects are synthetic, and the door sends a real photo. PostgreSQL is the server that
POSTGRESQL_FOR_TESTS names, on which scratch databases are made and dropped.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import httpx
import numpy as np
from pydantic import SecretStr

from gaussianface.models.bundle import Bundle
from gaussianface.models.shipped import shipped_folder
from gaussianface.people.collection_admin import add_collection
from gaussianface.settings import PREFIX, Settings
from gaussianface.storage.scope import Scope, in_scope
from gaussianface.storage.store import Store
from gaussianface.storage.tables import faces, state, subjects
from research.benchmarks.search import synthetic_templates
from research.benchmarks.storage import Door, admin_of, delete_and_scrub, scratch_database

PEOPLE, SEARCHED, ENROLMENTS, LARGE = 100, 50, 100, "large"
SMALL_BOUND = 64  # Megabytes. Most first searches then have to load their collection.
PROBE = {"image": (shipped_folder("samples") / "two.jpg").read_bytes()}


@contextmanager
def filled(kind: str, bundle: Bundle, sizes: dict[str, int]) -> Iterator[tuple[str, Store]]:
    """A database with collections of these sizes, written straight into the tables."""
    templates = synthetic_templates(bundle.methods["fused"], PEOPLE, np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder, scratch_database(kind, Path(folder)) as url:
        # Made without reading the environment, which could name a real database.
        store = Store(Settings.model_construct(database_url=SecretStr(url)), bundle)
        model, now = store.registry.served_id, time.time()
        subject = {"created_at": now, "active_at": now, "failures": 0, "failed_at": 0}
        with closing(store.database):
            with store.database.writing() as connection:
                store.registry.archive_served(connection, store.registry.model(connection, model))
                for name, size in sizes.items():
                    first = add_collection(connection, id=name) + 1
                    numbers = range(first, first + size)
                    rows = [
                        {"number": n, "id": str(n), "uid": str(n), "changed": n, **subject}
                        for n in numbers
                    ]
                    sealed = [
                        {"subject": n, "id": f"face {n}", "model": model, "created_at": now}
                        | store.cipher.encrypt(templates[n % PEOPLE], str(n), f"face {n}", model)
                        for n in numbers
                    ]
                    with in_scope(Scope(first - 1)):
                        connection.execute(subjects.insert(), rows)
                        connection.execute(faces.insert(), sealed)
                    connection.execute(state.update().values(counter=numbers[-1]))
            store.database.empty_log()
            if not store.database.file:
                with store.database.outside_transaction() as connection:
                    connection.exec_driver_sql("VACUUM ANALYZE")  # As autovacuum would have by now.
            yield url, store


def search(admin: httpx.Client, collection: str) -> float:
    reply = admin.post("/v1/identify", params={"collection": collection}, files=PROBE)
    return 1000 * reply.raise_for_status().elapsed.total_seconds()


def gallery_megabytes(admin: httpx.Client) -> float:
    lines = admin.get("/metrics").text.splitlines()
    (line,) = (each for each in lines if each.startswith("gaussianface_gallery_bytes "))
    return float(line.split()[1]) / 2**20


def compare_searches(name: str, alone: httpx.Client, many: httpx.Client, ids: list[str]) -> None:
    """The two services are asked by turns, so that any other load slows both alike."""
    chosen = np.random.default_rng(0).permutation(ids)[:SEARCHED]
    for which, rounds in (("a collection's first search", 1), ("a later search", 2)):
        pairs = [(search(alone, ids[0]), search(many, str(each))) for each in [*chosen] * rounds]
        one, all_ = (median(times) for times in zip(*pairs, strict=True))
        print(
            f"{name}, {which} takes {all_:.1f} ms among {len(ids)} collections. That is "
            f"{all_ / one:.2f} times the {one:.1f} ms of one collection alone.",
            flush=True,
        )
    print(f"The galleries hold {gallery_megabytes(many):.0f} MB.", flush=True)


def command(url: str, folder: str, *arguments: str) -> None:
    variables = {name: v for name, v in os.environ.items() if not name.startswith(PREFIX)}
    variables |= {f"{PREFIX}DATABASE_URL": url, f"{PREFIX}DATA_DIR": folder}
    program = [sys.executable, "-m", "gaussianface", *arguments]
    subprocess.run(program, env=variables, stdout=subprocess.DEVNULL, check=True)


def enrol_in_bulk(admin: httpx.Client) -> None:
    """Four at a time, as `gaussianface enrol` sends them."""

    def enrol(number: int) -> None:
        path = f"/v1/subjects/new-{number}/faces?collection={LARGE}"
        admin.post(path, files=PROBE).raise_for_status()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(enrol, range(ENROLMENTS)))


def time_the_door(admin: httpx.Client, url: str, store: Store, patience: float) -> None:
    door = Door(admin)
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/export"
        jobs: dict[str, Callable[[], object]] = {
            "Nothing": lambda: time.sleep(2),
            f"{ENROLMENTS} enrolments": lambda: enrol_in_bulk(admin),
            "Its export": lambda: command(url, folder, "export", file, "--collection", LARGE),
            "Its import": lambda: command(url, folder, "import", file, "--as", "copy"),
            "Its deletion, and the rewrite": lambda: delete_and_scrub(
                admin, store, f"/v1/collections/{LARGE}", patience
            ),
        }
        print("| Beside | It took | Tries | Failed | Median try | Longest try |")
        for name, job in jobs.items():
            door.during(admin, name, job)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--collections", type=int, default=1000)
    parser.add_argument("--large", type=int, default=10_000, help="subjects in the busy one")
    parser.add_argument("--patience", type=float, default=120, help="seconds for the rewrite")
    arguments, bundle = parser.parse_args(), Bundle.load()
    ids = [f"customer-{number}" for number in range(arguments.collections)]
    sizes = dict.fromkeys(ids, PEOPLE) | {LARGE: arguments.large}
    lax = {"identify_failures_per_minute": 10**6}
    with (
        filled(arguments.database, bundle, {ids[0]: PEOPLE}) as (small_url, _),
        filled(arguments.database, bundle, sizes) as (url, store),
        admin_of(small_url, **lax) as alone,
    ):
        with admin_of(url, gallery_megabytes=SMALL_BOUND, **lax) as admin:
            compare_searches(f"Under a bound of {SMALL_BOUND} MB", alone, admin, ids)
        with admin_of(url, **lax) as admin:
            compare_searches("Under the default bound", alone, admin, ids)
            time_the_door(admin, url, store, arguments.patience)


if __name__ == "__main__":
    main()
