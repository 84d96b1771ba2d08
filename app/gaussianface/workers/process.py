"""The service's handle on one worker process."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from gaussianface.settings import PREFIX
from gaussianface.workers.jobs import Job, JobReply
from gaussianface.workers.messages import read_reply

# One face is too little work for several threads. The workers run requests in parallel instead.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Worker:
    """The constructor starts a process that loads the bundle in `folder` and the liveness model.

    `wait_until_ready` and `run` block, and raise `EOFError` or `OSError` if the process is gone.
    """

    def __init__(self, folder: Path, liveness_model: str) -> None:
        # A worker needs no setting, and some of them are secrets.
        variables = {n: v for n, v in os.environ.items() if not n.upper().startswith(PREFIX)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gaussianface.workers", str(folder), liveness_model],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the service.
        )
        self.pid = self._process.pid
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def wait_until_ready(self) -> JobReply:
        return read_reply(self._replies)

    def run(self, job: Job) -> JobReply:
        pickle.dump(job, self._jobs)
        self._jobs.flush()
        return read_reply(self._replies, job.function)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._jobs, self._replies):
            with suppress(OSError):
                pipe.close()
