"""What a section of the benchmark is made of: jobs, the contests between them, and the peers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lodestar.corpus import Reading
from lodestar_bench.inputs import ONLY_LOADED, SLOW_SHARE, BenchModel, BenchText
from lodestar_harness.adapters.environments import library_and_version

NEWEST_TOKENIZERS = "tokenizers==1.0.0"
PEERS = (
    "tokenizers",
    "tokie",
    "gigatoken",
    "fastokens",
    "snaptokens",
    "nanotoken",
    "tiktoken",
    "sentencepiece",
    "datatrove",
    "gigabpe",
)
# A screening is one rough sample.
SCREENING_REACH = 1.6
# For the rows that differ by family rather than by model.
ONE_OF_EACH_FAMILY = ("gpt2", "bert", "t5", "llama-2")


@dataclass(frozen=True)
class BenchJob:
    """What one fresh process does. Rows share jobs, since one run gives several figures."""

    library: str
    """`lodestar`, `baseline` or NAME==VERSION."""
    model: BenchModel
    text: BenchText
    task: str = "ids"
    """One of the worker's `TASKS`, or `import`."""
    options: tuple[tuple[str, float | str], ...] = ()
    limit: int | None = None
    """Bytes from the start of the text, for a job that would take too long on all of it."""
    checked: bool = True
    """Whether it gives checksums. The reference is then put to the same task."""
    needs: tuple[str, ...] = ()
    """What to install, for a library that has no adapter."""


Rival = tuple[str, BenchJob]


@dataclass(frozen=True)
class Contest:
    """A row before it is measured."""

    kind: str
    figure: str
    unit: str
    ours: BenchJob
    others: tuple[Rival, ...] = ()
    target: float | None = None
    caption: str = ""
    """In place of the text's name."""
    screening_reach: float | None = None
    """If given, the others are screened, and only those within this factor of the best are timed."""
    most_runs: int | None = None
    draw_meets: bool = False


@dataclass(frozen=True)
class Setup:
    """What a section makes its contests from."""

    every_model: Sequence[BenchModel]
    named: bool
    """Whether the user named the models. Every row then takes them all."""
    texts: Sequence[BenchText]
    steady: BenchText | None
    baseline: bool
    scratch: Path
    corpus: str | None
    reading: Reading

    @property
    def models(self) -> list[BenchModel]:
        """Those whose encoding is timed, and not only their loading."""
        return [m for m in self.every_model if m.family and (self.named or m.name not in ONLY_LOADED)]

    @property
    def end_texts(self) -> list[BenchText]:
        """The first text and the last, for a row that would take too long on all."""
        return list(dict.fromkeys([self.texts[0], self.texts[-1]]))

    def among(self, names: Collection[str]) -> list[BenchModel]:
        """The tokenizer.json models of a row that takes only these by default."""
        return [m for m in self.models if m.family != ".model" and (self.named or m.name in names)]

    def jobs(self, models: Sequence[BenchModel]) -> list[BenchJob]:
        """Lodestar's ids for each of these models on each text."""
        return [BenchJob("lodestar", model, text) for model in models for text in self.texts]


def peer(library: str, ours: BenchJob) -> Rival:
    """The same job for another library. A slow one gets the start of the text."""
    name, version = library_and_version(library)
    slow = name in ("sentencepiece", "tiktoken") or f"{name}=={version}" == ours.model.oracle
    job = replace(ours, library=f"{name}=={version}", limit=SLOW_SHARE if slow else ours.limit)
    return f"{name} {version}", job


def readers(ours: BenchJob) -> tuple[Rival, ...]:
    """The peers that read the model's file."""
    family = ours.model.family
    if not family:
        libraries = ["gigatoken", "fastokens"] if "pattern" in ours.model.file else []
    elif family == ".model":
        libraries = ["gigatoken"]
    else:
        libraries = [NEWEST_TOKENIZERS, "tokie"]
        if family.endswith("BPE"):
            libraries += ["gigatoken", "fastokens"]
        libraries += {"byte-level BPE": ["snaptokens"], "WordPiece": ["nanotoken"]}.get(family, [])
    return tuple(peer(library, ours) for library in (ours.model.oracle, *libraries))


def peers(ours: BenchJob) -> tuple[Rival, ...]:
    """Those, and `tiktoken` where it can be given the model's ranks."""
    if ours.model.family == "byte-level BPE":
        return (*readers(ours), peer("tiktoken", ours))
    return readers(ours)


def speed(kind: str, ours: BenchJob, *others: Rival, target: float | None = None) -> Contest:
    """A contest in MB/s."""
    return Contest(kind, "speed", "MB/s", ours, others, target)
