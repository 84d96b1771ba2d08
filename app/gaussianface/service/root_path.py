"""Middleware for a service that a proxy publishes under a path prefix."""

from starlette.types import ASGIApp, Receive, Scope, Send


class RootPathMiddleware:
    """Tells the application its public prefix, whether or not the proxy strips it from paths."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (root := scope["app"].state.service.settings.root_path):
            scope["root_path"] = root
            if not scope["path"].startswith(f"{root}/"):
                scope["path"] = root + scope["path"]  # Mounted folders are found only this way.
        await self._app(scope, receive, send)
