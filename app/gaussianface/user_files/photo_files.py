"""Find the photos in a folder, by their names alone."""

import re
from pathlib import Path

PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jfif|mpo|jp2|j2[kc]|png|webp|hei[cf]|avif|tiff?|bmp|gif|p[gp]m)", re.IGNORECASE
)
SYSTEM_FILE = re.compile(r"\..*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini", re.IGNORECASE)


def is_photo(path: Path) -> bool:
    return bool(PHOTO_SUFFIX.fullmatch(path.suffix)) and not path.is_dir()


def entries_under(root: Path) -> list[Path]:
    """All files and folders under `root`, sorted, except hidden and system ones like Thumbs.db."""
    return sorted(
        path
        for top in root.iterdir()  # `root.rglob` alone would not enter a linked sub-folder.
        for path in (top, *top.rglob("*"))
        if not any(map(SYSTEM_FILE.fullmatch, path.relative_to(root).parts))
    )
