"""The file that is written past the page cache."""

import errno
import os
import sys
from contextlib import closing
from random import Random

import pytest

from lodestar_harness.datasets import appending
from lodestar_harness.datasets.appending import Appender

CHUNK = 8192


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(appending, "CHUNK_BYTES", CHUNK)


def refuse(*_):
    raise OSError(errno.EINVAL, "Invalid argument")


def write_half(descriptor, data, position):
    os.lseek(descriptor, position, os.SEEK_SET)
    return os.write(descriptor, data[: CHUNK // 2])


@pytest.mark.parametrize("fault", [None, ("open", refuse), ("pwrite", refuse), ("pwrite", write_half)])
def test_a_sync_finds_all_before_its_flush_whatever_comes_of_direct_writes(tmp_path, monkeypatch, fault):
    random, path, expected = Random(0), tmp_path / "ids", b""
    path.touch()
    monkeypatch.setattr(type(path), "touch", lambda _: None)
    if fault:
        monkeypatch.setattr(os, *fault, raising=False)
    for _ in range(5):
        expected = expected[: random.randint(0, len(expected))]
        with closing(Appender(path, len(expected))) as appender:
            for size in random.choices([0, 1, 999, CHUNK, 20 * CHUNK + 1], k=8):
                sync, flushed = appender.flush(), expected
                appender.write(data := random.randbytes(size))
                expected += data
                sync()
                assert path.read_bytes().startswith(flushed)
            appender.flush()()
        assert path.read_bytes() == expected


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a limit on the size of files.")
def test_no_sync_succeeds_after_a_write_has_failed(tmp_path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(Appender(tmp_path / "ids", 0)) as appender:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            appender.write(bytes(200))
            with pytest.raises(OSError, match="too large"):
                appender.flush()()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        with pytest.raises(OSError, match="too large"):
            appender.flush()()
