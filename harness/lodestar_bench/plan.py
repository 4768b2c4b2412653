"""The rows of the benchmark, and those that a command line picks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lodestar import CannotRunError
from lodestar.corpus import Reading
from lodestar.files import guard_outputs
from lodestar_bench.contests import PEERS, Contest, Setup
from lodestar_bench.inputs import bench_models, natural_texts, steady_text
from lodestar_bench.sections import (
    baseline,
    calls,
    chat,
    ids,
    long_texts,
    resources,
    startup,
    training,
    training_files,
    under_transformers,
)
from lodestar_harness.files import model_files

# In the order of the report. A section's contests carry its name as their kind.
SECTIONS: dict[str, tuple[str, Callable[[Setup], Iterator[Contest]]]] = {
    "ids": ("Ids, against the fastest exact peer", ids.first_pass),
    "steady": ("Ids on a large text, against the fastest exact peer", ids.steady),
    "phases": ("The phases of a first pass, each beside its floor", ids.phases),
    "sentencepiece": ("Ids from a .model file, against sentencepiece", ids.against_sentencepiece),
    "oracle": ("Ids, against the reference", ids.against_reference),
    "offsets": ("Full encodings, offsets computed", calls.offsets),
    "short": ("One short text", calls.short),
    "decode": ("Decode", calls.decode),
    "load": ("Load time, against the fastest peer", startup.load),
    "import": ("Import time", startup.imports),
    "dropout": (f"Sampling with dropout {calls.DROPOUT}", calls.dropout),
    "transformers": ("Under transformers, against stock", under_transformers.contests),
    "chat": ("A conversation with its mask, against apply_chat_template", chat.contests),
    "threads": ("Two threads, against one", long_texts.threads),
    "files": ("From a corpus on disk to training files", training_files.files),
    "training": (f"Training {training.VOCAB_SIZE:,} tokens", training.contests),
    "truncation": (f"Truncating to {long_texts.WINDOW} ids, against encoding whole", long_texts.truncation),
    "memory": ("Peak memory", resources.memory),
    "stream": ("Memory over 1 GB of streamed text", resources.stream),
    "baseline": ("Against the baseline build", baseline.alternated),
}
TITLES = {kind: title for kind, (title, _) in SECTIONS.items()}
_NEEDED_OPTIONS = {"steady": "steady", "training": "steady", "baseline": "baseline", "files": "corpus"}


@dataclass(frozen=True)
class BenchOptions:
    """The options that say what to measure. An empty list stands for the default."""

    models: Sequence[str] = ()
    model_folder: Path | None = None
    texts: Sequence[str] = ()
    steady: str | None = None
    reading: Reading = field(default_factory=Reading)
    kinds: Sequence[str] = ()
    peers: Sequence[str] = ()
    baseline: Path | None = None
    corpus: str | None = None


def _narrowed(contest: Contest, peers: Sequence[str]) -> Contest:
    """A row that none of these peers takes part in keeps its own."""
    others = tuple(rival for rival in contest.others if rival[1].library.partition("==")[0] in peers)
    return replace(contest, others=others or contest.others)


def plan(options: BenchOptions, scratch: Path, outputs: Sequence[Path] = ()) -> list[Contest]:
    """The chosen rows, in the order of the report. `scratch` takes the files that they need.

    `outputs` are the files that the caller will write. None may be one of a model.
    """
    for what, given, known in (("row", options.kinds, list(SECTIONS)), ("peer", options.peers, PEERS)):
        if unknown := [name for name in given if name not in known]:
            raise CannotRunError(f"There is no {what} {unknown[0]!r}. Give some of: {', '.join(known)}.")
    for kind, option in _NEEDED_OPTIONS.items():
        if kind in options.kinds and not getattr(options, option):
            raise CannotRunError(f"The row {kind} has nothing to run on. Give --{option}.")
    models = bench_models(options.models, options.model_folder)
    guard_outputs(outputs, (path for model in models for path in model_files(model.file)))
    setup = Setup(
        models,
        bool(options.models),
        natural_texts(options.texts, options.reading),
        steady_text(options.steady, options.reading) if options.steady else None,
        bool(options.baseline),
        scratch,
        options.corpus,
        options.reading,
    )
    kinds = [kind for kind in SECTIONS if kind in options.kinds or not options.kinds]
    chosen = [_narrowed(contest, options.peers) for kind in kinds for contest in SECTIONS[kind][1](setup)]
    if not chosen:
        raise CannotRunError(
            f"No row of {', '.join(kinds)} applies to these models. Name other rows or models."
        )
    return chosen
