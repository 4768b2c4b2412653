"""A real scheduler and workers on loopback, and the real oracle."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from training.corpora import BPE, EOD, contents, documents, expected, manifest, save, written

pytestmark = pytest.mark.nightly


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def pausing(folder):
    """Workers stop once in each of shards 1 and 4, past a checkpoint, and leave their process id."""
    from distributed import WorkerPlugin

    class Pausing(WorkerPlugin):
        def setup(self, worker):
            from lodestar_harness.datasets import writing
            from lodestar_harness.inputs import lines

            lines.BLOCK_BYTES, writing.CHECKPOINT_SECONDS, add = 2000, 0, writing._Writer._add

            def add_and_pause(writer, piece):
                add(writer, piece)
                job, mark = writer._job, folder / f"paused-{writer._job.number}"
                if job.number in (1, 4) and not mark.is_symlink():
                    time.sleep(0.2)
                    if writing.last_checkpoint(job):
                        mark.symlink_to(str(os.getpid()))
                        while not (folder / "go").exists():
                            time.sleep(0.05)

            writing._Writer._add = add_and_pause

    return Pausing()


def test_killing_a_worker_and_then_the_client_loses_and_repeats_nothing(tmp_path):
    from distributed import Client, LocalCluster

    texts, out = documents(6000), tmp_path / "out"
    save(tmp_path / "in/a.jsonl", texts[:4000])
    save(tmp_path / "in/b.parquet", texts[4000:])
    command = [Path(sys.executable).with_name("lodestar"), "encode", BPE, "--text", tmp_path / "in"]
    command += ["--format", "megatron", "--eod", EOD, "--shard-size", "80kB", "--validation", "0.1"]
    command += ["--verify", "0.1", "--out"]
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as watcher:
        watcher.register_plugin(pausing(tmp_path))
        on_cluster = [*command, out / "data", "--scheduler", cluster.scheduler_address]
        client = subprocess.Popen(on_cluster)
        try:
            eventually((tmp_path / "paused-1").is_symlink)
            os.kill(int((tmp_path / "paused-1").readlink().name), signal.SIGKILL)
            eventually((tmp_path / "paused-4").is_symlink)
            eventually((out / "data-00001.bin").exists)
            [first_run] = out.glob(".*/*/*.run")
            client.kill()
            assert client.wait() == -signal.SIGKILL
            assert not manifest(out / "data")["complete"] and not (out / "data-00004.bin").exists()
            # The first client's task is still at shard 4 when the second client begins.
            client = subprocess.Popen(on_cluster)
            eventually(lambda: not first_run.exists())
            (tmp_path / "go").touch()
            assert client.wait(120) == 0
        finally:
            (tmp_path / "go").touch()
            client.kill()
    subprocess.run([*command, tmp_path / "alone/data", "--threads", "1"], check=True)
    assert contents(out) == contents(tmp_path / "alone")
    assert manifest(out / "data")["verification"]["verdict"] == "equivalent"
    found = written("train", out / "data") + written("validation", out / "data")
    assert sorted(found) == sorted(expected(texts, eod=EOD))
