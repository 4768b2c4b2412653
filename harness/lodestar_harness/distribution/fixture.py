"""The file of frozen counts: JSON Lines, with a header and then one record to a case."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec

from lodestar_harness.corpus.models import model_digest
from lodestar_harness.corpus.suites import Job
from lodestar_harness.distribution.cases import Case
from lodestar_harness.distribution.law import Ids
from lodestar_harness.distribution.vocabulary import Plain
from lodestar_harness.errors import CannotRunError
from lodestar_harness.report.evidence import command
from lodestar_harness.texts import read_lines

FORMAT, VERSION = "lodestar-counts", 1


class UnusableFixtureError(CannotRunError):
    def __init__(self, job: Job, problem: str) -> None:
        super().__init__(f"{job.fixture} {problem}. Run: {command(job.refreeze)}")
        self.problem = problem


class _Header(msgspec.Struct):
    format: str
    version: int
    model_sha256: str
    cases: int
    records_sha256: str


class Record(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """`counts` are of outputs if there is a law, and else of profiles; none if no oracle has the process."""

    id: str
    text: str
    samples: int
    oracle: str
    plain: Plain
    has_law: bool
    counts: list[tuple[Ids, int]] = []

    def answers(self, case: Case) -> bool:
        return (self.id, self.text, self.samples) == (case.id, case.text, case.samples)


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def format_records(job: Job, records: Sequence[Record]) -> str:
    lines = [msgspec.json.encode(record).decode() for record in records]
    header = _Header(FORMAT, VERSION, model_digest(job.model), len(lines), _digest(lines))
    return "\n".join([msgspec.json.encode(header).decode(), *lines, ""])


def read_records(job: Job) -> list[Record]:
    if not job.fixture.is_file():
        raise UnusableFixtureError(job, "is missing")
    try:
        first, *lines = (line for _, line in read_lines(job.fixture) if line.strip())
        header = msgspec.json.decode(first, type=_Header)
        if (header.format, header.version) != (FORMAT, VERSION):
            raise UnusableFixtureError(job, f"is {header.format} {header.version}, not {FORMAT} {VERSION}")
        if (header.cases, header.records_sha256) != (len(lines), _digest(lines)):
            raise UnusableFixtureError(job, "was cut or edited")
        records = [msgspec.json.decode(line, type=Record) for line in lines]
    except UnusableFixtureError:
        raise
    except (ValueError, RecursionError, msgspec.DecodeError, CannotRunError) as error:
        raise UnusableFixtureError(job, f"is damaged ({error})") from None
    if header.model_sha256 != model_digest(job.model):
        raise UnusableFixtureError(job, "was frozen for another model file")
    return records
