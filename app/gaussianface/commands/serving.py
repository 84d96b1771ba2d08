"""`serve` and `verify`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gaussianface.bundle import DEFAULT_BUNDLE, Bundle
from gaussianface.commands.options import AsJson, Model
from gaussianface.imaging.detect import FaceChoice
from gaussianface.methods.calibration import DEFAULT_FMR
from gaussianface.verifier import Verifier


def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes.", show_default="1")] = None,
    model: Model = DEFAULT_BUNDLE,
) -> None:
    """Run the HTTP service."""
    import uvicorn

    from gaussianface.service.access import Gate
    from gaussianface.service.settings import PREFIX, read_settings

    # Workers are new processes, and read their settings from the environment.
    flags = {"HOST": host, "PORT": port, "WORKERS": workers, "MODEL": model}
    os.environ.update({PREFIX + name: str(v) for name, v in flags.items() if v is not None})
    settings = read_settings()
    # Done once here, a fault is one clear message, and the workers do not race to make a key.
    Bundle.load(settings.model)
    Gate(settings)
    uvicorn.run(
        "gaussianface.service:app", host=settings.host, port=settings.port, workers=settings.workers
    )


def verify(
    a: Path,
    b: Path,
    model: Model = DEFAULT_BUNDLE,
    method: Annotated[str | None, typer.Option(show_default="the most accurate")] = None,
    fmr: Annotated[float, typer.Option(help="The false-match rate.")] = DEFAULT_FMR,
    faces: Annotated[FaceChoice, typer.Option(help="Which of several faces to use.")] = "largest",
    as_json: AsJson = False,
) -> None:
    """Compare two photos. Exits with 0 for a match, 1 for none and 2 for an error."""
    verdict = Verifier.load(model).verify(a, b, method=method, fmr=fmr, faces=faces)
    if as_json:
        typer.echo(verdict.model_dump_json(indent=2))
    else:
        typer.echo(
            f"{verdict.decision}: probability {verdict.probability:.4f}, "
            f"variance {verdict.variance:.3f}, score {verdict.score:.2f} against a threshold of "
            f"{verdict.threshold:.2f} ({verdict.method}, false-match rate {verdict.fmr:g})"
        )
        if verdict.warnings:
            typer.echo(f"Warnings: {', '.join(verdict.warnings)}")
    raise typer.Exit(0 if verdict.match else 1)
