"""Starts a job's worker in its library's environment, and keeps the replies that need not be had twice."""

import hashlib
import os
import pickle
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from lodestar.files import write_atomically
from lodestar_bench.contests import BenchJob
from lodestar_bench.inputs import SLOW_SHARE, TEXT_BYTES, BenchText
from lodestar_bench.machine import describe_machine
from lodestar_bench.worker import encoding
from lodestar_harness.adapters.environments import cache_folder, python_for, python_with
from lodestar_harness.adapters.scripts import run_once

WORKER = Path(__file__).with_name("worker")
TIMEOUT_SECONDS = 600
# On a busy machine, sentencepiece can take hours over 100 MB.
TRAINING_TIMEOUT_SECONDS = 12 * 3600
# These give the plain ids of each document, so that any of them can be checked against any other.
IDS_TASKS = ("ids", "steady", "long", "files")
_ONE_THREAD = {"RAYON_NUM_THREADS": "1", "FASTOKENS_BPE_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Reply(msgspec.Struct):
    """What a worker gives for one text."""

    figures: dict[str, float]
    checksums: list[int] = []


def screening(job: BenchJob) -> BenchJob:
    """The short trial that stands for a job until it has earned a run of its own."""
    return replace(job, task="screen", limit=TEXT_BYTES, checked=True)


def _warm_up(task: str) -> str:
    """The untimed task that goes before a library's first run, and has Python compile its files."""
    if task == "transformers calls":
        return "transformers load"
    if task == "chat":
        return task
    return "import" if task in ("import", "files", "training") else "load"


@cache
def _source_of(task: str) -> bytes:
    """The code that a kept reply depends on. The many screenings outlive a change to another kind of task."""
    paths = sorted(WORKER.glob("*.py"))
    if task in encoding.TASKS:
        paths = [path for path in paths if path.stem in ("encoding", "libraries", "session")]
    if task == "training":
        paths = [path for path in paths if path.stem == task]
    return b"".join(path.read_bytes() for path in paths)


class Launcher:
    """Runs jobs, one process at a time."""

    def __init__(self, scratch: Path, *, cpu_time: bool = False, baseline: Path | None = None) -> None:
        self._scratch = scratch
        self._cpu_time = cpu_time
        self._baseline = baseline
        self._kept = cache_folder() / "benchmark"
        self._machine = describe_machine()
        self._shares: dict[tuple[BenchText, int | None], BenchText] = {}
        self._compiled: set[tuple[str, str]] = set()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LODESTAR_")}
        # Some installers leave no bytecode, and an import would then time Python's compiler.
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self._kept / "bytecode")}
        # Only this folder, since the one above it may hold this environment's other packages.
        search_path = os.pathsep.join(filter(None, [str(WORKER.parent), os.environ.get("PYTHONPATH")]))
        self._environment = inherited | bytecode | _ONE_THREAD | {"PYTHONPATH": search_path}

    def share(self, text: BenchText, limit: int | None) -> BenchText:
        """The start of a text."""
        if (text, limit) not in self._shares:
            whole = not limit or limit >= text.size
            self._shares[text, limit] = text if whole else BenchText.of(text.name, text.documents, limit or 0)
        return self._shares[text, limit]

    def run(self, jobs: Sequence[BenchJob], *, check: bool) -> list[Reply]:
        """Does jobs that differ only in their text in one process. Raises `WorkerFailedError`."""
        first = jobs[0]
        warm_up = _warm_up(first.task)
        if (first.library, warm_up) not in self._compiled:
            self._launch([replace(first, task=warm_up, limit=1)], check=False)
            self._compiled.add((first.library, warm_up))
        return self._launch(jobs, check=check)

    def kept(self, jobs: Sequence[BenchJob]) -> list[Reply]:
        """The same, for a peer's screening or a reference's checksums, which later runs can use again."""
        if new := [job for job in jobs if not self._place(job).exists()]:
            for job, reply in zip(new, self.run(new, check=True), strict=True):
                write_atomically(self._place(job), msgspec.json.encode(reply))
        return [msgspec.json.decode(self._place(job).read_bytes(), type=Reply) for job in jobs]

    def _place(self, job: BenchJob) -> Path:
        text = self.share(job.text, job.limit)
        # A file in the scratch folder has a new name in each run. The text's digest stands for it.
        options = tuple(option for option in job.options if option[0] != "file")
        key = repr((self._machine, job.library, job.model.digest, text.digest, job.task, options))
        return self._kept / hashlib.sha256(key.encode() + _source_of(job.task)).hexdigest()

    def _text(self, job: BenchJob, check: bool) -> tuple[str, int]:
        """The file of the job's documents, and for how many of the first it must give checksums."""
        text = self.share(job.text, job.limit)
        if not (path := self._scratch / text.digest).exists():
            path.write_bytes(pickle.dumps(text.documents))
        checked = self.share(text, TEXT_BYTES if job.task in IDS_TASKS else SLOW_SHARE)
        return str(path), len(checked.documents) * check

    def _python(self, job: BenchJob) -> Path:
        if job.needs:
            return python_with(list(job.needs))
        if job.library == "baseline" and self._baseline:
            return self._baseline.absolute()
        return Path(sys.executable) if job.library == "lodestar" else python_for(job.library)

    def _launch(self, jobs: Sequence[BenchJob], *, check: bool) -> list[Reply]:
        job = jobs[0]
        order = {
            "model": job.model.file,
            "texts": [self._text(each, check) for each in jobs],
            "task": job.task,
            "options": dict(job.options),
            # A screening is kept, so it must hold although the machine was busy.
            "cpu_time": self._cpu_time or job.task == "screen",
        }
        library = "lodestar" if job.library == "baseline" else job.library.partition("==")[0]
        program = [str(WORKER / "import_time.py")] if job.task == "import" else ["-m", WORKER.name]
        command = [str(self._python(job)), "-P", *program, library]
        seconds = TRAINING_TIMEOUT_SECONDS if job.task == "training" else TIMEOUT_SECONDS
        reply = run_once(command, msgspec.json.encode(order), seconds, self._environment)
        return msgspec.json.decode(reply, type=list[Reply])
