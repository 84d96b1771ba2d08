"""`door`."""

from pathlib import Path
from typing import Annotated

import typer


def door(
    file: Annotated[Path, typer.Argument(help="The doors' settings, such as door.toml.")],
    check: Annotated[
        bool,
        typer.Option("--check", help="Try every part of each door, and say what to fix."),
    ] = False,
) -> None:
    """Watch cameras, and publish an event for each visit. It calls a running service.

    With --check it opens nothing, and exits with 1 if something needs fixing.
    """
    from gaussianface.door.checks.site import check_site
    from gaussianface.door.running import run_doors
    from gaussianface.door.settings import read_site
    from gaussianface.monitoring.logs import log_as_json

    site = read_site(file)
    if not check:
        log_as_json()
        return run_doors(site)
    needs_fixing = False
    for setting, (level, text) in check_site(site):
        typer.echo(f"{level:4} {setting}: {text}")
        needs_fixing |= level == "FIX"
    raise typer.Exit(int(needs_fixing))
