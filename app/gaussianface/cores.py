"""Count the cores that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The files that hold a quota and its period, in version 2 of control groups and in version 1.
QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}


def usable_cores() -> int:
    """The fewest that affinity and any CPU quota allow. A quota of 1.5 cores counts as 2."""
    has_affinity = hasattr(os, "sched_getaffinity")
    return min([len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1, *_quotas()])


def _quotas() -> Iterator[int]:
    """Those of our control group and of each above it. A container sees its own as the root."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        own = PurePosixPath(path.lstrip("/"))
        for controller in QUOTA_FILES.keys() & controllers.split(","):
            for group in (own, *own.parents):
                files = [CGROUPS / controller / group / name for name in QUOTA_FILES[controller]]
                with suppress(OSError, ValueError):  # Without a limit, the quota is "max" or -1.
                    quota, period = map(int, " ".join(file.read_text() for file in files).split())
                    if quota > 0:
                        yield math.ceil(quota / period)
