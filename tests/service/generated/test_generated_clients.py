"""openapi-generator's Java and TypeScript clients compile, and work against a real service."""

import os
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest

from photos import ONE, STRANGER, TWO
from servers import serving

HERE = Path(__file__).parent
KEY = "key"
# The generator's jar also holds the Jackson and the HttpCore that the Java client needs.
GENERATOR = files("openapi_generator_cli") / "openapi-generator.jar"
DEBIAN_JARS = [
    Path(f"/usr/share/java/{n}.jar") for n in ("httpmime", "geronimo-annotation-1.3-spec")
]
TSC = HERE.parent / "compatibility/js/node_modules/typescript/bin/tsc"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
OUTCOMES = [
    "pair true true 2",
    "model false",
    f"aligned {ord('P')}",  # The second byte of a PNG.
    "frames true 2",
    "stranger false null",
    "renamed Zoe true 1 1",  # Still suspended, in their group, and with their face.
    "trail 2",
    "key Lobby",
    "error not_found",
]

pytestmark = pytest.mark.skipif(
    not (shutil.which("javac") and all(path.exists() for path in (TSC, *DEBIAN_JARS))),
    reason="Java and TypeScript are not installed. .ci/run installs them.",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("generated"), api_keys=KEY) as server:
        yield server


def run(*command):
    variables = os.environ | {"NO_COLOR": "1"}
    finished = subprocess.run([*map(str, command)], capture_output=True, text=True, env=variables)
    assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-3000:]
    return finished.stdout.splitlines()


def generate(server, folder, *options):
    (document := folder / "openapi.json").write_bytes(server.get("/openapi.json").content)
    only_code = "--global-property=apiDocs=false,apiTests=false,modelDocs=false,modelTests=false"
    arguments = ["generate", "-i", document, "-o", folder / "client", only_code, *options]
    run("java", *QUICK_START, "-jar", GENERATOR, *arguments)


def test_java(server, tmp_path):
    options = "library=native,openApiNullable=false,useSingleRequestParameter=true"
    generate(server, tmp_path, "-g", "java", "-p", options)
    libraries = ["-cp", os.pathsep.join(map(str, [tmp_path, GENERATOR, *DEBIAN_JARS]))]
    sources = [HERE / "Calls.java", *tmp_path.rglob("*.java")]
    flags = [*(f"-J{flag}" for flag in QUICK_START), "-encoding", "UTF-8", "-proc:none"]
    run("javac", *flags, *libraries, "-d", tmp_path, *sources)
    calls = ["Calls", server.url, KEY, ONE, TWO, STRANGER]
    assert run("java", *QUICK_START, f"-Djava.io.tmpdir={tmp_path}", *libraries, *calls) == OUTCOMES


def test_typescript(server, tmp_path):
    generate(server, tmp_path, "-g", "typescript-fetch")
    source = shutil.copy(HERE / "calls.ts", tmp_path)
    run(
        "node",
        TSC,
        "--strict",
        "--skipLibCheck",
        "--target",
        "es2022",
        "--module",
        "commonjs",
        source,
    )
    assert run("node", tmp_path / "calls.js", server.url, KEY, ONE, TWO, STRANGER) == OUTCOMES
