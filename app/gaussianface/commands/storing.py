"""`export` and `import`, on the database that the settings name."""

import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from gaussianface.errors import InvalidRequestError

Collection = Annotated[str | None, typer.Option(help="Only this collection.")]


def export(
    file: Annotated[Path, typer.Argument(help="A new file.")], collection: Collection = None
) -> None:
    """Back up the subjects, their bundles, named keys and the trail. The service may be running."""
    from gaussianface.backups.exporting import export_to
    from gaussianface.settings import read_settings
    from gaussianface.storage.database import Database

    _clean_up_when_stopped()
    with closing(Database.of(read_settings())) as database:
        if database.file and not database.file.exists():  # An empty backup would look like one.
            raise InvalidRequestError(
                f"There is no database at {database.file}. Set GAUSSIANFACE_DATA_DIR or "
                "GAUSSIANFACE_DATABASE_URL as the service has it."
            )
        typer.echo(f"Wrote {export_to(database, file, collection)} subjects to {file}.")


def import_(
    file: Annotated[Path, typer.Argument(help="A file from `export`.")],
    collection: Collection = None,
    new_id: Annotated[str | None, typer.Option("--as", help="The id to give it here.")] = None,
    ledger: Annotated[
        list[Path] | None,
        typer.Option(help="A copy of the ledger to apply, beside the data folder's."),
    ] = None,
    ignore_ledger: Annotated[
        bool, typer.Option("--ignore-ledger", help="Bring back whoever was erased since.")
    ] = False,
    accept_damage: Annotated[
        bool, typer.Option("--accept-damage", help="Go on though a stored bundle is damaged.")
    ] = False,
) -> None:
    """Load a backup. Whoever was erased, suspended or revoked since it was made stays so."""
    from gaussianface.backups.importing import Wanted, import_from
    from gaussianface.backups.ledger_file import LEDGER_FILE, read_ledger_file
    from gaussianface.ids import clean_collection_id
    from gaussianface.people.maintenance import count_locked
    from gaussianface.settings import read_settings
    from gaussianface.storage.database import Database
    from gaussianface.storage.encryption import TemplateCipher

    _clean_up_when_stopped()
    settings = read_settings()
    cipher = TemplateCipher(settings.encryption_key.get_secret_value())
    entries = [entry for path in ledger or [] for entry in read_ledger_file(path, strict=True)]
    if (own_ledger := settings.data_dir / LEDGER_FILE).exists():
        entries += read_ledger_file(own_ledger, strict=False)
    new_id = None if new_id is None else clean_collection_id(new_id, "--as")
    wanted = Wanted(collection, new_id, entries, ignore_ledger, accept_damage)
    with closing(Database.of(settings)) as database:
        imported = import_from(file, database, cipher, wanted)
        typer.echo(f"Imported {imported.subjects} subjects.")
        if imported.changes:
            typer.echo(f"The ledger then made {imported.changes} changes, which the trail lists.")
        elif not imported.newer_entries and not ignore_ledger:
            typer.echo(
                f"Nothing was erased, suspended or revoked since, as far as {own_ledger} and the "
                "database show. If the ledger was kept elsewhere, copy it there before you start "
                "the service."
            )
        for model_id in imported.damaged_bundles:
            typer.echo(f"Warning: the stored copy of the bundle {model_id} is damaged.", err=True)
        if locked := count_locked(database, cipher):
            typer.echo(
                f"Warning: {locked} templates are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks. Add it, or enrol those subjects again.",
                err=True,
            )


def _clean_up_when_stopped() -> None:
    """By default these signals end Python at once, which would leave a partial copy behind."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
