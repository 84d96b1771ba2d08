"""Never take a thumbnail for the photo.

Most raw camera files are TIFFs whose first picture is a thumbnail, and some other TIFFs begin
with one too. Decoders read that first picture without complaint.
"""

import io
import struct
from collections.abc import Iterator

from PIL import ExifTags, TiffImagePlugin

from gaussianface.errors import UnreadableImageError

Tag = ExifTags.Base
Directory = TiffImagePlugin.ImageFileDirectory_v2  # The tags of one picture.

# (offset, bytes) of the raw formats that have a signature of their own.
RAW_SIGNATURES = {
    (8, b"CR\2\0"): "CR2",
    (4, b"ftypcrx "): "CR3",
    (8, b"IIII"): "IIQ",
    (0, b"IIRO"): "ORF",
    (0, b"FUJIFILMCCD-RAW"): "RAF",
    (0, b"IIU\0"): "RW2",
}
RAW_FORMAT_BY_MAKE = {"NIKON": "NEF", "SONY": "ARW", "PENTAX": "PEF"}
SENSOR_DATA = (32803, 34892)  # The photometric interpretations CFA and LinearRaw.
REDUCED, MASK = 1, 4  # Bits of NewSubfileType.
OLD_REDUCED = 2  # The value of SubfileType, which NewSubfileType replaced.
BIG_TIFF, MOST_PICTURES = 43, 8


def with_full_picture_first(content: bytes) -> bytes:
    """The file, changed only if it is a TIFF that begins with a thumbnail of a later picture.

    Raises `UnreadableImageError` for a raw file, since only its maker's software develops it well.
    """
    for (offset, signature), name in RAW_SIGNATURES.items():
        if content.startswith(signature, offset) and content.startswith((b"II", b"FU", b"\0")):
            raise _raw_error(name)
    if not content.startswith(tuple(TiffImagePlugin.PREFIXES)):
        return content
    is_big = content[2] == BIG_TIFF
    header = content[: 16 if is_big else 8]
    pictures = dict(_pictures(content, header))
    first = next(iter(pictures.values()))
    if Tag.DNGVersion in first:
        raise _raw_error("DNG")
    if any(tags.get(Tag.PhotometricInterpretation) in SENSOR_DATA for tags in pictures.values()):
        make = str(first.get(Tag.Make)).upper().partition(" ")[0]
        raise _raw_error(RAW_FORMAT_BY_MAKE.get(make, "TIFF/EP"))
    if not _kind(first) & REDUCED and first.get(Tag.SubfileType) != OLD_REDUCED:
        return content
    # The largest, since some writers give every page the first one's mark.
    full = max(pictures, key=lambda offset: _width(pictures[offset]))
    # The header ends with the first picture's offset.
    pointer = struct.pack(("<" if header.startswith(b"II") else ">") + "IQ"[is_big], full)
    return header[: -len(pointer)] + pointer + content[len(header) :]


def _pictures(content: bytes, header: bytes) -> Iterator[tuple[int, Directory]]:
    """The offset and tags of the first few pictures, both pages and those nested in a page."""
    file, waiting = io.BytesIO(content), [Directory(header).next]
    for _ in range(MOST_PICTURES):
        if not waiting:
            return
        file.seek(offset := waiting.pop(0))
        (tags := Directory(header)).load(file)
        yield offset, tags
        nested = tags.get(Tag.SubIFDs, ())
        links = (*(nested if isinstance(nested, tuple) else [nested]), tags.next)
        waiting += [link for link in links if isinstance(link, int) and 0 < link < len(content)]


def _kind(tags: Directory) -> int:
    return kind if isinstance(kind := tags.get(Tag.NewSubfileType), int) else 0


def _width(tags: Directory) -> int:
    """0 for a transparency mask, which is no picture."""
    width = tags.get(Tag.ImageWidth)
    return width if isinstance(width, int) and not _kind(tags) & MASK else 0


def _raw_error(name: str) -> UnreadableImageError:
    return UnreadableImageError(
        f"The file is a camera's raw photo ({name}), which cannot be read. Export it as a JPEG."
    )
