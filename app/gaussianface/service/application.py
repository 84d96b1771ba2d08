"""Put the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import cv2
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from gaussianface.service.access import Gate
from gaussianface.service.problems import answer_with_problems
from gaussianface.service.routes import api, probes
from gaussianface.service.settings import Settings, read_settings
from gaussianface.verifier import Verifier


def create_app(settings: Settings | None = None) -> FastAPI:
    """Without `settings`, the environment is read at start-up."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        chosen = settings or read_settings()
        # A face is too small to share between cores; whole requests are shared instead.
        cv2.setNumThreads(1)
        with threadpool_limits(1):
            app.state.gate = Gate(chosen)
            app.state.verifier = Verifier.load(chosen.model)
            app.state.verifier.warm_up()
            yield

    app: FastAPI = FastAPIOffline(
        title="GaussianFace",
        summary="Face verification with probabilities and measured false-match rates.",
        version=version("gaussianface"),
        lifespan=lifespan,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.include_router(api)
    app.include_router(probes)
    answer_with_problems(app)
    return app
