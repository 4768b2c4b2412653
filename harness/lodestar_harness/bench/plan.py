"""The rows of the benchmark: who runs against whom, on what, and the target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lodestar_harness.adapters.environments import library_and_version
from lodestar_harness.bench.inputs import BenchModel, Text, random_letters, unbroken_words
from lodestar_harness.errors import CannotRunError

NEWEST_TOKENIZERS = "tokenizers==1.0.0"
DROPOUT = 0.1
# Bytes of a text that slow libraries get, and that slow tasks take, so that a run ends in minutes.
SLOW_SHARE = 500_000
TASK_SHARE = 2_000_000
IDS_TARGETS = {"byte-level BPE": 1.25, "BPE": 1.5, "WordPiece": 2.0, "Unigram": 2.0}
# The rows that differ by family rather than by model take one model of each, unless models are named.
SECOND_OF_FAMILY = ("llama-3-rebuilt", "xlm-roberta", "mistral-v0.1")

TITLES = {
    "ids": "Ids, against the fastest exact peer",
    "sentencepiece": "Ids from a .model file, against sentencepiece",
    "oracle": "Ids, against the reference",
    "offsets": "Full encodings, offsets computed",
    "short": "One short text",
    "decode": "Decode",
    "load": "Load time",
    "import": "Import time",
    "dropout": f"Sampling with dropout {DROPOUT}",
    "threads": "Two threads, against one",
    "word": "One unbroken word, 4 kB to 1 MB",
    "memory": "Peak memory",
    "allocations": "Allocations in the kernels",
    "stream": "Memory over 1 GB of streamed text",
    "cache": "The piece cache on, against off",
    "portable": "Vector instructions, against the portable path",
    "families": "BPE, against Unigram",
}


@dataclass(frozen=True)
class Job:
    """What one fresh process does. Rows share jobs, since one run gives several figures."""

    library: str
    model: BenchModel
    text: Text
    task: str = "ids"
    options: tuple[tuple[str, float], ...] = ()
    switch: str = ""
    """An environment variable to set."""
    limit: int | None = None
    """Bytes from the start of the text, for a job that would take too long on all of it."""


@dataclass(frozen=True)
class Contest:
    """A row before it is measured."""

    kind: str
    figure: str
    unit: str
    ours: Job
    others: tuple[tuple[str, Job], ...] = ()
    target: float | None = None
    caption: str = ""
    """In place of the text's name."""


def _peer(library: str, ours: Job) -> tuple[str, Job]:
    name, version = library_and_version(library)
    slow = name in ("sentencepiece", "tiktoken") or f"{name}=={version}" == ours.model.oracle
    job = replace(ours, library=f"{name}=={version}", limit=SLOW_SHARE if slow else ours.limit)
    return f"{name} {version}", job


def _peers(ours: Job) -> tuple[tuple[str, Job], ...]:
    family = ours.model.family
    if family == ".model":
        return _peer(ours.model.oracle, ours), _peer("gigatoken", ours)
    peers = [_peer(library, ours) for library in (ours.model.oracle, NEWEST_TOKENIZERS, "tokie")]
    if family.endswith("BPE"):
        peers += [_peer("gigatoken", ours), _peer("fastokens", ours)]
    if family == "byte-level BPE":
        peers.append(_peer("tiktoken", ours))
    return tuple(peers)


def _speed(kind: str, ours: Job, *others: tuple[str, Job], target: float | None = None) -> Contest:
    return Contest(kind, "speed", "MB/s", ours, others, target)


def _for_every_model(model: BenchModel, texts: Sequence[Text]) -> Iterator[Contest]:
    for ours in (Job("lodestar", model, text) for text in texts):
        yield _speed("ids", ours, *_peers(ours), target=IDS_TARGETS.get(model.family, 1))
        if model.family == ".model":
            yield _speed("sentencepiece", ours, _peer(model.oracle, ours), target=2)
    ours = Job("lodestar", model, random_letters())
    yield _speed("ids", ours, *_peers(ours), target=1)
    ours = Job("lodestar", model, texts[0])
    if model.family == ".model":
        yield Contest("load", "load", "ms", ours, (_peer(model.oracle, ours),), caption="-")
    else:
        yield _speed("oracle", ours, _peer(model.oracle, ours), target=10)
        yield Contest("load", "load", "ms", ours, (_peer(NEWEST_TOKENIZERS, ours),), 1, caption="-")
    whole_text = tuple((name, job) for name, job in _peers(ours) if not job.limit)
    yield Contest("memory", "peak", "MiB", ours, whole_text)
    yield Contest("allocations", "allocations", "calls a document", ours)
    yield Contest("allocations", "allocated", "bytes a document", ours)


def _for_every_family(model: BenchModel, texts: Sequence[Text]) -> Iterator[Contest]:
    words = Job("lodestar", model, unbroken_words(), "word")
    yield Contest("word", "worst doubling", "times", words, target=2.3, caption="worst doubling")
    yield Contest("word", "mean doubling", "times", words, caption="mean doubling")
    yield Contest("word", "longest", "ms", words, caption="1 MB")
    if model.family == ".model":
        return
    for ours in (Job("lodestar", model, text) for text in texts):
        full = replace(ours, task="offsets")
        yield _speed("offsets", full, _peer(model.oracle, full), target=10)
        singly = replace(ours, task="singly", limit=TASK_SHARE)
        yield Contest("short", "short", "µs", singly, (_peer(NEWEST_TOKENIZERS, singly),), 1)
        yield _speed("decode", singly, _peer(NEWEST_TOKENIZERS, singly), target=1)
        yield _speed("threads", replace(ours, options=(("threads", 2),)), ("one thread", ours), target=1.7)
        yield _speed("cache", ours, ("cache off", replace(ours, switch="LODESTAR_NO_CACHE")))
    ours = Job("lodestar", model, texts[0])
    yield _speed("portable", ours, ("portable", replace(ours, switch="LODESTAR_PORTABLE")))
    if model.family.endswith("BPE"):
        sampling = replace(ours, task="dropout", options=(("dropout", DROPOUT),), limit=TASK_SHARE)
        yield _speed("dropout", sampling, _peer(model.oracle, sampling), target=5)


def _once(models: Sequence[BenchModel], text: Text) -> Iterator[Contest]:
    ours = Job("lodestar", models[0], text)
    yield Contest("import", "import", "ms", ours, _peers(ours), caption="-")
    stream = replace(ours, task="stream")
    yield Contest("stream", "growth", "MiB", stream, target=64, caption="growth, caches included")
    yield Contest("stream", "late growth", "MiB", stream, target=1, caption="growth in the second half")
    unigram = next((model for model in models if model.family == "Unigram"), None)
    for model in models:
        if unigram and model.family.endswith("BPE"):
            yield _speed("families", replace(ours, model=model), (unigram.name, replace(ours, model=unigram)))


def plan(
    models: Sequence[BenchModel],
    texts: Sequence[Text],
    kinds: Sequence[str],
    in_depth: Callable[[BenchModel], bool],
) -> list[Contest]:
    """The rows of those kinds, in the order of the report."""
    if unknown := [kind for kind in kinds if kind not in TITLES]:
        raise CannotRunError(f"There is no row {unknown[0]!r}. Give some of: {', '.join(TITLES)}.")
    contests = [
        *(contest for model in models for contest in _for_every_model(model, texts)),
        *(contest for model in models if in_depth(model) for contest in _for_every_family(model, texts)),
        *_once(models, texts[0]),
    ]
    chosen = [c for kind in TITLES if kind in kinds for c in contests if c.kind == kind]
    if not chosen:
        raise CannotRunError(
            f"No row of {', '.join(kinds)} applies to these models. Name other rows or models."
        )
    return chosen
