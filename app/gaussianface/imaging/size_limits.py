"""The largest photo that is decoded. Each limit is checked from the file's header."""

from typing import NamedTuple

from gaussianface.errors import TooLargeError

MAX_SIDE = 32_000  # A phone's panorama is about half as long.
MAX_PIXELS = 210_000_000  # A phone's largest mode has 200 million. Only JPEG goes so far.
MAX_DECODED_PIXELS = 100_000_000  # A larger JPEG is decoded at half its width.
PROGRESSIVE = "progressive JPEG"


class _Megapixels(NamedTuple):
    name: str
    plain: int
    with_alpha_or_cmyk: int


# Decoders need from 8 to 40 bytes a pixel. These limits keep each within the memory that a worker
# has for a job, as `research/benchmarks/extreme_photos.py` checks. The keys are Pillow's names.
OTHER_FORMATS = _Megapixels("this format", 100, 100)
LIMITS = {
    "JPEG": _Megapixels("JPEG", 210, 65),
    "MPO": _Megapixels("JPEG", 210, 65),
    PROGRESSIVE: _Megapixels(PROGRESSIVE, 100, 65),  # Its decoder holds the whole picture.
    "WEBP": _Megapixels("WebP", 65, 65),
    "TIFF": _Megapixels("TIFF", 65, 65),
    "HEIF": _Megapixels("HEIC", 65, 25),
    "AVIF": _Megapixels("AVIF", 65, 25),
    "JPEG2000": _Megapixels("JPEG 2000", 40, 25),
}
FOURTH_CHANNELS = {"RGBA": "with alpha", "LA": "with alpha", "PA": "with alpha", "CMYK": "in CMYK"}


def check_size(
    width: int,
    height: int,
    kind: str | None = None,
    mode: str = "RGB",
    most_pixels: int = MAX_PIXELS,
) -> None:
    """Raise `TooLargeError` for an image over a limit. `kind` and `mode` are as in Pillow."""
    limits = LIMITS.get(kind or "", OTHER_FORMATS)
    name, most = limits.name, limits.plain
    if mode in FOURTH_CHANNELS and limits.with_alpha_or_cmyk < most:
        name, most = f"{name} {FOURTH_CHANNELS[mode]}", limits.with_alpha_or_cmyk
    if width * height > most_pixels and most_pixels < most * 10**6:
        raise too_many_pixels(most_pixels)
    if width * height > most * 10**6:
        raise TooLargeError(
            f"The image is over {most} megapixels, the limit for {name}. Scale it down."
        )
    if max(width, height) > MAX_SIDE:
        raise TooLargeError(f"A side of the image is over {MAX_SIDE:,} pixels. Scale it down.")


def too_many_pixels(most_pixels: int) -> TooLargeError:
    return TooLargeError(f"The image is over {most_pixels / 10**6:g} megapixels. Scale it down.")
