from contextlib import ExitStack

import numpy as np
import pytest

from brokers import make_certificates
from calls import enrol
from clocks import clock
from doors import ROOM
from gaussianface.client import Client
from gaussianface.door.camera.capture import set_up_opencv
from photos import ONE
from research.benchmarks.door_scenes import filmed
from research.benchmarks.door_stage import Stage
from servers import PATIENCE, bearer, serving


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """The person in the samples has the badge 1042."""
    set_up_opencv()
    with serving(tmp_path_factory.mktemp("service"), api_keys="chief,front-key:door") as server:
        server.headers.update(bearer("chief"))
        enrol(server, "1042", ONE).raise_for_status()
        yield server


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def stage(service):
    """Makes a door whose clock moves with its frames. It has seen `room` until the time 0."""
    clock.slow_down()
    service.delete("/v1/subjects/1042/lock")
    with ExitStack() as stack:

        def stage(scene, room=ROOM, key="front-key", **settings):
            client = stack.enter_context(Client(service.url, key, timeout=PATIENCE, retries=0))
            film = filmed(lambda now: room if now < 0 else scene(now), np.random.default_rng(0))
            door = Stage(client, clock.advance, film, now=-3, fps=6, **settings)
            assert door.watch(until=-0.2) == []
            door.now = 0
            return door

        yield stage
