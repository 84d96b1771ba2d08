"""Run the command in a fork of a process that has started already, which is `warm.py`."""

import multiprocessing
import os
from functools import cache
from multiprocessing import forkserver
from unittest import mock

from clocks import clock

CONTEXT = multiprocessing.get_context("forkserver")


@cache
def _start_warm_process():
    CONTEXT.set_forkserver_preload(["warm"])
    # Python 3.11 does not give the process our `sys.path`. A fork keeps none of a pool's threads.
    paths = os.pathsep.join(filter(None, [os.path.dirname(__file__), os.getenv("PYTHONPATH")]))
    with mock.patch.dict(os.environ, PYTHONPATH=paths, OMP_NUM_THREADS="1"):
        forkserver.ensure_running()


def _run(*arguments):
    import warm

    warm.run(*arguments)


class Forked:
    """A running command, with the methods of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, variables, output, errors):
        _start_warm_process()
        self._process = CONTEXT.Process(
            target=_run, args=(arguments, variables, output, errors, clock)
        )
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()
