"""A disk cache of landmarks and descriptors. It holds no photo, no name and no pickle."""

import hashlib
import io
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from gaussianface.arrays import Floats
from gaussianface.cores import usable_cores
from gaussianface.training.data.processes import parallel_map
from gaussianface.training.progress import track

LEAST_FACES_FOR_CORES = 2000  # For fewer, starting more processes takes longer than it saves.


class FeatureCache:
    """Arrays by key, stored in NumPy's .npy format in one SQLite file."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder / "features.sqlite", timeout=600)
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, npy BLOB)")

    def __getitem__(self, key: str) -> Floats:
        if (array := self.get(key)) is None:
            raise KeyError(key)
        return array

    def get(self, key: str) -> Floats | None:
        row = self._database.execute("SELECT npy FROM arrays WHERE key = ?", (key,)).fetchone()
        return np.load(io.BytesIO(row[0])) if row else None

    def put(self, arrays: Mapping[str, Floats]) -> None:
        with self._database:
            for key, array in arrays.items():
                np.save(npy := io.BytesIO(), array)
                self._database.execute("REPLACE INTO arrays VALUES (?, ?)", (key, npy.getvalue()))

    def close(self) -> None:
        self._database.close()


def cached_map(
    folder: Path,
    version: str,
    function: Callable[..., Mapping[str, Floats]],
    jobs: Sequence[Sequence[Any]],
    description: str,
    faces: int = 0,
) -> list[dict[str, Floats]]:
    """`function(*job)` for each job. Results are stored as they come, and never computed twice.

    `version` must name all that a result depends on, apart from its job. `faces` is how many faces
    the jobs describe together. A job's parts are numbers, or arrays of them.
    """
    keys = [f"{version} {_digest_of(job)}" for job in jobs]
    cores = usable_cores() if faces >= LEAST_FACES_FOR_CORES else 1
    with closing(FeatureCache(folder)) as store, parallel_map(cores) as mapped:
        missing = {k: job for k, job in zip(keys, jobs, strict=True) if store.get(k) is None}
        if missing:
            results = mapped(function, *zip(*missing.values(), strict=True))
            for result, key in zip(track(results, description, len(missing)), missing, strict=True):
                store.put({key: np.array([*result])} | {f"{key} {n}": x for n, x in result.items()})
        return [{str(name): store[f"{key} {name}"] for name in store[key]} for key in keys]


def _digest_of(job: Sequence[Any]) -> str:
    npy = io.BytesIO()
    for part in job:
        np.save(npy, np.asarray(part, order="C"), allow_pickle=False)
    return digest(npy.getvalue())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
