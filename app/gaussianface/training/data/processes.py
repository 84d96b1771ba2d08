"""Run jobs on several cores."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits


@contextmanager
def parallel_map(cores: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Gives a function like `map`. For more than one core, it calls in other processes."""
    if cores == 1:
        yield map
        return
    # A forked process would inherit the locks of ONNX Runtime's threads, and not the threads.
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    threadpool_limits(1)
    os.environ["OMP_NUM_THREADS"] = "1"  # For the libraries that are not loaded yet.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for a job for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
