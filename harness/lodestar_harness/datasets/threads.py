"""Work on several threads, with its results in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def _done_here(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """An error waits for its turn, as a result does."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future


@contextmanager
def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Iterator[Result]]:
    """Like `map`. Only a few items for each thread are taken ahead of the results.

    The caller's thread is one of them: it works instead of waiting, so that no core has two threads to run.
    """
    ahead: deque[tuple[Item, Future[Result]]] = deque()

    def next_result() -> Result:
        for at, (item, future) in enumerate(list(ahead)):
            if ahead[0][1].done():
                break
            if future.cancel():
                ahead[at] = item, _done_here(work, item)
        return ahead.popleft()[1].result()

    def results() -> Iterator[Result]:
        for item in items:
            ahead.append((item, pool.submit(work, item)))
            if len(ahead) > 4 * threads:
                yield next_result()
        while ahead:
            yield next_result()

    with ThreadPoolExecutor(max(1, threads - 1)) as pool:
        yield results() if threads > 1 else map(work, items)
