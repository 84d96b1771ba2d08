"""`enrol`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gaussianface.bulk_enrolment.dates import DateOrder
from gaussianface.errors import DatasetError, GaussianFaceError, SettingsError

KEY_VARIABLE = "GAUSSIANFACE_API_KEY"


def enrol(
    path: Annotated[
        Path,
        typer.Argument(
            help="A folder with one sub-folder or one photo a person, or a CSV file with the "
            "columns id and photo, and any of name, valid_from, valid_until, groups and consent."
        ),
    ],
    url: Annotated[str, typer.Option(help="The running service.")] = "http://localhost:8000",
    collection: Annotated[
        str | None, typer.Option(help="The collection to enrol in.", show_default="the key's")
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(help="For dates such as 01/02/2030.", show_default="as the file's dates show"),
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=64, help="Photos sent at once.")] = 4,
    force: Annotated[
        bool, typer.Option("--force", help="Add a face even if it is unlike the subject's others.")
    ] = False,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Drop the faces of each listed subject that the list lacks."
        ),
    ] = False,
) -> None:
    """Enrol many people, with an admin's key in GAUSSIANFACE_API_KEY. It is safe to run again.

    Exits with 0 if all were enrolled, 1 if some failed and 2 if it could not go on.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from gaussianface.bulk_enrolment.folders import read_folder
    from gaussianface.bulk_enrolment.plan import Report
    from gaussianface.bulk_enrolment.sending import Sender
    from gaussianface.bulk_enrolment.staff_list import read_staff_list
    from gaussianface.client import Client

    report, key = Report(), os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError("A key is one line of ASCII characters.", KEY_VARIABLE)
    people = (
        read_folder(path, report) if path.is_dir() else read_staff_list(path, date_order, report)
    )
    if not people and not report.failures:
        raise DatasetError(f"{path} holds nobody to enrol.")

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    address = url if "://" in url else f"http://{url}"
    with Client(address, key, collection=collection, timeout=150, retries=5) as client:
        try:
            sender = Sender(client, force, replace)
        except GaussianFaceError as error:
            error.detail += f" Check --url ({url}) and {KEY_VARIABLE}."
            raise
        try:
            with Progress(*columns, console=Console(stderr=True)) as progress:
                reports = sender.send(people, parallel)
                for each in progress.track(reports, len(people), description="People"):
                    report.add(each)
        finally:
            for kind, lines in (("Warning", report.warnings), ("Failed", report.failures)):
                for line in lines:
                    typer.echo(f"{kind}: {_printable(line)}")
            typer.echo(
                f"Photos enrolled: {report.enrolled}. Already enrolled: {report.unchanged}. "
                f"Failures: {len(report.failures)}."
            )
    raise typer.Exit(1 if report.failures else 0)


def _printable(line: str) -> str:
    """Control characters in a cell or a file's name must not reach the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
