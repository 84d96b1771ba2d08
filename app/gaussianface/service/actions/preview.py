"""Show a caller their photo as the service reads it."""

from gaussianface.service.context import Context
from gaussianface.workers.preview import preview_jpeg


async def preview(context: Context, image: bytes) -> bytes:
    """The upright photo as a small JPEG file. It need not show a face."""
    return await context.in_worker(preview_jpeg, image)
