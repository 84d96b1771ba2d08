"""The cap on a worker's memory. The benchmark `extreme_photos` measures it on real files."""

import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap acts on Linux only.")

# NumPy reserves these arrays without touching them, so they cost nothing.
PROGRAM = """
import numpy as np
from gaussianface.workers.memory import JOB_BYTES, MemoryCap

def fits(size):
    try:
        return np.empty(size, np.uint8).size == size
    except MemoryError:
        return False

with (cap := MemoryCap()).loading():
    pass
assert fits(JOB_BYTES - 10**7) and not fits(JOB_BYTES + 10**7)
with cap.loading():
    model = np.empty(2 * JOB_BYTES, np.uint8)
assert fits(JOB_BYTES - 10**7) and not fits(JOB_BYTES + 10**7)
"""


def test_a_job_has_its_allowance_whatever_the_models_take():
    finished = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_a_served_worker_is_capped(client):

    assert 0 < client.workers()[0].rlimit(psutil.RLIMIT_DATA)[0] < 2 * 10**9
