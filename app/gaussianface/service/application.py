"""Put the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from gaussianface import __version__
from gaussianface.service.compatibility.compreface import photos as compreface_photos
from gaussianface.service.compatibility.compreface import subjects as compreface_subjects
from gaussianface.service.compatibility.rekognition import route as rekognition
from gaussianface.service.openapi import describe_for_generators
from gaussianface.service.origins import OriginsMiddleware
from gaussianface.service.problems import answer_with_problems
from gaussianface.service.request_log import RequestLogMiddleware
from gaussianface.service.root_path import RootPathMiddleware
from gaussianface.service.routes import (
    audit,
    challenges,
    collections,
    doors,
    erasures,
    invitations,
    keys,
    me,
    operations,
    photos,
    rates,
    scim,
    sign_in,
    subjects,
    webhooks,
)
from gaussianface.service.routes.page import serve_page
from gaussianface.service.state import Service
from gaussianface.settings import read_settings


def create_app(service: Service | None = None) -> FastAPI:
    """Without `service`, one is made from the environment at start-up."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.service = service or Service(read_settings())
        async with app.state.service.running():
            yield

    app: FastAPI = FastAPIOffline(
        title="GaussianFace",
        summary="Face verification with probabilities and measured false-match rates.",
        version=__version__,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,  # An empty id must not lead to another route.
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    for module in (
        photos,
        rates,
        doors,
        subjects,
        invitations,
        challenges,
        audit,
        webhooks,
        erasures,
        collections,
        keys,
        operations,
    ):
        app.include_router(module.router)
    for module in (compreface_photos, compreface_subjects, rekognition, scim, sign_in, me):
        app.include_router(module.router, include_in_schema=False)
    serve_page(app)
    answer_with_problems(app)
    describe_for_generators(app)
    app.add_middleware(RootPathMiddleware)
    app.add_middleware(RequestLogMiddleware)
    app.add_middleware(OriginsMiddleware)
    return app
