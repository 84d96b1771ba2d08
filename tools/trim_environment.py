"""Shrink the container image's virtual environment. The Dockerfile runs this with its Python.

It deletes what is never run, and compiles what the service loads. It fails if the service needs
something that it deleted.
"""

import argparse
import filecmp
import importlib
import os
import py_compile
import shutil
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

PACKAGES = Path(sysconfig.get_path("purelib"))

# Patterns, relative to site-packages.
BUILD_LEFTOVERS = [
    "*/**/tests",
    *(f"**/*.{suffix}" for suffix in ("a", "c", "cpp", "h", "hpp", "pxd", "pyi", "pyx")),
    "numpy/distutils",
    # A second copy of the runtime, for C programs. The Python module holds its own.
    "onnxruntime/capi/libonnxruntime.so*",
    "sqlalchemy/testing",
    "joblib/test",  # The `train` extra brings it, for scikit-learn.
]
UNUSED_FEATURES = [
    *(f"sqlalchemy/dialects/{name}" for name in ("mssql", "mysql", "oracle")),
    "fastapi_offline/static/redoc.standalone.js",
    *(f"authlib/{name}" for name in ("integrations", "jose", "oauth1")),
]
# Rich colours only Python, in a command's traceback.
LEXERS_FOR_TRACEBACKS = {"__init__", "_mapping", "python", "special"}
# ONNX Runtime's tools for converting models, and protobuf, which only they import.
MODEL_TOOLS = [
    *("google/protobuf", "google/_upb", "protobuf-*"),
    *(f"onnxruntime/{part}" for part in ("quantization", "tools", "transformers")),
]
SCIPY_FOR_SERVING = {"_external", "_lib", "special"}

# Our packages that need the `train` extra or more of SciPy. The parts of `gp` that the service
# uses are imported through `methods`.
TRAINING_PACKAGES = {"evaluation", "gp", "training"}
# What the service imports only once it runs: single modules, and packages that load their parts.
LATE_MODULES = [
    "alembic.command",
    "alembic.config",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
]
LATE_PACKAGES = ["PIL", "anyio", "gaussianface", "h11", "sqlalchemy/dialects/sqlite", "uvicorn"]


def matching(patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in PACKAGES.glob(pattern)]


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def link_duplicate_libraries() -> None:
    """Keep one copy of each shared library that several wheels carry."""
    first_of_name: dict[str, Path] = {}
    for library in sorted(PACKAGES.glob("*.libs/*.so*")):
        first = first_of_name.setdefault(library.name, library)
        if first != library and filecmp.cmp(first, library, shallow=False):
            library.unlink()
            library.symlink_to(os.path.relpath(first, library.parent))


def import_serving_modules() -> set[Path]:
    """Import all that serving and calibrating need, and return the source files loaded."""
    for file in sorted(PACKAGES.glob("gaussianface/**/*.py")):
        parts = file.relative_to(PACKAGES).with_suffix("").parts
        is_script = parts[-1] == "__main__" or "migrations" in parts
        if parts[1] not in TRAINING_PACKAGES and not is_script:
            importlib.import_module(".".join(parts).removesuffix(".__init__"))
    for name in [*LATE_MODULES, "gaussianface.training.calibrate"]:
        importlib.import_module(name)
    files = {Path(getattr(module, "__file__", None) or "") for module in list(sys.modules.values())}
    return {file for file in files if file.suffix == ".py" and PACKAGES in file.parents}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--training", choices=["true", "false"], required=True, help="Keep what training needs."
    )
    training = parser.parse_args().training == "true"
    if sys.prefix != "/opt/venv":
        parser.error("This deletes installed files, so it runs only in the image's /opt/venv.")

    delete(matching([*BUILD_LEFTOVERS, *UNUSED_FEATURES]))
    lexers = matching(["pygments/lexers/*.py"])
    delete(file for file in lexers if file.stem not in LEXERS_FOR_TRACEBACKS)
    if not training:
        delete(matching(MODEL_TOOLS))
        delete(part for part in matching(["scipy/*/"]) if part.name not in SCIPY_FOR_SERVING)
    link_duplicate_libraries()

    # A read-only container cannot cache bytecode, and would compile it again in every process.
    # Hashes keep it valid even where a builder rewrites the files' times.
    late = matching(f"{package}/**/*.py" for package in LATE_PACKAGES)
    for file in import_serving_modules().union(late):
        py_compile.compile(str(file), invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)


if __name__ == "__main__":
    main()
