"""The `gaussianface` command."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

import typer

from gaussianface.commands import (
    calibrating,
    enrolling,
    evaluating,
    liveness,
    networks,
    serving,
    storing,
    training,
)
from gaussianface.errors import GaussianFaceError

ERROR_EXIT = 2
MISSING_LIBRARY = (
    "This command needs {name}, which is not installed. The container image leaves out training's "
    "libraries unless it is built with `--build-arg TRAINING=true`. Outside a container, install "
    "GaussianFace again with its dependencies."
)

app = typer.Typer(
    help="Face verification with probabilities and measured false-match rates.",
    no_args_is_help=True,
    add_completion=False,
)


def _with_plain_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that a failure prints its cause and exits with 2, as 1 means no match."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except typer.Exit:
            raise
        except (GaussianFaceError, OSError) as error:
            typer.echo(f"Error ({getattr(error, 'code', 'system')}): {error}", err=True)
            raise typer.Exit(ERROR_EXIT) from error
        except ModuleNotFoundError as error:
            typer.echo(f"Error (system): {MISSING_LIBRARY.format(name=error.name)}", err=True)
            raise typer.Exit(ERROR_EXIT) from error
        except Exception as error:
            traceback.print_exc()
            raise typer.Exit(ERROR_EXIT) from error

    return run


for _command in (
    serving.serve,
    serving.verify,
    enrolling.enrol,
    liveness.calibrate_liveness,
    storing.export,
    storing.import_,
    calibrating.calibrate,
    training.train,
    evaluating.evaluate,
    evaluating.cross_validate,
    training.train_landmarks,
    training.train_network,
    networks.train_descriptor,
    networks.train_detector,
    networks.train_landmark_network,
    networks.train_liveness,
    training.download_lfw,
):
    app.command(_command.__name__.strip("_").replace("_", "-"))(_with_plain_errors(_command))
