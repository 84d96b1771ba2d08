"""The HTTP service. `app` is its ASGI application, set up from `GAUSSIANFACE_*` variables."""

from gaussianface.service.application import create_app

app = create_app()

__all__ = ["app"]
