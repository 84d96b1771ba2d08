"""What each way into the package loads. Start-up time follows from that."""

import subprocess
import sys

import pytest

import gaussianface
from photos import ONE, TWO
from servers import run

MODEL_LIBRARIES = {"cv2", "dlib", "numpy", "onnxruntime", "scipy"}
TRAINING = {"gaussianface.training", "matplotlib", "onnx", "sklearn", "torch"}
# The list goes to standard error as the program exits, which a command does by an exception.
LIST_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"


def loaded_by(code, *arguments):
    command = [sys.executable, "-c", f"{LIST_MODULES}\n{code}", *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("module", ["gaussianface.settings", "gaussianface.client"])
def test_the_settings_and_the_client_load_no_model_library(module):
    assert not loaded_by(f"import {module}") & MODEL_LIBRARIES


def test_help_loads_no_large_library():
    loaded = loaded_by("import gaussianface.__main__", "--help")
    assert "gaussianface.commands.training" in loaded
    assert not loaded & {*MODEL_LIBRARIES, "fastapi", "httpx", "PIL", "pydantic", "sqlalchemy"}


def test_the_service_loads_neither_training_code_nor_dlib():
    assert not loaded_by("import gaussianface.service.application") & {*TRAINING, "dlib"}


def test_dlib_loads_only_for_a_bundle_that_uses_it(release):
    verify = "import gaussianface.__main__", "verify", ONE, TWO
    assert "dlib" not in loaded_by(*verify)
    assert "dlib" in loaded_by(*verify, "--model", release.folder / "shipped")


def test_the_command_and_the_service_give_the_packages_version(client):
    assert run("--version").stdout == f"gaussianface {gaussianface.__version__}\n"
    assert client.get("/openapi.json").json()["info"]["version"] == gaussianface.__version__
