"""The `gaussianface` command."""

from typing import Annotated

import typer

from gaussianface import __version__
from gaussianface.commands import (
    calibrating,
    door,
    enrolling,
    evaluating,
    liveness,
    serving,
    storing,
    training,
)
from gaussianface.commands.errors import add_commands

app = typer.Typer(
    help="Face verification with probabilities and measured false-match rates.",
    no_args_is_help=True,
    add_completion=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"gaussianface {__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version."),
    ] = False,
) -> None:
    pass


add_commands(
    app,
    serving.serve,
    serving.verify,
    enrolling.enrol,
    door.door,
    liveness.calibrate_liveness,
    storing.export,
    storing.import_,
    calibrating.calibrate,
    training.train,
    training.refit,
    evaluating.evaluate,
    evaluating.cross_validate,
    training.download_lfw,
)
