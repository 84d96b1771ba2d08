"""Turn a file, its bytes or an array into the RGB pixels that a viewer would show."""

import io
import os
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from gaussianface.arrays import Pixels
from gaussianface.errors import GaussianFaceError, TooLargeError, UnreadableImageError

ImageSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Pixels

MAX_FILE_BYTES = 25 * 2**20
MAX_PIXELS = 100_000_000
# A fixed list keeps uploads away from Pillow's rarer decoders. JPEG covers MPO, and PPM covers PGM.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM")

FILE_TOO_LARGE = f"The file is over {MAX_FILE_BYTES // 2**20} MB. Send a smaller one."
TOO_MANY_PIXELS = f"The image is over {MAX_PIXELS // 10**6} megapixels. Scale it down."
UNREADABLE = (
    "The file is empty, cut off or not an image. "
    "Send a whole JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF or PGM file."
)

register_heif_opener()


class Photo(NamedTuple):
    pixels: Pixels
    """Shape (height, width, 3), upright according to EXIF."""
    reduction: float = 1.0
    """How many times wider the photo is at its full size."""


def decode(source: ImageSource) -> Pixels:
    return decode_photo(source).pixels


def decode_photo(source: ImageSource, long_side: int = MAX_PIXELS) -> Photo:
    """A large JPEG comes at a half, a quarter or an eighth of its size, if `long_side` allows."""
    if isinstance(source, np.ndarray):
        return Photo(_to_rgb(_from_array(source)))
    content = _read(source) if isinstance(source, str | os.PathLike) else bytes(source)
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError(FILE_TOO_LARGE)
    try:
        with Image.open(io.BytesIO(content), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise TooLargeError(TOO_MANY_PIXELS)
            full = image.size
            wanted = [max(1, side * long_side // max(full)) for side in full]
            # Other formats may draft from a thumbnail, which need not show the same picture.
            is_jpeg = image.format in ("JPEG", "MPO")
            drafted = image.draft(None, (wanted[0], wanted[1])) if is_jpeg else None
            ImageOps.exif_transpose(image, in_place=True)
            return Photo(_to_rgb(image), full[0] / drafted[1][2] if drafted else 1.0)
    except (GaussianFaceError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise TooLargeError(TOO_MANY_PIXELS) from error
    except Exception as error:  # Decoders report damage with many kinds of exception.
        raise UnreadableImageError(UNREADABLE) from error


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UnreadableImageError(f"Cannot read {path}: {error.strerror}.") from error


def _from_array(array: Pixels) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise UnreadableImageError(
            "An array must be uint8, of shape (height, width) for grey, "
            "(height, width, 3) for RGB or (height, width, 4) for RGBA."
        )
    if array.size == 0:
        raise UnreadableImageError("The array is empty.")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise TooLargeError(TOO_MANY_PIXELS)
    return Image.fromarray(array)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I"):  # `convert` would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # What a viewer cannot see must not be compared.
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
