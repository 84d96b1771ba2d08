"""Send each format at its largest sizes and oddest shapes, and watch the worker's memory.

Exits with 1 if a worker passes 1.5 GB or keeps the memory, if a file within the limits is not
decoded, or if a refusal takes a second. The worker is killed at 3 GB or after two minutes.
"""

import argparse
import io
import math
import re
import struct
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pillow_heif
import psutil
from PIL import ExifTags, Image, TiffImagePlugin

from gaussianface.imaging.size_limits import (
    LIMITS,
    MAX_DECODED_PIXELS,
    MAX_PIXELS,
    MAX_SIDE,
    OTHER_FORMATS,
    PROGRESSIVE,
)
from research.benchmarks.service import Running, running, upload

MOST_MEGABYTES, MOST_KEPT_MEGABYTES, KILLED_AT_MEGABYTES, MOST_SECONDS = 1500, 150, 3000, 120
DECODED, REFUSED, EITHER = ("no_face",), ("too_large",), ("too_large", "unreadable_image")
# For each format, the modes and options that cost its decoder the most memory.
COSTLIEST: dict[str, tuple[tuple[str, ...], dict[str, Any]]] = {
    "JPEG": (("RGB", "CMYK"), {"progressive": True, "subsampling": 0}),
    "PNG": (("RGBA", "I;16"), {"compress_level": 1}),
    "WEBP": (("RGBA",), {"lossless": True, "method": 0, "quality": 0}),
    "AVIF": (("RGB", "RGBA"), {"speed": 10, "subsampling": "4:4:4"}),
    "HEIF": (("RGB", "RGBA"), {"chroma": 444, "enc_params": {"preset": "ultrafast"}}),
    "JPEG2000": (("RGB", "RGBA"), {"num_resolutions": 1}),
    "TIFF": (("RGBA", "F"), {"compression": "tiff_adobe_deflate", "strip_size": 2**31 - 1}),
    "GIF": (("P",), {"transparency": 0}),
    "BMP": (("1",), {}),
    "PPM": (("1",), {}),
}
LONGEST_WEBP = 16_383


class Case(NamedTuple):
    name: str
    make: Callable[[], bytes]
    expected: tuple[str, ...]


def saved(kind: str, mode: str, size: tuple[int, int], **options: Any) -> bytes:
    """A plain picture. It is marked as sideways, since turning it takes a copy."""
    if kind == "HEIF" and max(size) > 10_000:  # Its encoder takes these only as a grid.
        options["tile_size"] = 128
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    colour = (90, 120, 150, 200)[: len(mode)] if mode in ("RGB", "RGBA", "CMYK") else 1
    Image.new(mode, size, colour).save(file := io.BytesIO(), kind, exif=exif.tobytes(), **options)
    return file.getvalue()


def square(kind: str, mode: str) -> tuple[int, int]:
    """The largest square that the format may have."""
    limits = LIMITS.get(PROGRESSIVE if kind == "JPEG" else kind, OTHER_FORMATS)
    most = 10**6 * (limits.with_alpha_or_cmyk if mode in ("RGBA", "CMYK") else limits.plain)
    return math.isqrt(most), math.isqrt(most)


def deep(kind: str, mode: str) -> bytes:
    """The largest square with 10 to 16 bits a sample, which Pillow cannot write."""
    size = square(kind, mode)
    samples = np.full((*size, len(mode)), 700, np.uint16)
    if kind == "HEIF":
        picture = pillow_heif.from_bytes(f"{mode};16", size, samples.tobytes())
        picture.save(file := io.BytesIO(), **COSTLIEST[kind][1])
        return file.getvalue()
    suffix, options = {
        "TIFF": (".tif", [cv2.IMWRITE_TIFF_COMPRESSION, 8, cv2.IMWRITE_TIFF_ROWSPERSTRIP, size[1]]),
        "JPEG2000": (".jp2", []),
        "AVIF": (".avif", [cv2.IMWRITE_AVIF_DEPTH, 10, cv2.IMWRITE_AVIF_SPEED, 10]),
    }[kind]
    return cv2.imencode(suffix, samples, options)[1].tobytes()


def one_vast_tile(side: int = 23_168) -> bytes:
    """A TIFF of 16 x 16 pixels, stored as a tile of 2 GB."""
    packer = zlib.compressobj(1)
    data = b"".join(packer.compress(bytes(4 * side)) for _ in range(side)) + packer.flush()
    tags = TiffImagePlugin.ImageFileDirectory_v2(prefix=b"II")
    tags.update({256: 16, 257: 16, 258: (8,) * 4, 259: 8, 262: 2, 277: 4, 338: 2})
    tags.update({322: side, 323: side, 324: 8, 325: len(data)})
    data += bytes(len(data) % 2)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + tags.tobytes(8 + len(data))


def tiny_precincts() -> bytes:
    """A JPEG 2000 whose decoder keeps a record for every 2 x 2 pixels."""
    content = saved("JPEG2000", "RGB", (64, 64), no_jp2=True, num_resolutions=1)
    size = struct.pack(">II", *square("JPEG2000", "RGB"))
    content = content[:8] + size + content[16:24] + size + content[32:]
    at = content.index(b"\xff\x52")  # The coding style, which gains one byte of precinct size.
    return (
        content[: at + 2] + b"\0\x0d\1" + content[at + 5 : at + 14] + b"\x11" + content[at + 14 :]
    )


def cases() -> Iterator[Case]:
    for kind, (modes, options) in COSTLIEST.items():
        longest = LONGEST_WEBP if kind == "WEBP" else MAX_SIDE
        shapes = [(mode, square(kind, mode), DECODED) for mode in modes]
        shapes += [(modes[0], size, DECODED) for size in ((longest, 16), (16, longest))]
        if longest == MAX_SIDE:
            shapes += [(modes[0], (MAX_SIDE + 2, 16), REFUSED)]
        for mode, size, expected in shapes:
            make = partial(saved, kind, mode, size, **options)
            yield Case(f"{kind} {mode} {size[0]}x{size[1]}", make, expected)
    for kind in ("TIFF", "JPEG2000", "HEIF", "AVIF"):
        for mode in ("RGB", "RGBA"):
            yield Case(f"{kind} {mode} deep", partial(deep, kind, mode), DECODED)
    unended = partial(saved, "JPEG", "RGB", square("JPEG", "RGB"), **COSTLIEST["JPEG"][1])
    yield Case("JPEG without its end marker", lambda: unended()[:-2], DECODED)
    for size in (
        (MAX_SIDE, MAX_DECODED_PIXELS // MAX_SIDE),
        (MAX_DECODED_PIXELS // MAX_SIDE, MAX_SIDE),
    ):
        yield Case(f"PNG 1 {size[0]}x{size[1]}", partial(saved, "PNG", "1", size), DECODED)
    for size in ((10**7, 1), (1, 10**7), (10_001, 10_001)):
        yield Case(f"PNG 1 {size[0]}x{size[1]}", partial(saved, "PNG", "1", size), REFUSED)
    for kind, side in (("WEBP", 10_000), ("WEBP", 13_000), ("JPEG2000", 5001), ("AVIF", 5001)):
        make = partial(saved, kind, "RGBA", (side, side), **COSTLIEST[kind][1])
        yield Case(f"{kind} RGBA {side}x{side}", make, REFUSED)
    side = math.isqrt(MAX_PIXELS)
    for each, expected in (side, DECODED), (side + 1, REFUSED):
        make = partial(saved, "JPEG", "RGB", (each, each), subsampling=0)
        yield Case(f"JPEG baseline {each}x{each}", make, expected)
    yield Case("TIFF with one vast tile", one_vast_tile, EITHER)
    yield Case("JPEG2000 with tiny precincts", tiny_precincts, EITHER)


def kill_if_too_large(worker: psutil.Process) -> None:
    try:
        while worker.memory_info().rss < KILLED_AT_MEGABYTES * 1e6:
            time.sleep(0.05)
        worker.kill()
    except psutil.NoSuchProcess:
        pass


def passes(service: Running, case: Case, content: bytes, at_rest: float) -> bool:
    """Send one file, print its row, and tell whether it kept within the bounds."""
    worker = service.process.children()[0]
    Path(f"/proc/{worker.pid}/clear_refs").write_text("5")  # Resets the recorded peak.
    began = sum(worker.cpu_times()[:2])
    with service.connect() as connection:
        reply = connection.send(upload("/v1/align", image=content))
        seconds = sum(worker.cpu_times()[:2]) - began
        connection.send(upload("/v1/align", image=b"0"))  # It gives memory back between two jobs.
    status = Path(f"/proc/{worker.pid}/status").read_text()
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
    code, kept = reply.json()["code"], service.megabytes()[1] - at_rest
    passed = code in case.expected and peak < MOST_MEGABYTES and kept < MOST_KEPT_MEGABYTES
    passed &= case.expected != REFUSED or reply.seconds < 1
    print(
        f"{case.name:32} {code:17} peak {peak:5.0f} MB, kept {kept:4.0f} MB, {reply.seconds:5.2f} s"
        f" ({seconds:.2f} s of processor){'' if passed else ' FAILED'}",
        flush=True,
    )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the files it makes")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    pillow_heif.register_heif_opener()
    results = []
    with running(workers=1, work_seconds=MOST_SECONDS) as service:
        worker, at_rest = service.process.children()[0], service.megabytes()[1]
        threading.Thread(target=kill_if_too_large, args=[worker], daemon=True).start()
        print(f"At rest: {at_rest:.0f} MB")
        for case in cases():
            if re.search(arguments.only, case.name):
                if not (path := arguments.cache / case.name).exists():
                    path.write_bytes(case.make())
                results.append(passes(service, case, path.read_bytes(), at_rest))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
