"""The count of cores respects affinity and a container's CPU quota."""

import os

import pytest

from gaussianface import cores
from gaussianface.settings import Settings

V1 = "4:cpu,cpuacct:/docker/abc\n3:cpuset:/docker/abc\n0::/\n"
V1_PERIOD = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, 8),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "6400000 100000\n"}, 8),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "400000\n", **V1_PERIOD}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", **V1_PERIOD}, 8),
    ],
)
def test_the_default_is_one_worker_a_usable_core(groups, files, expected, tmp_path, monkeypatch):
    for name, content in (files | ({"own": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    assert Settings().workers == expected
