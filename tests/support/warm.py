"""The process that `forked.py` forks. It has imported the package and loaded the shipped bundle.

Those two steps are most of a command's start. The tests of the README, the doors, the wheel and
the container start the service from nothing.
"""

import gc
import os
import subprocess
import sys
import time
import traceback
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace

import dlib

from gaussianface import Verifier
from gaussianface.commands.cli import app
from gaussianface.models.bundle import Bundle, bundle_folder
from gaussianface.service import application, state
from gaussianface.workers import __main__ as worker
from gaussianface.workers import process

IMPORTED_ON_USE = [
    "alembic.command",
    "gaussianface.bulk_enrolment.sending",
    "gaussianface.training.build",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "uvicorn",
]


def run(arguments, variables, output, errors, clock):
    """Become `gaussianface ARGUMENTS`. Its standard output and error are added to two files."""
    _set_environment(variables)
    for stream, path in enumerate((output, errors), 1):
        with path.open("a") as file:
            os.dup2(file.fileno(), stream)
    state.Service = partial(state.Service, clock=clock)
    process.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": _start_worker})
    app(arguments, prog_name="gaussianface")


def _set_environment(variables):
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()


def _start_worker(command, **options):
    """Fork the first workers. A fork is unsafe once threads run, so later ones start as usual."""
    if len(sys._current_frames()) == 1:
        options["preexec_fn"] = partial(_become_worker, command, options["env"])
    return subprocess.Popen(command, **options)


def _become_worker(command, variables):
    """Never returns, so the command itself is not run."""
    try:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # `Popen` returns once its own pipe closes.
        _set_environment(variables)
        sys.argv = command[command.index("gaussianface.workers") :]
        sys.stdin = open(0)  # noqa: SIM115
        gc.enable()
        worker.main()
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _load_the_shipped_bundle_once():
    load, shipped = Bundle.load, Bundle.load()
    Verifier(shipped).warm_up()
    Bundle.load = lambda name="default": (
        shipped if bundle_folder(name) == shipped.folder else load(name)
    )


for module in IMPORTED_ON_USE:
    import_module(module)
application.create_app()  # FastAPI keeps part of what it works out for each route.
_load_the_shipped_bundle_once()
dlib.get_frontal_face_detector = cache(dlib.get_frontal_face_detector)  # For bundles of format 1.
dlib.get_frontal_face_detector()
gc.freeze()  # A fork's collections would otherwise copy every page.
