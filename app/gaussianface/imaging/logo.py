"""Write a collection's logo again as a small PNG, so that nothing else in its file is served."""

import io

from PIL import Image

from gaussianface.errors import UnreadableImageError
from gaussianface.imaging.decode import decode_photo

MOST_LOGO_PIXELS = 16_000_000
LOGO_SIZE = (256, 96)  # Twice what the page shows.
NOT_A_LOGO = "This is not a picture that can be read. Send a PNG, JPEG or WebP file, and not SVG."


def redrawn_logo(content: bytes) -> bytes:
    """On white, within `LOGO_SIZE` and in 256 colours, which takes at most 26 KB."""
    try:
        logo = Image.fromarray(decode_photo(content, most_pixels=MOST_LOGO_PIXELS).pixels)
    except UnreadableImageError:
        raise UnreadableImageError(NOT_A_LOGO) from None
    logo.thumbnail(LOGO_SIZE, Image.Resampling.LANCZOS)
    logo.quantize().save(png := io.BytesIO(), "PNG", optimize=True)
    return png.getvalue()
