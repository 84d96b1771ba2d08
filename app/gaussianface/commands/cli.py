"""The `gaussianface` command."""

import atexit
import functools
import gc
import traceback
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gaussianface import __version__
from gaussianface.commands import (
    calibrating,
    door,
    enrolling,
    evaluating,
    liveness,
    networks,
    serving,
    storing,
    training,
)
from gaussianface.commands.extras import how_to_install
from gaussianface.errors import GaussianFaceError

ERROR_EXIT = 2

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


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that a failure prints its cause and exits with 2. 1 means no match."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        atexit.register(gc.freeze)  # Python's last collection would take a fifth of a second.
        try:
            command(**options)
        except typer.Exit:
            raise
        except (GaussianFaceError, OSError) as error:
            typer.echo(f"Error ({getattr(error, 'code', 'system')}): {error}", err=True)
            raise typer.Exit(ERROR_EXIT) from error
        except ModuleNotFoundError as error:
            typer.echo(f"Error (system): {how_to_install(error.name or '')}", err=True)
            raise typer.Exit(ERROR_EXIT) from error
        except Exception as error:
            traceback.print_exc()
            raise typer.Exit(ERROR_EXIT) from error

    return run


for _command in (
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
    networks.train_descriptor,
    networks.train_detector,
    networks.train_landmark_network,
    networks.train_liveness,
    networks.train_pose,
    training.download_lfw,
):
    app.command(_command.__name__.strip("_").replace("_", "-"))(_with_plain_errors(_command))
