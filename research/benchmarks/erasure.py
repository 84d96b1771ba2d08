"""How long it takes to erase a person who has had many badges, on a large database.

They have held 50 badges and 50 ids, and have 1,000 entries. Everybody else is synthetic.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

import httpx
from pydantic import SecretStr

from gaussianface.models.bundle import Bundle
from gaussianface.settings import Settings
from gaussianface.storage.store import Store
from research.benchmarks.storage import admin_of, fill_database, scratch_database

BADGES, ENTRIES, PEOPLE = 50, 1000, 3


def long_stay(admin: httpx.Client, name: str) -> str:
    """Make the person and their history, and return their last id."""
    admin.put(f"/v1/subjects/{name}-0", json={"suspended": True}).raise_for_status()
    for number in range(1, BADGES + 1):
        changes = {"subject_id": f"{name}-{number}", "badges": [f"card-{name}-{number}"]}
        admin.patch(f"/v1/subjects/{name}-{number - 1}", json=changes).raise_for_status()
        for _ in range(ENTRIES // BADGES):  # Each is refused, and recorded.
            admin.post("/v1/challenges", json={"badge": f"card-{name}-{number}"})
    return f"{name}-{BADGES}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--subjects", type=int, default=10_000)
    parser.add_argument("--entries", type=int, default=100_000)
    arguments, bundle = parser.parse_args(), Bundle.load()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(arguments.database, Path(folder)) as url,
    ):
        store = Store(Settings.model_construct(database_url=SecretStr(url)), bundle)
        with closing(store.database):
            fill_database(store, bundle, arguments.subjects, arguments.entries)
        with admin_of(url) as admin:
            for subject_id in [long_stay(admin, f"leaver{number}") for number in range(PEOPLE)]:
                trail = admin.get(f"/v1/subjects/{subject_id}/record").json()["trail"]
                reply = admin.delete(f"/v1/subjects/{subject_id}?erase_trail=true")
                seconds = reply.raise_for_status().elapsed.total_seconds()
                assert not admin.get(f"/v1/audit?uid={trail[0]['uid']}").json()["entries"]
                print(f"{len(trail)} entries erased in {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
