"""Measure the seconds that a job spends in each stage of the pipeline, for the metrics."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_seconds: ContextVar[defaultdict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def stage_times() -> Iterator[dict[str, float]]:
    """Give a dict that sums, by stage, the seconds of every `timed` block run inside."""
    seconds = defaultdict[str, float](float)
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)


@contextmanager
def timed(stage: str) -> Iterator[None]:
    """Add this block's seconds to `stage`. Outside `stage_times`, nothing is recorded."""
    started = time.perf_counter()
    try:
        yield
    finally:
        if (seconds := _seconds.get()) is not None:
            seconds[stage] += time.perf_counter() - started
