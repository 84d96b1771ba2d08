import re

import pytest

from gaussianface.errors import SettingsError
from gaussianface.settings import read_settings
from servers import serving


def test_the_api_pages_work_under_a_prefix_whether_the_proxy_strips_it_or_not(tmp_path):
    with serving(tmp_path, root_path="faces/") as server:
        links = re.findall(r"""(?:src=|href=|url: )["'](/.*?)["']""", server.get("/docs").text)
        assert len(links) >= 3
        for link in [*links, "/faces/", "/faces/samples/one.jpg", "/faces/v1/model"]:
            assert link.startswith("/faces/")
            assert server.get(link).is_success
            assert server.get(link.removeprefix("/faces")).is_success
        assert server.get("/openapi.json").json()["servers"] == [{"url": "/faces"}]


@pytest.mark.parametrize("name", ["GAUSSIANFACE_ROOT_PATH", "GAUSSIANFACE_TIME_ZONE"])
def test_a_bad_prefix_or_zone_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "http://localhost/Paris")
    with pytest.raises(SettingsError, match=name):
        read_settings()
