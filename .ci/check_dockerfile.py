"""Run the Dockerfile's own install and start commands without Docker, in a clean folder.

Its absolute paths are moved into that folder. Run it as a user other than root.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def read_stages(root: Path) -> list[list[list[str]]]:
    """Each stage's instructions, as a word and its arguments."""
    text = (
        (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ").replace("${BUNDLE}", "default")
    )
    text = re.sub(r"/(opt/venv|source|data)\b", lambda path: f"{root}{path[0]}", text)
    return [
        [line.split(" ", 1) for line in stage.splitlines()[1:] if line]
        for stage in text.split("\nFROM ")[1:]
    ]


def install(stage: list[list[str]], variables: dict[str, str]) -> None:
    allowed = (CHECKOUT / ".dockerignore").read_text().split()
    for word, arguments in stage:
        if word == "WORKDIR":
            os.makedirs(arguments)
            os.chdir(arguments)
        elif word == "COPY":
            *sources, target = arguments.split()
            for source in sources:
                assert f"!{source}" in allowed, f".dockerignore hides {source}"
                copy = shutil.copytree if (CHECKOUT / source).is_dir() else shutil.copy
                copy(CHECKOUT / source, target)
        else:
            assert word == "RUN", f"{word} is not followed here"
            subprocess.run(arguments, shell=True, check=True, env=variables | {"PIP_QUIET": "1"})


def start_and_verify(last: dict[str, str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = dict(each.split("=") for each in last["ENV"].replace("$PATH", os.defpath).split())
    variables |= {"GAUSSIANFACE_PORT": str(port), "HOME": "/nonexistent"}
    health = json.loads(last["HEALTHCHECK"].partition("CMD")[2])

    def healthy() -> bool:
        return subprocess.run(health, env=variables, capture_output=True).returncode == 0

    def post(route: str, key: str, *files: str) -> str:
        command = ["curl", "-sS", "-H", f"Authorization: Bearer {key}", f"127.0.0.1:{port}{route}"]
        forms = (f"-F{file}" for file in files)
        return subprocess.check_output([*command, *forms], cwd=CHECKOUT / "samples", text=True)

    assert not healthy()
    start = json.loads(last["ENTRYPOINT"]) + json.loads(last["CMD"])
    with subprocess.Popen(start, env=variables, cwd="/") as server:
        try:
            while not healthy():
                assert server.poll() is None, "The service did not start."
                time.sleep(0.5)
            key = Path(last["VOLUME"], "api-key").read_text().strip()
            pair = "image_a=@one.jpg", "image_b=@two.jpg"
            assert "unauthorized" in post("/v1/verify", "wrong", *pair)
            assert '"match":true' in post("/v1/verify", key, *pair)
            assert "face_id" in post("/v1/subjects/1/faces", key, "image=@one.jpg")
            assert '"match":true' in post("/v1/subjects/1/verify", key, "image=@two.jpg")
        finally:
            server.terminate()
    assert server.returncode == 0


def main() -> None:
    assert os.geteuid() != 0, "Run this as a user other than root."
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        first, *_, last = read_stages(root)
        (root / "python").symlink_to(sys.executable)
        install(first, os.environ | {"PATH": f"{root}:{os.defpath}", "HOME": folder})
        os.chdir("/")
        shutil.rmtree(root / "source")
        (root / "data").mkdir()
        # As under --read-only, nothing but the volume can be written to.
        subprocess.run(["chmod", "-R", "a-w", root / "opt"], check=True)
        start_and_verify(dict(last))
    print("The Dockerfile's commands install, start and verify.")


if __name__ == "__main__":
    main()
