"""Read the photos that a network trains on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gaussianface.arrays import Pixels
from gaussianface.errors import GaussianFaceError
from gaussianface.imaging.decode import decode
from gaussianface.training.progress import console


def decode_or_skip(path: Path) -> Pixels | None:
    """The photo's pixels, or None and a message. One bad file must not end a run of hours."""
    try:
        return decode(path)
    except GaussianFaceError as error:
        console.print(f"Skipped {path}: {error.detail}")
        return None


def readable(paths: Iterable[Path]) -> Iterator[Pixels]:
    """The pixels of each photo that can be read."""
    return (pixels for pixels in map(decode_or_skip, paths) if pixels is not None)
