"""How fast people arrive over SCIM, and how long a door waits meanwhile.

Each person is looked up and then created, as Entra ID and Okta do it. The door sends a real photo.
PostgreSQL is the server that POSTGRESQL_FOR_TESTS names, on which a scratch database is made.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from gaussianface.directory.schema import Access, Group, User
from research.benchmarks.storage import Door, admin_of, scratch_database

MEMBERS_A_REQUEST = 100
PATCH_OP = "urn:ietf:params:scim:api:messages:2.0:PatchOp"


class Directory:
    def __init__(self, client: httpx.Client, people: int, at_once: int) -> None:
        key = client.post("/v1/keys", json={"name": "HR", "role": "directory"}).json()["key"]
        self._client, self._headers = client, {"Authorization": f"Bearer {key}"}
        self._people, self._at_once = people, at_once
        self._uids: list[str] = []
        self._group = ""

    def add_people(self) -> None:
        with ThreadPoolExecutor(self._at_once) as threads:
            self._uids = list(threads.map(self._add_person, range(self._people)))
        assert self._call("GET", "/Users?count=0")["totalResults"] == self._people + 1

    def fill_group(self) -> None:
        group = {"schemas": [Group.__schema__], "displayName": "Staff"}
        self._group = "/Groups/" + self._call("POST", "/Groups", json=group)["id"]
        for start in range(0, self._people, MEMBERS_A_REQUEST):
            members = [{"value": uid} for uid in self._uids[start : start + MEMBERS_A_REQUEST]]
            self._patch(op="Add", path="members", value=members)

    def send_group_again(self) -> None:
        members = [{"value": uid} for uid in self._uids]
        group = {"schemas": [Group.__schema__], "displayName": "Staff", "members": members}
        assert len(self._call("PUT", self._group, json=group)["members"]) == self._people

    def rename_group(self) -> None:
        self._patch(op="Replace", path="displayName", value="Crew")
        assert self._client.get("/v1/subjects?group=Crew").json()["total"] == self._people

    def _add_person(self, number: int) -> str:
        address = f"Person.{number}@corp.example"
        found = self._call("GET", "/Users", params={"filter": f'userName eq "{address}"'})
        assert found["totalResults"] == 0
        user = {
            "schemas": [User.__schema__, Access.__schema__],
            "userName": address,
            "externalId": f"person{number}",
            "active": True,
            "name": {"givenName": "Person", "familyName": f"Number {number}"},
            "emails": [{"primary": True, "type": "work", "value": address}],
            Access.__schema__: {"badges": f"{number:08}"},
        }
        return str(self._call("POST", "/Users", json=user)["id"])

    def _patch(self, **operation: object) -> None:
        self._call("PATCH", self._group, json={"schemas": [PATCH_OP], "Operations": [operation]})

    def _call(self, method: str, path: str, **options: Any) -> Any:
        reply = self._client.request(method, f"/scim/v2{path}", headers=self._headers, **options)
        return reply.json() if reply.raise_for_status().content else None


def processor_seconds(admin: httpx.Client) -> float:
    lines = admin.get("/metrics").text.splitlines()
    (line,) = (each for each in lines if each.startswith("process_cpu_seconds_total "))
    return float(line.split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--at-once", type=int, default=4, help="requests")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_database(arguments.database, Path(folder)) as url,
        admin_of(url) as admin,
    ):
        door, directory = Door(admin), Directory(admin, arguments.people, arguments.at_once)
        jobs: dict[str, Callable[[], object]] = {
            "Nothing": lambda: time.sleep(3),
            f"{arguments.people:,} people arrive": directory.add_people,
            "They join one group": directory.fill_group,
            "The whole group is sent again": directory.send_group_again,
            "It is renamed": directory.rename_group,
        }
        print("| Beside | It took | Tries | Failed | Median try | Longest try |")
        for name, job in jobs.items():
            before = processor_seconds(admin)
            door.during(admin, name, job)
            print(f"The HTTP process used {processor_seconds(admin) - before:.1f} s of a core.")
    print(f"The load average was {os.getloadavg()[1]:.1f}.")


if __name__ == "__main__":
    main()
