"""A scratch folder goes with its process, however that ends, and never with another's."""

import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest

from gaussianface.backups.exporting import export_to
from gaussianface.scratch import scratch_folder
from gaussianface.storage.database import Database
from servers import eventually, serving

# An export that stops once its partial copy exists, until it is given a line.
EXPORT = """
import sys
from pathlib import Path
from gaussianface.backups import exporting

def paused(*arguments, contents=exporting._contents):
    yield from contents(*arguments)
    print(flush=True)
    input()

exporting._contents = paused
exporting.export_to(exporting.Database.in_file(Path(sys.argv[1])), Path(sys.argv[2]))
"""


@pytest.fixture
def database(tmp_path):
    with closing(Database.in_file(tmp_path / "db")) as database:
        with database.reading():  # Makes the tables.
            pass
        yield database


@pytest.fixture
def out(tmp_path):
    (out := tmp_path / "a folder's $name").mkdir()
    return out


@contextmanager
def export_under_way(database, file):
    command, pipe = [sys.executable, "-c", EXPORT, database.file, file], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as export:
        assert export.stdout.readline()
        assert list(file.parent.glob(".*/export"))
        yield export


def cut_power(export):
    for process in [*psutil.Process(export.pid).children(), export]:
        process.kill()


def names(folder):
    return sorted(each.name for each in folder.iterdir())


def test_a_killed_export_leaves_nothing(database, out):
    with export_under_way(database, out / "backup") as export:
        os.killpg(export.pid, signal.SIGKILL)
    eventually(lambda: names(out) == [])


def test_the_next_export_removes_what_a_power_cut_left_and_spares_a_running_one(database, out):
    (out / ".mine").mkdir()
    with export_under_way(database, out / "running") as running:
        with export_under_way(database, out / "cut") as cut:
            cut_power(cut)
        assert len(list(out.glob(".*/export"))) == 2
        export_to(database, out / "next")
        assert len(list(out.glob(".*/export"))) == 1
        running.communicate(b"\n")
    assert (running.returncode, names(out)) == (0, [".mine", "next", "running"])


def test_a_folder_is_private_and_is_spared_by_another_of_its_own_process(out):
    with scratch_folder(out) as first:
        with scratch_folder(out) as second:
            assert second.stat().st_mode & 0o777 == 0o700
        assert (first.exists(), second.exists()) == (True, False)
    assert names(out) == []


def test_the_service_removes_what_a_killed_container_left_in_its_data_folder(database, tmp_path):
    (data := tmp_path / "data").mkdir()
    with export_under_way(database, data / "backup") as export:
        cut_power(export)
    assert list(data.glob(".*/export"))
    with serving(tmp_path):
        eventually(lambda: not list(data.glob(".*")))
