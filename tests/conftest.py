import gc
import shutil

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from clocks import clock
from gaussianface import Verifier
from gaussianface.cores import usable_cores
from gaussianface.training.pretrained import load_pretrained
from photos import orl_people
from released import Release
from servers import serving

pytest_plugins = ["embedding_fixtures", "subject_fixtures"]

LONG_FILES = ("commands/", "door/test_site", "service/generated/", "service/web/", "training/test_")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="of the service, while it enrols")


def pytest_xdist_auto_num_workers():
    """One more than the cores, since a test waits for a fifth of its time."""
    return usable_cores() + 1


def pytest_collection_finish():
    gc.freeze()  # Each full collection would walk through all the modules and tests.


def pytest_collection_modifyitems(items):
    """Long files go first, so that no process is left with one at the end."""
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(LONG_FILES))


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Linear algebra's idle threads spin, and would slow the servers that share the cores."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # For the commands that the tests run.
        yield


@pytest.fixture(autouse=True)
def clock_set_right():
    yield
    clock.reset()


@pytest.fixture(scope="session")
def verifier():
    return Verifier.load()


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as client:
        yield client


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """The same for all of a run's processes."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session")
def release(shared_folder):
    """The release with bundles of format 1."""
    return Release("c712b44", shared_folder)


@pytest.fixture(scope="session")
def second_release(shared_folder):
    """The release with bundles of format 2."""
    return Release("aff2968", shared_folder)


@pytest.fixture(scope="session")
def third_release(shared_folder):
    """The release with bundles of format 3, collections and the ledger."""
    return Release("59e0d2f", shared_folder)


@pytest.fixture(scope="session")
def cache(shared_folder):
    return shared_folder / "cache"


@pytest.fixture(scope="session")
def pretrained(cache):
    return load_pretrained(cache)


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Three folders of ORL people who do not overlap."""
    root, people = tmp_path_factory.mktemp("people"), list(orl_people(4).items())
    for name, share in {
        "target": people[:16],
        "source": people[16:22],
        "test": people[22:],
    }.items():
        for person, paths in share:
            (root / name / person).mkdir(parents=True)
            for path in paths[:6]:
                shutil.copy(path, root / name / person)
    return root
