"""The blocking client and the async one get their methods from the same functions."""

import inspect
from unittest.mock import create_autospec

import pytest

from gaussianface.client import AsyncClient, Client
from gaussianface.results import Face


def test_both_clients_have_the_same_methods():
    names = [name for name in dir(Client) if not name.startswith("_")]
    assert names == [name for name in dir(AsyncClient) if not name.startswith("_")]
    for name in names:
        blocking, awaited = getattr(Client, name), getattr(AsyncClient, name)
        assert inspect.signature(blocking) == inspect.signature(awaited)
        assert inspect.iscoroutinefunction(awaited)
        assert not inspect.iscoroutinefunction(blocking)


def test_help_and_mocks_see_an_ordinary_method():
    assert Client.detect.__doc__ == "Every face, largest first."
    assert inspect.signature(Client.detect).return_annotation == list[Face]
    client = create_autospec(Client, instance=True)
    client.detect(b"photo")
    with pytest.raises(TypeError):
        client.detect()
