import pytest

from calls import enrol
from gaussianface.door.camera import set_up_opencv
from photos import ONE
from servers import bearer, serving


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """The person in the samples has the badge 1042."""
    set_up_opencv()
    with serving(tmp_path_factory.mktemp("service"), api_keys="chief,front-key:door") as server:
        server.headers.update(bearer("chief"))
        enrol(server, "1042", ONE).raise_for_status()
        yield server
