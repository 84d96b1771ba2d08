"""Find the folders that ship with the package: model_store and samples."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    """The folder's path: inside the package in a wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name
