"""A disk cache of landmarks and descriptors. It holds no photo, no name and no pickle."""

import io
import sqlite3
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gaussianface.arrays import Floats


class FeatureCache:
    """Arrays by key, stored in NumPy's .npy format in one SQLite file."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(folder / "features.sqlite", timeout=600)
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, npy BLOB)")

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
