"""The file of frozen counts: JSON Lines, with a header and then one record to a case."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from lodestar_harness.corpus.models import model_digest
from lodestar_harness.corpus.suites import Job
from lodestar_harness.distribution.cases import Case, read_cases
from lodestar_harness.distribution.law import Ids, NoLawError
from lodestar_harness.distribution.text import COMPOUNDING, Text
from lodestar_harness.distribution.trial import Prediction, Trial
from lodestar_harness.distribution.vocabulary import Plain, Vocabulary, read_vocabulary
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


@dataclass(frozen=True)
class Plan:
    """A job's cases, and the vocabulary that their laws come from."""

    job: Job
    vocabulary: Vocabulary
    cases: list[Case]

    @classmethod
    def of(cls, job: Job) -> Self:
        if (vocabulary := read_vocabulary(job.model)) is None:
            raise CannotRunError(
                f"The model {job.name} has neither BPE merges nor Unigram scores, so there is no law to "
                "sample from. Remove `sampling` from its entry in the suite."
            )
        return cls(job, vocabulary, read_cases(job.corpus, vocabulary))

    def frozen(self) -> list[Record]:
        """One record for each case, in order."""
        records = {record.id: record for record in read_records(self.job)}
        for case in self.cases:
            if case.id not in records or not records[case.id].answers(case):
                raise UnusableFixtureError(self.job, f"is stale: the case {case.id} is new or has changed")
        if gone := records.keys() - {case.id for case in self.cases}:
            raise UnusableFixtureError(self.job, f"is stale: the case {min(gone)} has left the corpus")
        return [records[case.id] for case in self.cases]

    def predictions(self, case: Case, text: Text) -> tuple[Prediction, Prediction | None]:
        """The intended law, and the oracle's own if that is another. Raises NoLawError."""
        intended = Prediction.of(text, case, case.process)
        return intended, Prediction.of(text, case, COMPOUNDING) if self.oracle_departs(case) else None

    def oracle_departs(self, case: Case) -> bool:
        """`tokenizers` takes alpha 0 for the best path, and compounds any alpha on the whole lattice."""
        by_tokenizers = case.process == "unigram" and self.job.model["format"] == "tokenizer.json"
        return by_tokenizers and (case.value == 0 or (case.nbest is None and case.value != 1))

    def trial(self, case: Case, record: Record) -> Trial:
        text, counts = Text(self.vocabulary, record.plain), dict(record.counts) or None
        if not record.has_law:
            return Trial(self.job.name, case, text, None, None if self.oracle_departs(case) else counts)
        try:
            prediction, departure = self.predictions(case, text)
        except NoLawError as error:
            raise UnusableFixtureError(self.job, f"claims a law for {case.id}, but {error}") from None
        return Trial(self.job.name, case, text, prediction, counts, departure)

    def trials(self) -> list[Trial]:
        return [self.trial(case, record) for case, record in zip(self.cases, self.frozen(), strict=True)]
