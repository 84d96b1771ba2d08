"""Register commands, so that a failure prints its cause."""

import atexit
import functools
import gc
import traceback
from collections.abc import Callable
from typing import Any

import typer

from gaussianface.commands.extras import how_to_install
from gaussianface.errors import GaussianFaceError

ERROR_EXIT = 2


def add_commands(app: typer.Typer, *commands: Callable[..., None]) -> None:
    """Each gets its function's name, with hyphens: `cross_validate` is `cross-validate`."""
    for command in commands:
        app.command(command.__name__.strip("_").replace("_", "-"))(_with_plain_errors(command))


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
