"""Work on other cores."""

import multiprocessing
import os
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager

from lodestar_harness.errors import CannotRunError


def _follow_parent() -> None:
    """Left alone, a pool's process outlives a parent that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def process_pool(width: int) -> Iterator[Executor]:
    """Processes start only when work is submitted."""
    executor = ProcessPoolExecutor(width, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield executor
    except BrokenExecutor:
        raise CannotRunError(
            "A worker process was killed, perhaps for want of memory. Run it again."
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)
