"""Turn a file, its bytes or an array into the RGB pixels that a viewer would show."""

import io
import os
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps
from pillow_heif import register_heif_opener

from gaussianface.arrays import Pixels
from gaussianface.errors import GaussianFaceError, TooLargeError, UnreadableImageError
from gaussianface.imaging import bit_depth, jpeg_ending, raw_files
from gaussianface.imaging.size_limits import (
    MAX_DECODED_PIXELS,
    MAX_PIXELS,
    MAX_SIDE,
    PROGRESSIVE,
    check_size,
    too_many_pixels,
)

ImageSource: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Pixels

MAX_FILE_BYTES = 25 * 2**20
BAND_PIXELS = 4_000_000  # A larger photo is converted in bands, since each step makes a copy.
# A fixed list keeps uploads away from Pillow's rarer decoders. JPEG covers MPO, and PPM covers PGM.
# AVIF comes before HEIF, whose plugin would claim an AVIF branded `mif1` and then fail on it.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
EXIF_LABEL, HIDDEN_EXIF_LABEL = b"Exif", b"exif"
SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)

FILE_TOO_LARGE = f"The file is over {MAX_FILE_BYTES // 2**20} MB. Send a smaller one."
UNREADABLE = (
    "The file is empty, cut off or not an image. "
    "Send a whole JPEG, PNG, WebP, HEIC, AVIF, JPEG 2000, TIFF, BMP, GIF or PGM file."
)

register_heif_opener()


class Photo(NamedTuple):
    """A decoded photo, which may be smaller than the one in the file."""

    pixels: Pixels
    """RGB of shape (height, width, 3), upright according to EXIF."""
    reduction: float = 1.0
    """How many times wider the photo is at its full size."""
    reduced_from: tuple[int, int] | None = None
    """The exact full size of a reduced photo. `reduction` gives it only to within rounding."""

    @property
    def full_size(self) -> tuple[int, int]:
        """(width, height) of the upright photo before any reduction."""
        return self.reduced_from or (self.pixels.shape[1], self.pixels.shape[0])


def decode(source: ImageSource) -> Pixels:
    """The photo as RGB of shape (height, width, 3). Only a JPEG of over 100 MP is reduced."""
    return decode_photo(source).pixels


def decode_photo(
    source: ImageSource, long_side: int = MAX_SIDE, most_pixels: int = MAX_PIXELS
) -> Photo:
    """Decode a photo, at a reduced size if it is a large JPEG.

    A JPEG is halved up to three times, as long as its long side keeps at least `long_side` pixels.
    `most_pixels` lowers the limit on a file's full size.
    """
    if isinstance(source, np.ndarray):
        return Photo(_to_rgb(_from_array(source)))
    content = _read(source) if isinstance(source, str | os.PathLike) else bytes(source)
    if len(content) > MAX_FILE_BYTES:
        raise TooLargeError(FILE_TOO_LARGE)
    try:
        return _decode_file(content, long_side, most_pixels)
    except (GaussianFaceError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise too_many_pixels(min(most_pixels, 2 * (Image.MAX_IMAGE_PIXELS or 0))) from error
    except Exception as error:  # Decoders report a corrupt file with many kinds of exception.
        raise UnreadableImageError(UNREADABLE) from error


def _decode_file(content: bytes, long_side: int, most_pixels: int) -> Photo:
    content = raw_files.with_full_picture_first(content)
    if size := bit_depth.deep_tiff_size(content):
        check_size(*size, "TIFF", most_pixels=most_pixels)
        return Photo(bit_depth.decode_deep_tiff(content))
    with _open(content) as image:
        kind = PROGRESSIVE if "progressive" in image.info else image.format
        check_size(*image.size, kind, image.mode, most_pixels)
        if image.format not in ("JPEG", "MPO"):
            # Drafts of other formats come from a thumbnail, which need not show the same picture.
            _load_upright(image)
            return Photo(_to_rgb(image))
        jpeg_ending.restore(image)
        width, height = image.size
        if width * height > MAX_DECODED_PIXELS:
            long_side = min(long_side, max(width, height) // 2)
        wanted = [max(1, side * long_side // max(width, height)) for side in image.size]
        drafted = image.draft(None, (wanted[0], wanted[1]))
        reduction = width / drafted[1][2] if drafted else 1.0
        sideways = _load_upright(image)
        return Photo(_to_rgb(image), reduction, (height, width) if sideways else (width, height))


def _open(content: bytes) -> ImageFile.ImageFile:
    """Read the file's header. Some odd EXIF makes Pillow refuse the file, so try without it."""
    try:
        return Image.open(io.BytesIO(content), formats=FORMATS)
    except (OSError, ValueError, TypeError, AttributeError, RuntimeError):
        content = content.replace(EXIF_LABEL, HIDDEN_EXIF_LABEL, 1)
    image = Image.open(io.BytesIO(content), formats=FORMATS)
    for _, segment in getattr(image, "applist", ()):  # A JPEG's orientation may still be sound.
        if segment.startswith(HIDDEN_EXIF_LABEL):
            image.info["exif"] = EXIF_LABEL + segment.removeprefix(HIDDEN_EXIF_LABEL)
    return image


def _load_upright(image: Image.Image) -> bool:
    """Decode the pixels and apply EXIF's orientation, in place. True if that swaps the sides."""
    image.load()
    orientation = None
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        ImageOps.exif_transpose(image, in_place=True)
    except MemoryError:
        raise
    except Exception:
        # Either the EXIF is unreadable, and viewers ignore it too, or the pixels are turned
        # already and Pillow failed to write some odd tag back.
        pass
    return orientation in SIDEWAYS_ORIENTATIONS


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
    check_size(array.shape[1], array.shape[0])
    return Image.fromarray(array)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):  # `convert` would clip these to white, or to black.
        image = Image.fromarray(bit_depth.to_eight_bits(np.asarray(image)))
    width, height = image.size
    if width * height <= BAND_PIXELS:
        return _on_white(image)
    pixels, rows = np.empty((height, width, 3), np.uint8), BAND_PIXELS // width
    for top in range(0, height, rows):
        pixels[top : top + rows] = _on_white(image.crop((0, top, width, min(top + rows, height))))
    return pixels


def _on_white(image: Image.Image) -> Pixels:
    if image.has_transparency_data:  # What a viewer cannot see must not be compared.
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
