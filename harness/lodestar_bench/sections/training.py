"""Training a vocabulary on one core: against other libraries, and against a tenth of the text."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lodestar_bench.contests import BenchJob, Contest, Rival, Setup
from lodestar_bench.inputs import BenchModel, BenchText
from lodestar_harness.adapters.environments import oracle_pins

CORPUS_BYTES = 100_000_000
VOCAB_SIZE = 32_000
GIGABPE = "gigabpe==0.1.0"
# For each kind of model, the library that its users train with, and the target against it.
_INCUMBENTS = {"BPE": ("tokenizers", 20), "WordPiece": ("tokenizers", 15), "Unigram": ("sentencepiece", 1)}


def _stored(setup: Setup, text: BenchText, limit: int) -> tuple[BenchText, str]:
    """The start of the text in a file, with each document on its own lines."""
    start = BenchText.of("", text.documents, limit)
    path = setup.scratch / f"{start.digest}.txt"
    with path.open("wb") as stream:
        stream.writelines(f"{document}\n".encode() for document in start.documents)
    name = f"{start.size / 1e6:.3g} MB of {text.name.removesuffix(', whole')}"
    # A worker holds its job's documents, which would count towards its memory.
    return BenchText(name, start.digest, start.size, start.documents[:1]), str(path)


def _job(kind: str, text: BenchText, file: str, *, checked: bool = False) -> BenchJob:
    reference = f"tokenizers=={oracle_pins()['tokenizers']}"
    # The worker makes the pipeline itself, so there is no file.
    model = BenchModel(kind, kind, reference, kind, {"format": "tokenizer.json", "path": ""})
    options = ("kind", kind), ("vocab_size", VOCAB_SIZE), ("file", file)
    return BenchJob("lodestar", model, text, "training", options, checked=checked)


def _rival(library: str, ours: BenchJob, *needs: str) -> tuple[Rival]:
    return ((library.replace("==", " "), replace(ours, library=library, needs=needs)),)


def contests(setup: Setup) -> Iterator[Contest]:
    """Each kind that is among the models. Only BPE is checked, as the others vary from run to run."""
    families = {model.family.removeprefix("byte-level ") for model in setup.every_model}
    if not setup.steady or not (kinds := [kind for kind in _INCUMBENTS if kind in families]):
        return
    text, file = _stored(setup, setup.steady, CORPUS_BYTES)
    tenth, tenth_file = _stored(setup, setup.steady, text.size // 10)
    for kind in kinds:
        ours, (library, target) = _job(kind, text, file, checked=kind == "BPE"), _INCUMBENTS[kind]
        incumbent = _rival(f"{library}=={oracle_pins()[library]}", ours)
        # An incumbent takes half a minute or more. Lodestar gets its further runs from the other lines.
        once = partial(Contest, "training", most_runs=1)
        yield once("seconds", "s", ours, incumbent, target)
        if kind == "BPE":
            fastest, caption = _rival(GIGABPE, ours, GIGABPE), f"{text.name}, against the fastest peer"
            yield Contest("training", "seconds", "s", ours, fastest, 2, caption)
        yield once("peak", "MB", ours, incumbent, 1 if kind == "BPE" else None, f"{text.name}, peak memory")
        # At the same speed, ten times the text takes ten times as long.
        smaller, caption = ((tenth.name, _job(kind, tenth, tenth_file)),), f"{text.name}, against a tenth"
        runs = 1 if kind == "Unigram" else None
        yield Contest("training", "speed", "MB/s", ours, smaller, 1, caption, most_runs=runs)
