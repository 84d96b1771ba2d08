"""Scratch folders that do not outlast their process, even if it is killed.

They can hold templates, so two things remove them. A small process waits for the owner to end. If
that dies too, as in a power cut or with a container, `remove_abandoned` finds the folder unlocked.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX, LOCK_SUFFIX = ".gaussianface-unfinished-", ".lock"
# `read` returns when the owner's end of the pipe closes.
WAIT_AND_REMOVE = 'read -r _; rm -rf -- "$1" && rm -f -- "$2"'


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new private folder in `parent`, so that a finished file can be renamed into place."""
    if sys.platform == "win32":  # It has neither `flock` nor `sh`.
        with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as name:
            yield Path(name)
        return
    remove_abandoned(parent)
    descriptor, name = tempfile.mkstemp(LOCK_SUFFIX, PREFIX, parent)
    folder = Path(name).with_suffix("")
    remover = ["/bin/sh", "-c", WAIT_AND_REMOVE, "sh", str(folder), name]
    with (
        open(descriptor, "wb"),
        # In its own session, it is spared by a signal to the owner's process group.
        subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True),
    ):
        try:
            _lock(descriptor)
            folder.mkdir(mode=0o700)  # Only now, so that it is never seen without its lock.
            yield folder
        finally:
            _remove(folder)


def remove_abandoned(parent: Path) -> None:
    """Remove the scratch folders in `parent` whose owners have died."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError), open(f"{folder}{LOCK_SUFFIX}", "r+b") as lock:
            if folder.is_dir() and _lock(lock.fileno()):
                _remove(folder)


def _lock(descriptor: int) -> bool:
    """False if another has the lock, or if the file system has no locks."""
    import fcntl

    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():  # Otherwise the lock's file marks it for another try.
        Path(f"{folder}{LOCK_SUFFIX}").unlink(missing_ok=True)
