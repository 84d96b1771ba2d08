"""Images of more than 8 bits a sample, as scanners and industrial cameras save them."""

import cv2
import numpy as np
from PIL import ExifTags, Image

from gaussianface.arrays import Floats, Pixels

Tag = ExifTags.Base
TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
GREY, RGB = 1, 2  # TIFF's photometric interpretations.
# OpenCV decodes these. Pillow refuses most of them, and drops the low byte of 16-bit RGB.
DEEP_LAYOUTS = (
    *((GREY, bits) for bits in (10, 12, 14)),
    *((RGB, (bits,) * 3) for bits in (10, 12, 14, 16)),
)
# 14 is left out: a dim 16-bit photo fits in 14 bits, and must not be brightened. A 16-bit photo
# that fits in 12 bits would be almost black, so such a file is taken for a 12-bit one.
SENSOR_BITS = (8, 10, 12, 16, 32)
BAND_SAMPLES = 4_000_000


def deep_tiff_size(content: bytes) -> tuple[int, int] | None:
    """(width, height) if the file is a TIFF for `decode_deep_tiff`, and otherwise None."""
    if not content.startswith(TIFF_SIGNATURES):
        return None
    (tags := Image.Exif()).load(content)  # EXIF is laid out as a TIFF's header.
    layout = tags.get(Tag.PhotometricInterpretation), tags.get(Tag.BitsPerSample)
    if layout not in DEEP_LAYOUTS or tags.get(Tag.PlanarConfiguration, 1) != 1:
        return None
    return int(tags[Tag.ImageWidth]), int(tags[Tag.ImageLength])


def decode_deep_tiff(content: bytes) -> Pixels:
    """Upright RGB of shape (height, width, 3)."""
    samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("The TIFF is damaged.")
    conversion = cv2.COLOR_GRAY2RGB if samples.ndim == 2 else cv2.COLOR_BGR2RGB
    return np.asarray(cv2.cvtColor(to_eight_bits(samples), conversion), np.uint8)


def to_eight_bits(samples: Floats) -> Pixels:
    """Scale whole numbers, or floats from 0 to 1, to the range 0 to 255.

    Cameras store 10 or 12 bits in files that declare 16, so the depth is taken from the
    brightest sample.
    """
    # In bands, since each step makes a copy of up to four bytes a sample.
    bands = np.array_split(samples, 1 + samples.size // BAND_SAMPLES)
    is_float = samples.dtype.kind == "f"
    # Editing can leave highlights a little over 1.
    is_fraction = is_float and all(_finite(band).max(initial=0) < 2 for band in bands)

    def whole_numbers(band: Floats) -> Floats:
        if not is_float:
            return band
        band = _finite(band).clip(0, 1) * 255 if is_fraction else _finite(band)
        rounded: Floats = np.rint(band).astype(np.uint32)
        return rounded

    used = max(int(whole_numbers(band).max(initial=0)) for band in bands).bit_length()
    shift = next(bits for bits in SENSOR_BITS if bits >= used) - 8
    scaled = [(whole_numbers(band) >> shift).clip(0, 255).astype(np.uint8) for band in bands]
    return np.concatenate(scaled)


def _finite(samples: Floats) -> Floats:
    finite: Floats = np.nan_to_num(samples, posinf=0).clip(0, 2**31)
    return finite
