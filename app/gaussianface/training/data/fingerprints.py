"""Short hashes of photo files, by which a bundle recognises the photos that it was trained on.

A hash reveals no name and no pixel. Only somebody who has the same file can tell that it was used.
"""

import base64
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

LENGTH = 8  # Base64 characters, or 48 bits: a chance match is very unlikely even among millions.


def fingerprints_of(paths: Iterable[Path], earlier: str = "") -> str:
    """The files' hashes and the `earlier` ones, sorted so that their order tells nothing."""
    return "".join(sorted(_split(earlier).union(map(_fingerprint, paths))))


def count_known(paths: Iterable[Path], fingerprints: str) -> int:
    """How many of these files are among those that `fingerprints_of` was given, by any name."""
    known = _split(fingerprints)
    return sum(_fingerprint(path) in known for path in paths)


def _split(fingerprints: str) -> set[str]:
    return set(re.findall(f".{{{LENGTH}}}", fingerprints))


def _fingerprint(path: Path) -> str:
    return base64.b64encode(hashlib.sha256(path.read_bytes()).digest()).decode()[:LENGTH]
