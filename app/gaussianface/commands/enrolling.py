"""`enrol`."""

import os
import sys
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
            "column id, and any of photo, name, badges, email, external_id, valid_from, "
            "valid_until, groups and consent."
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
            "--replace",
            help="Drop the faces of each listed subject that the list lacks. If the list's are "
            "unlike them, the id passes to a new person.",
        ),
    ] = False,
    ignore_column: Annotated[
        list[str] | None,
        typer.Option(help="The header of a column not to read. Repeat it for more."),
    ] = None,
    sync: Annotated[
        bool,
        typer.Option(
            "--sync", help="Show the changes, and also suspend those whom the list lacks."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the changes, and make none.")
    ] = False,
    allow_many_leavers: Annotated[
        bool,
        typer.Option(
            "--allow-many-leavers", help="Let --sync suspend more than a tenth of people."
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
    from gaussianface.bulk_enrolment.returning import refuse_former_ids
    from gaussianface.bulk_enrolment.sending import Sender
    from gaussianface.bulk_enrolment.staff_list import read_staff_list
    from gaussianface.bulk_enrolment.syncing import Sync, plan_sync, preview
    from gaussianface.client import Client

    report, key = Report(), os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SettingsError("A key is one line of ASCII characters.", KEY_VARIABLE)
    if path.is_dir():
        roster = read_folder(path, report)
    else:
        roster = read_staff_list(path, date_order, report, ignore_column or ())
    if not (people := roster.people) and not report.failures:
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
            subjects = sender.subjects()
            plan = plan_sync(roster, subjects, report) if sync else Sync([], 0)
            refuse_former_ids(people, subjects, report)
            if sync or dry_run:
                for line in preview(plan, roster, subjects, sender.zone):
                    typer.echo(_printable(line))
            if not allow_many_leavers:
                plan.require_few_leavers()
            if not dry_run:
                if plan.leavers and sys.stdin.isatty():
                    typer.confirm("Make these changes?", abort=True)
                sender.suspend(plan.leavers, report)
                sender.take_back_badges(people, subjects, report)
                with Progress(*columns, console=Console(stderr=True)) as progress:
                    reports = sender.send(people, parallel)
                    for each in progress.track(reports, len(people), description="People"):
                        report.add(each)
        finally:
            for line in report.lines(with_suspended=sync):
                typer.echo(_printable(line))
    raise typer.Exit(1 if report.failures else 0)


def _printable(line: str) -> str:
    """Control characters in a cell or a file's name must not reach the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
