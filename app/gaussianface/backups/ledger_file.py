"""The ledger's copy in the data folder, one line of JSON an entry. It outlives the database."""

import logging
import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from gaussianface.backups.replay import Replay
from gaussianface.errors import InvalidRequestError
from gaussianface.storage.database import Database
from gaussianface.storage.ledger import Entry, numbered_entries
from gaussianface.storage.tables import ledger

LEDGER_FILE = "ledger.jsonl"

_ENTRY, _FIELDS = TypeAdapter(Entry), TypeAdapter(dict[str, object])

log = logging.getLogger(__name__)


class LedgerFile:
    """Keeps the file and the database's table in step, in both directions."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._path = database, folder / LEDGER_FILE
        self._lock, self._last_warning = threading.Lock(), ""
        self._last: tuple[int, str] | None = None
        """The number and id of the last row that the file holds. (0, "") if there is no row."""

    def sync(self) -> None:
        """Append the table's new entries. After a restore, apply those that only the file has."""
        with self._lock:
            with self._database.reading() as connection:
                rows = self._new_rows(connection)
            try:
                if rows is None:
                    self._compare_whole()
                elif rows:
                    self._append([*rows.values()])
                    self._last = max(rows), rows[max(rows)].id
            except OSError as error:
                if (warning := str(error)) != self._last_warning:
                    log.error("The ledger cannot be kept in the data folder: %s", warning)
                self._last_warning = warning

    def content(self) -> bytes:
        """The whole ledger, as the file holds it."""
        with self._database.reading() as connection:
            return _as_lines(numbered_entries(connection).values())

    def _new_rows(self, connection: sa.Connection) -> dict[int, Entry] | None:
        """None at first, and if the table is no longer the one that was last read."""
        if self._last is None:
            return None
        number, entry_id = self._last
        rows = numbered_entries(connection, number)
        if number and (number not in rows or rows.pop(number).id != entry_id):
            return None
        return rows

    def _compare_whole(self) -> None:
        in_file = read_ledger_file(self._path, strict=False) if self._path.exists() else []
        with self._database.reading() as connection:
            missing = unseen(connection, in_file)
        if missing:
            with self._database.writing() as connection:
                missing = unseen(connection, missing)  # Another replica may have been quicker.
                store_entries(connection, missing)
                if changes := Replay(missing).apply_to_all(connection):
                    log.warning("The database was restored. The ledger made %d changes.", changes)
        with self._database.reading() as connection:
            rows = numbered_entries(connection)
        known = {entry.id for entry in in_file}
        self._append([row for row in rows.values() if row.id not in known])
        self._last = (max(rows), rows[max(rows)].id) if rows else (0, "")

    def _append(self, rows: Sequence[Entry]) -> None:
        if not rows:
            return
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(
            self._path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            # A crash may have cut the last line short, and it must not swallow the next.
            cut = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write(b"\n" * cut + _as_lines(rows))
            file.flush()
            os.fsync(file.fileno())


def _as_lines(entries: Iterable[Entry]) -> bytes:
    return b"".join(_FIELDS.dump_json(entry._asdict()) + b"\n" for entry in entries)


def read_ledger_file(path: Path, *, strict: bool) -> list[Entry]:
    """A damaged line raises if `strict`. Otherwise it is logged and left out."""
    entries = []
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.splitlines(), 1):
        try:
            entries += [_ENTRY.validate_json(line)] if line.strip() else []
        except ValidationError:
            message = f"Line {number} of {path} is not an entry of the ledger, or it is damaged."
            if strict:
                raise InvalidRequestError(message) from None
            log.error("%s", message)
    return entries


def unseen(connection: sa.Connection, entries: Iterable[Entry]) -> list[Entry]:
    """Those of the entries that the database lacks, each once."""
    known = set(connection.scalars(sa.select(ledger.c.id)))
    return [*{entry.id: entry for entry in entries if entry.id not in known}.values()]


def store_entries(connection: sa.Connection, entries: Sequence[Entry]) -> None:
    if entries:
        connection.execute(ledger.insert(), [entry._asdict() for entry in entries])
