"""Let the pages of the origins in `GAUSSIANFACE_ALLOWED_ORIGINS` call every route."""

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

EXPOSED = ("Retry-After", "X-Request-ID", "Content-Disposition", "x-amzn-ErrorType")


class OriginsMiddleware:
    """Starlette's CORS, set up at the first request, since the settings are read at start-up."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._configured: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if self._configured is None:
            self._configured = self._app
            if origins := scope["app"].state.service.settings.allowed_origins:
                self._configured = CORSMiddleware(
                    self._app, origins, ["*"], ["*"], expose_headers=EXPOSED
                )
        return await self._configured(scope, receive, send)
