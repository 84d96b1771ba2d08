"""Run the commands of the hosting guide's Docker section as written, and check what they do.

`.ci/check-container` calls this twice: with `build BASE`, and then with `run` and no network.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[1]
IMAGE, TRAINING_IMAGE, CONTAINER = "gaussianface", "gaussianface-training", "faces"
VOLUME = "-v gaussianface:"
MAX_ADDED_MB = 495  # Two thirds of the 743 MB that an untrimmed environment adds.
START_SECONDS = 120


def shell(command: str, status: int = 0, folder: Path | None = None) -> str:
    """Run a command in bash, and return what it printed. It must exit with `status`."""
    print(f"$ {command}", flush=True)
    result = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    if result.returncode != status:
        sys.exit(f"{result.stdout}{result.stderr}It exited with {result.returncode}, not {status}.")
    return (result.stderr if status else result.stdout).strip()


def expect(actual: object, expected: object) -> None:
    assert actual == expected, f"Expected {expected!r}, and got {actual!r}."


class Guide:
    """The commands in the guide's Docker section, and which of them have not been used yet."""

    def __init__(self) -> None:
        section = (CHECKOUT / "docs/guides/hosting.md").read_text("utf-8").split("\n## Docker\n")[1]
        blocks = re.findall(r"```sh\n(.*?)```", section.split("\n## ")[0], re.DOTALL)
        self.commands = "".join(blocks).replace("\\\n", "").splitlines()
        self.unused = set(self.commands)

    def command(self, words: str) -> str:
        """The one command that contains `words`."""
        found = [command for command in self.commands if words in command]
        assert len(found) == 1, f"{len(found)} of the guide's commands contain {words!r}."
        self.unused.discard(found[0])
        return found[0]

    def run(self, words: str) -> str:
        return shell(self.command(words))

    def reply(self, words: str) -> Any:
        return json.loads(self.run(words))


def inspect(kind: str, name: str) -> Any:
    return json.loads(shell(f"docker {kind} inspect {name}"))[0]


def build(base: str) -> None:
    command = Guide().command("docker build")
    shell(command, folder=CHECKOUT)
    shell(f"docker build --build-arg TRAINING=true -t {TRAINING_IMAGE} .", folder=CHECKOUT)
    base_bytes = inspect("image", base)["Size"]
    added = {
        image: round((inspect("image", image)["Size"] - base_bytes) / 1e6)
        for image in (IMAGE, TRAINING_IMAGE)
    }
    print(f"MB added to a base of {base_bytes / 1e6:.0f} MB: {added}")
    assert added[IMAGE] <= MAX_ADDED_MB, f"The image may add {MAX_ADDED_MB} MB at most."


def check_contents() -> None:
    """The image holds neither the build machine's settings nor training's weights."""
    names = {each.partition("=")[0] for each in inspect("image", IMAGE)["Config"]["Env"]}
    expect({name for name in names if not name.startswith("GAUSSIANFACE_")}, {"PATH"})
    # Podman leaves an empty file where it mounted one.
    unwanted = "-name 'pip.*' -size +0 -o -path '*/model_store/training'"
    expect(shell(f"docker run --rm -u 0 --entrypoint find {IMAGE} /etc /opt {unwanted}"), "")


def start(guide: Guide, volume: str = VOLUME) -> None:
    """Start the service, with `volume` in place of the guide's, and wait until it is healthy."""
    command = guide.command("docker run -d")
    assert VOLUME in command, command
    shell(command.replace(VOLUME, volume))
    # Without systemd, Podman has no timer to run the health check.
    deadline = time.monotonic() + START_SECONDS
    probe = ["docker", "healthcheck", "run", CONTAINER]
    while subprocess.run(probe, capture_output=True).returncode:
        if time.monotonic() > deadline:
            sys.exit(f"The service did not start.\n{shell(f'docker logs {CONTAINER} 2>&1')}")
        time.sleep(2)


def stop(guide: Guide) -> None:
    guide.run("docker stop")
    expect(inspect("container", CONTAINER)["State"]["ExitCode"], 0)
    logs = shell(f"docker logs {CONTAINER} 2>&1")
    assert "Traceback" not in logs, logs
    guide.run("docker rm")


def check_serving(guide: Guide) -> None:
    os.environ["KEY"] = shell(guide.command("export KEY") + " && printenv KEY")
    start(guide)
    expect(guide.run("Health.Status"), "healthy")
    expect(shell(f"docker exec {CONTAINER} id -u"), "10001")
    assert "Read-only" in shell(f"docker exec {CONTAINER} touch /tmp/file", status=1)

    pair = guide.command("/v1/verify")
    expect(json.loads(shell(pair))["match"], True)
    expect(json.loads(shell(pair.replace("two.jpg", "stranger.jpg")))["match"], False)
    expect(json.loads(shell(pair.replace("$KEY", "wrong")))["code"], "unauthorized")
    expect(guide.reply("1042/faces")["subject_id"], "1042")
    expect(guide.reply("1042/verify")["match"], True)
    stop(guide)


def check_restart_and_export(guide: Guide) -> None:
    start(guide)
    expect(guide.reply("1042/verify")["match"], True)
    for words in ("gaussianface export", "docker cp", f"exec {CONTAINER} rm"):
        guide.run(words)
    stop(guide)


def check_import(guide: Guide) -> None:
    """Serve the restored volume, this time with the key that the service makes for itself."""
    guide.run("gaussianface import")
    os.environ["KEY"] = ""
    start(guide, "-v restored:")
    os.environ["KEY"] = shell(f"docker exec {CONTAINER} cat /data/api-key")
    expect(guide.reply("1042/verify")["match"], True)
    stop(guide)


def check_postgresql(guide: Guide) -> None:
    """Serve as the files in deploy/ do: on PostgreSQL, encrypted, and with no privileges."""
    flags = (
        "--cap-drop ALL --security-opt no-new-privileges"
        ' -e GAUSSIANFACE_DATABASE_URL="$POSTGRESQL_FOR_TESTS"'
        " -e GAUSSIANFACE_ENCRYPTION_KEY=$(openssl rand -hex 32) -v replica:"
    )
    start(guide, flags)
    expect(guide.reply("1042/verify")["code"], "not_found")
    guide.run("1042/faces")
    expect(guide.reply("1042/verify")["match"], True)
    stop(guide)


def check_unhealthy() -> None:
    """The health check fails where nothing serves."""
    shell(f"docker run -d --name idle --read-only --entrypoint sleep {IMAGE} infinity")
    shell("docker healthcheck run idle", status=1)
    shell("docker rm --force --time 0 idle")


def check_training() -> None:
    """The default image says how to get training's libraries, and the other image has them."""
    train = "docker run --rm --read-only {} train default --target /data --out /data/new"
    refusal = shell(train.format(IMAGE), status=2)
    assert "--build-arg TRAINING=true" in refusal, refusal
    assert "Traceback" not in refusal, refusal
    without_photos = shell(train.format(TRAINING_IMAGE), status=2)
    assert without_photos.startswith("Error (bad_dataset)"), without_photos
    assert "Traceback" not in shell(f"docker run --rm {IMAGE} evaluate --data /data", status=2)


def run() -> None:
    guide = Guide()
    guide.command("docker build")  # `build` ran it.
    check_contents()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # The guide's commands write a backup here.
        Path("samples").symlink_to(CHECKOUT / "samples")
        check_serving(guide)
        check_restart_and_export(guide)
        check_import(guide)
        check_postgresql(guide)
        os.chdir(CHECKOUT)
    check_unhealthy()
    check_training()
    assert not guide.unused, f"Nothing checks these commands: {guide.unused}"
    print("The guide's Docker commands work as written.")


if __name__ == "__main__":
    if sys.argv[1] == "build":
        build(sys.argv[2])
    else:
        run()
