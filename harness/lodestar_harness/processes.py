"""Work on other cores, and on other machines."""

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


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """The workers of a Dask scheduler, and the number of their threads."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CannotRunError("--scheduler needs Dask: pip install 'lodestar-tokenizers[dask]'.") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CannotRunError(
            f"Cannot reach the Dask scheduler at {address}: {error}. Check the address."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise CannotRunError(f"The Dask scheduler at {address} has no workers. Start some.") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker as error:
            raise CannotRunError(f"Dask gave up on a shard: {error}") from None
