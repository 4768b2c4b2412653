"""One whole run of `encode --format`: the shards, wherever they run, and the manifest."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from filelock import FileLock, Timeout

from lodestar.tooling import replacing
from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.datasets.encoder import specials_warning
from lodestar_harness.datasets.jobs import Job
from lodestar_harness.datasets.manifest import Counts, Findings, Manifest, Names, Verification, resumed
from lodestar_harness.datasets.planning import plan
from lodestar_harness.datasets.streaming import meter
from lodestar_harness.datasets.verifying import MOST_PROBLEMS, verify_shard
from lodestar_harness.datasets.writing import last_checkpoint, skipped_rows, write_shard
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.texts import is_plain_text
from lodestar_harness.processes import cluster, process_pool
from lodestar_harness.protocol import Model
from lodestar_harness.terminal import escape, progress

Result = TypeVar("Result")

# One thread of a process reads and writes for all, up to a third of the work. So more take more processes.
_THREADS_TO_A_PROCESS = 3
_SAVE_SECONDS = 5


def _say(message: str) -> None:
    print(escape(message), file=sys.stderr)


def _results(
    executor: Executor | None, calls: dict[int, Callable[[], Result]], waiting: Callable[[], None]
) -> Iterator[tuple[int, Result]]:
    """As they come. Without an executor the calls are made here, in turn."""
    if executor is None:
        yield from ((number, call()) for number, call in calls.items())
        return
    running = {executor.submit(call): number for number, call in calls.items()}
    while running:
        done, _ = wait(running, 1, FIRST_EXCEPTION)
        for future in sorted(done, key=lambda each: (each.exception() is not None, running[each])):
            yield running.pop(future), future.result()
        waiting()


class _Run:
    def __init__(self, model: Model, names: Names, manifest: Manifest, work: Path) -> None:
        self._model, self._names, self._manifest, self._work = model, names, manifest, work
        self._name = f"{os.urandom(8).hex()}.run"

    @contextmanager
    def _workers(self, scheduler: str | None, processes: int) -> Iterator[Executor | None]:
        with ExitStack() as stack:
            executor = None
            if scheduler:
                executor, _ = stack.enter_context(cluster(scheduler))
            elif processes > 1:
                executor = stack.enter_context(process_pool(processes))
            for earlier in self._work.glob("*.run"):
                earlier.unlink()
            (self._work / self._name).touch()
            # Taken away first, so that the workers stop before anything waits for them.
            stack.callback((self._work / self._name).unlink)
            yield executor

    def _job(self, number: int, threads: int = 1) -> Job:
        manifest = self._manifest
        about = self._model, manifest.tokenizer_sha256, manifest.dtype, self._names
        return Job(*about, number, manifest.shards[number].inputs, self._work, self._name, threads)

    def write(self, scheduler: str | None, threads: int) -> None:
        manifest, folder = self._manifest, self._names.folder
        for shard in manifest.shards:
            if shard.written and not all(file.is_in(folder) for file in shard.written.files):
                shard.written = manifest.verification = None
        if left := [number for number, shard in enumerate(manifest.shards) if not shard.written]:
            manifest.complete = False
            manifest.save(self._names.manifest)
            processes = min(len(left), -(-threads // _THREADS_TO_A_PROCESS))
            jobs = {
                number: self._job(number, 1 if scheduler else -(-threads // processes)) for number in left
            }
            with self._workers(scheduler, processes) as executor:
                self._write_shards(executor, jobs)
        if any(shard.written and shard.written.skipped for shard in manifest.shards):
            self._list_skipped()
        else:
            self._names.skipped.unlink(missing_ok=True)
        manifest.complete = True
        manifest.save(self._names.manifest)

    def _write_shards(self, executor: Executor | None, jobs: dict[int, Job]) -> None:
        shards = self._manifest.shards
        seen = dict.fromkeys(range(len(shards)), (0, 0))
        total = sum(part.size for shard in shards for part in shard.inputs)
        with meter("Encoding", total, logged=True) as advance:

            def note(number: int, counts: Counts) -> None:
                advance(counts.stored_bytes - seen[number][0], counts.tokens - seen[number][1])
                seen[number] = counts.stored_bytes, counts.tokens

            def look() -> None:
                begun = (int(folder.name) for folder in self._work.glob("*/") if folder.name.isdecimal())
                for number in begun:
                    if not shards[number].written and (checkpoint := last_checkpoint(jobs[number])):
                        note(number, checkpoint.counts)

            for number, shard in enumerate(shards):
                if shard.written:
                    note(number, shard.written)
            calls: dict[int, Callable[[], Counts]] = {
                number: partial(write_shard, job)
                if executor
                else partial(write_shard, job, partial(note, number))
                for number, job in jobs.items()
            }
            saved = time.monotonic()
            for number, counts in _results(executor, calls, look):
                shards[number].written = counts
                note(number, counts)
                # A finished shard that the manifest lacks is known by its last checkpoint.
                if time.monotonic() > saved + _SAVE_SECONDS:
                    self._manifest.save(self._names.manifest)
                    saved = time.monotonic()

    def _list_skipped(self) -> None:
        """Workers number rows from the start of their part, since they do not know the rows before it."""
        jobs = list(map(self._job, range(len(self._manifest.shards))))
        if not all(map(last_checkpoint, jobs)):
            return  # A run that ended wrote the list, and a shard that is done again skips the same rows.
        rows = 0
        with replacing(self._names.skipped) as stream:
            for job, shard in zip(jobs, self._manifest.shards, strict=True):
                assert shard.written
                before = []
                for part, count in zip(shard.inputs, shard.written.rows, strict=True):
                    before.append(rows if part.start else 0)
                    rows = before[-1] + count
                for number, bad in skipped_rows(job):
                    file, problem = shard.inputs[number].source.name, bad.problem.lstrip(": ")
                    record = {"file": file, "row": before[number] + bad.number, "problem": problem}
                    stream.write(msgspec.json.encode(record) + b"\n")

    def verify(self, scheduler: str | None, threads: int, fraction: float) -> Verification:
        manifest, oracle = self._manifest, oracle_for(self._model)
        manifest.verification = None
        manifest.save(self._names.manifest)
        calls: dict[int, Callable[[], Findings]] = {
            number: partial(verify_shard, self._job(number), shard.written, manifest.eod_id, oracle, fraction)
            for number, shard in enumerate(manifest.shards)
            if shard.written
        }
        found = {}
        with (
            self._workers(scheduler, min(threads, len(calls))) as executor,
            progress("Verifying", len(calls)) as advance,
        ):
            for number, findings in _results(executor, calls, lambda: None):
                found[number] = findings
                advance(1)
        each = [found[number] for number in calls]
        total = Findings(
            sum(one.documents for one in each),
            sum(one.tokens for one in each),
            sum(one.differing for one in each),
            [problem for one in each for problem in one.problems][:MOST_PROBLEMS],
        )
        manifest.verification = Verification(
            "different" if total.problems else "equivalent", oracle, fraction, total
        )
        manifest.save(self._names.manifest)
        return manifest.verification


@contextmanager
def _alone(names: Names) -> Iterator[Path]:
    """Gives the folder of the drafts, and keeps another run out of it."""
    (drafts := names.folder / f".{names.stem}.drafts").mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(drafts / "lock", timeout=0).acquire()
    except Timeout:
        raise CannotRunError(f"Another run is writing {names.manifest}. Wait for it, or stop it.") from None
    try:
        with held:
            yield drafts
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise CannotRunError(
            f"{names.folder}: {error.strerror}. Make room, and run the same command to go on."
        ) from None
    finally:
        if not any(path.is_dir() for path in drafts.glob("*")):
            shutil.rmtree(drafts, ignore_errors=True)


def _summarize(names: Names, manifest: Manifest) -> None:
    splits = [shard.written.splits["validation"] for shard in manifest.shards if shard.written]
    held_out = sum(split.documents for split in splits)
    share = f" ({held_out:,} for validation)" if names.settings.validation else ""
    _say(
        f"{manifest.documents:,} documents{share}, {manifest.tokens:,} tokens of {manifest.dtype}. "
        f"See {names.manifest}"
    )
    if names.settings.validation and not held_out:
        _say("warning: no document was drawn for validation, so it has no file.")
    listed = {file.name for shard in manifest.shards if shard.written for file in shard.written.files}
    listed |= {names.manifest.name, names.skipped.name}
    if stale := sorted(
        path for path in names.folder.iterdir() if path.name not in listed and names.owns(path)
    ):
        _say(f"warning: {stale[0]} is left from another run, and is no part of this data set.")
    if manifest.skipped:
        _say(f"warning: bad rows skipped: {manifest.skipped:,}. They are listed in {names.skipped}")
    if manifest.specials_in_text:
        _say(specials_warning(manifest.specials_in_text, names.settings.encoding))


def _warn_of(planned: Manifest, scheduler: str | None) -> None:
    if scheduler and len(planned.shards) == 1:
        _say("note: there is one shard, so one worker has all the work. Give --shard-size, or more files.")
    sources = (part.source for shard in planned.shards for part in shard.inputs)
    unnamed = (each for each in sources if each.suffix != ".txt")
    if plain := next((each for each in unnamed if is_plain_text(each, planned.settings.field)), None):
        _say(f"warning: each whole line of {plain.name} is a document. For JSON Lines, give --field text.")


def build_dataset(
    model: Model, texts: Sequence[str], names: Names, *, verify: float, scheduler: str | None, threads: int
) -> int:
    """Writes what is not written yet, and gives the exit status."""
    planned = plan(model, texts, names)
    _warn_of(planned, scheduler)
    with _alone(names) as drafts:
        manifest = resumed(names.manifest, planned)
        (work := drafts / manifest.digest[:16]).mkdir(exist_ok=True)
        for other in drafts.glob("*"):
            if other.is_dir() and other != work:
                shutil.rmtree(other, ignore_errors=True)
        run = _Run(model, names, manifest, work)
        try:
            run.write(scheduler, threads)
        except CannotRunError:
            # With nothing to resume, the manifest would only stand in the way of a corrected command.
            if not any(shard.written for shard in manifest.shards) and not any(work.glob("*/checkpoint")):
                names.manifest.unlink(missing_ok=True)
                shutil.rmtree(work, ignore_errors=True)
            raise
        if not manifest.documents:
            names.manifest.unlink()
            shutil.rmtree(work)
            listed = f" Its bad rows are listed in {names.skipped}" if manifest.skipped else ""
            raise CannotRunError(f"The input holds no document. Check --text and --field.{listed}")
        _summarize(names, manifest)
        try:
            verification = run.verify(scheduler, threads, verify) if verify else manifest.verification
        finally:
            shutil.rmtree(work, ignore_errors=True)
    if verification is None:
        return 0
    findings = verification.findings
    for problem in findings.problems:
        _say(problem)
    _say(
        f"{verification.verdict.upper()}: {findings.differing:,} of {findings.documents:,} sampled documents "
        f"differ from {verification.oracle}{'' if verify else ', as an earlier --verify found'}"
    )
    return 1 if findings.problems else 0
