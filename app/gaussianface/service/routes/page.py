"""The console. Its files need no key; the calls that it makes do."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from gaussianface.models.shipped import shipped_folder
from gaussianface.service.routes import preview

WEB = Path(__file__).parents[1] / "web"
POLICY = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"


def serve_page(app: FastAPI) -> None:
    """Add the page, its files, the sample photos and the route that previews a photo."""

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(WEB / "index.html", headers={"Content-Security-Policy": POLICY})

    app.include_router(preview.router)
    app.mount("/web", StaticFiles(directory=WEB))
    app.mount("/samples", StaticFiles(directory=shipped_folder("samples")))
