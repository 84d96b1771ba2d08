"""Bound a worker's memory, and give it back after a large photo. This acts on Linux only.

The limits on a photo's size are not enough. A header can understate what its decoder will ask
for: a TIFF of 16 x 16 pixels may be stored as one tile of 2 GB.
"""

import ctypes
import gc
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

JOB_BYTES = 1_200_000_000  # A worker at rest holds about 230 MB, so it stays under 1.5 GB.
KEPT_BYTES = 100_000_000  # Ordinary photos reuse this much, which is quicker than asking again.
STATM = Path("/proc/self/statm")
RESIDENT, ALLOCATED = 1, 5  # Its columns. `RLIMIT_DATA` limits the second.


class MemoryCap:
    """An allocation fails once it would take the process `JOB_BYTES` above its size at rest."""

    def __init__(self) -> None:
        self._inherited = resource.getrlimit(resource.RLIMIT_DATA)
        self._resident = 0

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Lift the cap while a model loads. What the process then holds is its size at rest."""
        resource.setrlimit(resource.RLIMIT_DATA, self._inherited)
        try:
            yield
        finally:
            self._resident = _bytes(RESIDENT)
            (soft, hard), cap = self._inherited, _bytes(ALLOCATED) + JOB_BYTES
            if cap > JOB_BYTES and (soft == resource.RLIM_INFINITY or cap < soft):
                resource.setrlimit(resource.RLIMIT_DATA, (cap, hard))

    def give_back(self) -> None:
        """After a job, return freed memory to the system. glibc would keep it for later use."""
        if _bytes(RESIDENT) > self._resident + KEPT_BYTES:
            gc.collect()
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                trim(0)
            self._resident = _bytes(RESIDENT)  # What is left is in use, so do not try again.


def _bytes(column: int) -> int:
    """A column of `STATM`, or 0 where the system does not say."""
    if (file := _statm()) is None:
        return 0
    return int(os.pread(file, 200, 0).split()[column]) * resource.getpagesize()


@cache
def _statm() -> int | None:
    """It stays open, since it is read after every job."""
    return os.open(STATM, os.O_RDONLY) if STATM.exists() else None
