"""Cursors of listings.

All collections' rows are numbered in one sequence, so a row's number would tell a caller how busy
the others are. A cursor is that number, encrypted with the collection's secret
(by a Feistel network, which keeps it a number).
"""

import hmac
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from gaussianface.storage.ledger import Hashes

HALF_BITS, ROUNDS = 26, range(4)  # 52 bits in all, which JavaScript's numbers hold exactly.


def next_cursor(connection: sa.Connection, rows: Sequence[Any], limit: int) -> int | None:
    """The cursor of the page after this one. `rows` were asked for with one to spare."""
    return cursor_at(connection, rows[limit - 1].number) if len(rows) > limit else None


def cursor_at(connection: sa.Connection, number: int) -> int:
    """The cursor of whatever comes after the row with this number."""
    return _permute(connection, number, ROUNDS)


def number_in(connection: sa.Connection, cursor: int | None) -> int | None:
    """The number of the last row on the page before. None for the first page."""
    return _permute(connection, cursor, reversed(ROUNDS)) if cursor else None


def _permute(connection: sa.Connection, value: int, rounds: Iterable[int]) -> int:
    secret, size = Hashes.of_scope(connection).secret.encode(), 1 << HALF_BITS
    left, right = divmod(value % (size * size), size)
    for each in rounds:
        digest = hmac.digest(secret, f"cursor/{each}/{right}".encode(), "sha256")
        left, right = right, left ^ int.from_bytes(digest) % size
    return right * size + left
