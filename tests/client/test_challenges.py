"""Challenges through both Python clients, and the login example that is built on them."""

import asyncio
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from calls import verify
from clocks import clock
from gaussianface.client import AsyncClient, Client, ServiceError
from heads import Follower, sweep
from photos import ONE, ROOT, STRANGER, TWO
from servers import PATIENCE, bearer, environment, eventually


@pytest.fixture
def server(open_to_other_sites):
    return open_to_other_sites


def in_time(frames):
    for frame in frames:
        clock.next_frame()
        yield frame


def test_the_blocking_client(server):
    with Client(server.url, "front", timeout=PATIENCE) as client:
        challenge = client.create_challenge(subject_id="ada", kind="turn", fmr=1e-4)
        assert challenge.token not in repr(challenge)
        assert not client.challenge(challenge.challenge_id)
        replies = [client.send_frame(challenge, frame) for frame in in_time(sweep())]
        assert replies[-1].state == "finished"
        outcome = client.challenge(challenge.challenge_id)
        assert outcome
        assert (outcome.verdict.subject_id, outcome.verdict.fmr) == ("ada", 1e-4)
        client.delete_challenge(challenge.challenge_id)
        with pytest.raises(ServiceError, match="no challenge"):
            client.challenge(challenge.challenge_id)
        for name in ("subject_id", "reference"):  # Neither may become a check of liveness alone.
            with pytest.raises(ServiceError, match=name):
                client.create_challenge(**{name: None})


def test_the_async_client(server):
    async def outcome_of(**options):
        async with AsyncClient(server.url, "front", timeout=PATIENCE) as client:
            challenge = await client.create_challenge(kind="turn", **options)
            for frame in in_time(sweep(STRANGER)):
                await client.send_frame(challenge, frame)
            return await client.challenge(challenge.challenge_id)

    pair, search = (
        asyncio.run(outcome_of(**each)) for each in ({"reference": TWO}, {"search": True})
    )
    assert (pair.live, pair.passed, pair.verdict.faces.a.image_size) == (True, False, (92, 112))
    assert (search.live, search.passed, search.verdict.subject_id) == (True, False, None)


@pytest.fixture
def browser(server, login_port):
    """Of the login example, with cookies."""
    user = {"LOGIN_USER": "ada", "LOGIN_PASSWORD": "secret", "LOGIN_PORT": str(login_port)}
    variables = environment() | user | {"FACES_URL": server.url, "FACES_KEY": "front"}
    address = f"http://127.0.0.1:{login_port}"

    def answers():
        assert example.poll() is None
        with suppress(httpx.ConnectError):
            return browser.get("/").is_success

    with (
        subprocess.Popen([sys.executable, ROOT / "examples/login.py"], env=variables) as example,
        httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as browser,
    ):
        try:
            eventually(answers)
            yield browser
        finally:
            example.terminate()


def test_the_login_needs_the_password_and_then_the_owners_face(server, browser):
    def log_in(photo):
        """Do what the page would, and return the reply at the address that it returns to."""
        reply = browser.post("/login", data={"user": "ada", "password": "secret"})
        challenge_id, token = reply.headers["location"].rpartition("/")[2].split("#")
        path, headers = f"/v1/challenges/{challenge_id}", bearer(token)
        camera, step = Follower(photo), {"state": "running", "prompt": None}
        while photo and step["state"] == "running":
            clock.next_frame()
            frame = {"image": camera(step["prompt"])}
            step = server.post(f"{path}/frames", files=frame, headers=headers).json()
        back = server.get(f"{path}/instructions", headers=headers).json()["return_to"]
        return browser.get(back, follow_redirects=True)

    assert browser.post("/login", data={"user": "ada", "password": "guess"}).status_code == 401
    assert (log_in(None).status_code, log_in(STRANGER).status_code) == (401, 401)
    assert "Welcome" not in browser.get("/").text
    assert "Welcome, ada" in log_in(ONE).text
    assert browser.get("/face").status_code == 401

    assert "Enter your user" in browser.post("/login", data={"user": "ada"}).text
    for _ in range(5):
        verify(server, "ada", STRANGER)
    locked = browser.post("/login", data={"user": "ada", "password": "secret"})
    assert (locked.status_code, "Wait 30 seconds" in locked.text) == (429, True)
