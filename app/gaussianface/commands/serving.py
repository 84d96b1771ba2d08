"""The commands `serve` and `verify`."""

import gc
import math
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from gaussianface.commands.options import AsJson, LivenessModelName, Model
from gaussianface.defaults import DEFAULT_BUNDLE, DEFAULT_FMR, DEFAULT_LIVENESS

# A proxy must be the one to close an idle connection, or it may send a request on one that we are
# closing, and answer 502. Most proxies keep one for 60 to 120 s, and Google's balancer for 600 s.
KEEP_ALIVE_SECONDS = 620


def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that read photos.", show_default="one a core")
    ] = None,
    model: Model = DEFAULT_BUNDLE,
) -> None:
    """Run the HTTP service."""
    from gaussianface.models.bundle import bundle_folder
    from gaussianface.monitoring.logs import log_as_json
    from gaussianface.settings import PREFIX, read_settings
    from gaussianface.workers.process import Worker

    flags = {"HOST": host, "PORT": port, "WORKERS": workers, "MODEL": model}
    os.environ.update({PREFIX + name: str(v) for name, v in flags.items() if v is not None})
    settings = read_settings()
    # uvicorn drains on SIGTERM and then raises it again; that is a clean stop.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # The workers load their models while this process imports the web framework.
    folder = bundle_folder(settings.model).resolve()
    started = [Worker(folder, settings.liveness_model) for _ in range(settings.workers)]
    try:
        gc.disable()  # Nearly all that the imports make is kept, so collecting would be wasted.
        import uvicorn

        from gaussianface.service.application import create_app
        from gaussianface.service.certificates import check_certificate
        from gaussianface.service.state import Service

        service = Service(settings, started)
        app = create_app(service)
        gc.freeze()
        gc.enable()
        log_as_json()
        check_certificate(settings, service.clock())
        uvicorn.run(
            app,
            host=settings.host,
            port=settings.port,
            ssl_certfile=settings.tls_certificate,
            ssl_keyfile=settings.tls_key,
            workers=1,  # HTTP processes. Left out, uvicorn would take it from WEB_CONCURRENCY.
            log_config=None,
            access_log=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=math.ceil(settings.upload_seconds + settings.work_seconds),
        )
    finally:
        for worker in started:
            worker.kill()


def verify(
    a: Path,
    b: Path,
    model: Model = DEFAULT_BUNDLE,
    method: Annotated[str | None, typer.Option(show_default="the most accurate")] = None,
    fmr: Annotated[float, typer.Option(help="The false-match rate.")] = DEFAULT_FMR,
    faces: Annotated[
        Literal["largest", "central", "single"], typer.Option(help="Which of several faces to use.")
    ] = "largest",
    liveness: Annotated[bool, typer.Option(help="Also check that B shows a live face.")] = False,
    liveness_model: LivenessModelName = DEFAULT_LIVENESS,
    as_json: AsJson = False,
) -> None:
    """Compare two photos. Exits with 0 for a match, 1 for none and 2 for an error."""
    from gaussianface.pipeline.verifier import Verifier

    verifier = Verifier.load(model, liveness_model if liveness else None)
    verdict = verifier.verify(a, b, method=method, fmr=fmr, faces=faces, liveness=liveness)
    if as_json:
        typer.echo(verdict.model_dump_json(indent=2))
    else:
        typer.echo(
            f"{verdict.decision}: probability {verdict.probability:.4f}, "
            f"variance {verdict.variance:.3f}, score {verdict.score:.2f} against a threshold of "
            f"{verdict.threshold:.2f} ({verdict.method}, false-match rate {verdict.fmr:g})"
        )
        if (check := verdict.liveness) is not None:
            typer.echo(f"Liveness: {check.score:.4f} against a threshold of {check.threshold:.4f}")
        if verdict.warnings:
            typer.echo(f"Warnings: {', '.join(verdict.warnings)}")
    raise typer.Exit(0 if verdict.match else 1)
