"""Run the command in a fork of a process that has imported the service already.

The tests start hundreds of servers, and imports are half of each start. The wheel, the container
and the doors' tests start the service from nothing.
"""

import multiprocessing
import os
import time

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "gaussianface.commands.cli",
        "gaussianface.service.application",
        "psycopg",
        "sqlalchemy.dialects.postgresql",
        "uvicorn",
    ]
)


def _run(arguments, variables, log):
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    with log.open("w") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
    from gaussianface.commands.cli import app

    app(arguments, prog_name="gaussianface")


class Forked:
    """A running command, with the methods of `subprocess.Popen` that the tests use."""

    def __init__(self, arguments, variables, log):
        self._process = CONTEXT.Process(target=_run, args=(arguments, variables, log))
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join()
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()
