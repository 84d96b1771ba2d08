"""Progress on standard error, which leaves standard output to results."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import rich.progress
from rich.console import Console

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def track(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Yield the items while showing a progress bar."""
    return rich.progress.track(items, description, total=total, console=console)


@contextmanager
def stage(description: str) -> Iterator[None]:
    """Print a line when a step begins, and its time in seconds when it ends."""
    console.print(f"{description} ...")
    started = time.monotonic()
    yield
    console.print(f"{description}: {time.monotonic() - started:.0f} s")
