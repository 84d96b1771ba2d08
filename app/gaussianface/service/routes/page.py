"""The console and a challenge's page. Their files need no key; the calls that they make do."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gaussianface.models.shipped import shipped_folder
from gaussianface.service.routes import preview
from gaussianface.service.state import ServiceDependency

WEB = Path(__file__).parents[1] / "web"
POLICY = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'"


def serve_page(app: FastAPI) -> None:
    """Add the pages, their files, the sample photos and the route that previews a photo."""

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        policy = f"{POLICY}; frame-ancestors 'none'"
        return FileResponse(WEB / "index.html", headers={"Content-Security-Policy": policy})

    @app.get("/tablet", include_in_schema=False)
    async def tablet_page() -> FileResponse:
        headers = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'"}
        return FileResponse(WEB / "tablet/index.html", headers=headers)

    @app.get("/tablet-worker.js", include_in_schema=False)
    async def tablet_worker() -> FileResponse:
        """A service worker may serve only the pages in its own folder."""
        return FileResponse(WEB / "tablet/worker.js")

    @app.get("/challenge/{challenge_id}", include_in_schema=False)
    async def challenge_page(service: ServiceDependency) -> FileResponse:
        framers = " ".join(["'self'", *service.settings.allowed_origins])
        headers = {
            "Content-Security-Policy": f"{POLICY}; frame-ancestors {framers}",
            "Referrer-Policy": "no-referrer",
        }
        return FileResponse(WEB / "challenge/index.html", headers=headers)

    app.include_router(preview.router)
    app.mount("/web", StaticFiles(directory=WEB))
    app.mount("/samples", StaticFiles(directory=shipped_folder("samples")))
