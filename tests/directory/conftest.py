import pytest

from directories import Directory
from servers import bearer


@pytest.fixture
def directory(running):
    running.headers.update(bearer("chief"))
    with (directory := Directory.of_new_collection(running, "office")), directory.admin:
        yield directory
    running.delete("/v1/collections/office").raise_for_status()
