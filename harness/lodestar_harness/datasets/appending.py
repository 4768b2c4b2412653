"""Appends to a file past the page cache, which would cost a tenth of a run and push the inputs out."""

import mmap
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Direct writes must be aligned, in the file and in memory. They wait for the disk, so they are large.
CHUNK_BYTES = 4 << 20
# A disk may take no write while it syncs. Done this often, a sync is over before the chunks run out.
_MOST_CHUNKS = _CHUNKS_TO_A_SYNC = 8


def _new_chunk() -> NDArray[np.uint8]:
    """An array, since numpy copies without the GIL."""
    pages = mmap.mmap(-1, CHUNK_BYTES, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        # The disk then gets a few long runs of memory. Not every kernel has huge pages.
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


class Appender:
    """Goes on from the first `size` bytes of a file. A thread of its own does the writing."""

    def __init__(self, path: Path, size: int) -> None:
        path.touch()
        self._file, self._disk = path.open("r+b"), ThreadPoolExecutor(1)
        self._file.truncate(size)
        self._direct = None
        if sys.platform == "linux":
            # Not every file system has direct writes.
            with suppress(OSError):
                self._direct = os.open(path, os.O_WRONLY | os.O_DIRECT)
        self._chunk = _new_chunk()
        self._size = self._handed_over = size
        self._writes: deque[tuple[Future[None], NDArray[np.uint8]]] = deque()
        self._last: Future[None] | None = None

    def write(self, data: bytes | memoryview) -> None:
        """It may raise the error of an earlier write."""
        rest = np.frombuffer(data, np.uint8)
        while len(rest):
            at = self._size % CHUNK_BYTES
            count = min(len(rest), CHUNK_BYTES - at)
            self._chunk[at : at + count] = rest[:count]
            self._size, rest = self._size + count, rest[count:]
            if at + count == CHUNK_BYTES:
                self._writes.append((self._hand_over(), self._chunk))
                self._chunk = self._free_chunk()

    def flush(self) -> Callable[[], None]:
        """Gives a call, for any thread, that waits until the disk has all that was written so far."""
        last = self._hand_over()

        def sync() -> None:
            last.result()
            os.fsync(self._file.fileno())
            if sys.platform == "linux":
                os.posix_fadvise(self._file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

        return sync

    def close(self) -> None:
        """What was not flushed may be lost."""
        self._disk.shutdown()
        if self._direct is not None:
            os.close(self._direct)
        self._file.close()

    def _free_chunk(self) -> NDArray[np.uint8]:
        if len(self._writes) < _MOST_CHUNKS and not self._writes[0][0].done():
            return _new_chunk()
        write, chunk = self._writes.popleft()
        write.result()
        return chunk

    def _hand_over(self) -> Future[None]:
        position, self._handed_over = self._handed_over, self._size
        data = self._chunk.data[position % CHUNK_BYTES :][: self._size - position]
        self._last = self._disk.submit(self._store, data, position, self._last)
        return self._last

    def _store(self, data: memoryview, position: int, before: Future[None] | None) -> None:
        if before:
            before.result()  # Nothing is written after a gap.
        stored = 0
        if sys.platform == "linux" and self._direct is not None and len(data) == CHUNK_BYTES:
            # What fails here is written the usual way, which names the true cause if it fails too.
            with suppress(OSError):
                stored = os.pwrite(self._direct, data, position)
        if stored < len(data):
            self._file.seek(position + stored)
            self._file.write(data[stored:])
            self._file.flush()
        if data and (position + len(data)) % (_CHUNKS_TO_A_SYNC * CHUNK_BYTES) == 0:
            os.fsync(self._file.fileno())
