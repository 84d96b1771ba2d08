"""One worker process, seen from the service."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from gaussianface.workers.jobs import Job, Outcome

# A face is too small to share between cores; whole requests are shared instead.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
SECRETS = ("GAUSSIANFACE_API_KEYS", "GAUSSIANFACE_DATABASE_URL", "GAUSSIANFACE_ENCRYPTION_KEY")
DEATH = (EOFError, OSError, ValueError, pickle.UnpicklingError)
"""What `ask` and `hear` raise once the process is gone."""


class Worker:
    """It starts to load at once, and says its first `Outcome` when it is warm."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gaussianface.workers", str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: v for name, v in os.environ.items() if name not in SECRETS} | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the service.
        )
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, job: Job) -> Outcome:
        pickle.dump(job, self._jobs)
        self._jobs.flush()
        return self.hear()

    def hear(self) -> Outcome:
        outcome: Outcome = pickle.load(self._answers)
        return outcome

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()
