"""The HTTP service. `app` is its ASGI application, set up from `GAUSSIANFACE_*` variables."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

    app: FastAPI

__all__ = ["app"]


@cache
def __getattr__(name: str) -> object:
    """Make `app` on first use. Its routes import the challenges' flow, which imports this."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gaussianface.service.application import create_app

    return create_app()
