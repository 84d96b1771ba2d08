"""`export` and `import`, on the database that the settings name."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from gaussianface.errors import InvalidRequestError


def export(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Back up the subjects, their bundles, named keys and the trail. The service may be running."""
    from gaussianface.settings import read_settings
    from gaussianface.subjects.storage.database import Database
    from gaussianface.subjects.storage.transfer import export_to

    with closing(Database.of(read_settings())) as database:
        if database.file and not database.file.exists():  # An empty backup would look like one.
            raise InvalidRequestError(
                f"There is no database at {database.file}. Set GAUSSIANFACE_DATA_DIR or "
                "GAUSSIANFACE_DATABASE_URL as the service has it."
            )
        typer.echo(f"Wrote {export_to(database, file)} subjects to {file}.")


def import_(file: Annotated[Path, typer.Argument(help="A file from `export`.")]) -> None:
    """Load a backup into a database that has no subjects."""
    from gaussianface.settings import read_settings
    from gaussianface.subjects.storage.database import Database
    from gaussianface.subjects.storage.encryption import TemplateCipher
    from gaussianface.subjects.storage.transfer import count_locked, import_from

    settings = read_settings()
    cipher = TemplateCipher(settings.encryption_key.get_secret_value())
    with closing(Database.of(settings)) as database:
        typer.echo(f"Imported {import_from(file, database, cipher)} subjects.")
        if locked := count_locked(database, cipher):
            typer.echo(
                f"Warning: {locked} templates are encrypted with a key that "
                "GAUSSIANFACE_ENCRYPTION_KEY lacks. Add it, or enrol those subjects again.",
                err=True,
            )
