"""What the benchmark runs on: models, and texts of distinct documents."""

import hashlib
import string
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec

from lodestar import Tokenizer, spec
from lodestar_harness.adapters.environments import oracle_for
from lodestar_harness.errors import CannotRunError
from lodestar_harness.fixtures.resolving import resolve
from lodestar_harness.fixtures.suites import corpus_name, read_suite
from lodestar_harness.inputs.cases import check_distinct
from lodestar_harness.inputs.randomness import Random
from lodestar_harness.inputs.texts import batches, read_documents
from lodestar_harness.models.finding import find_model, model_digest
from lodestar_harness.models.formats import format_for
from lodestar_harness.protocol import Model

TEXT_BYTES = 8_400_000
DOCUMENT_LENGTH = 2_000
WORD_LENGTHS = [4096 << doublings for doublings in range(9)]
DEFAULT_MODELS = (
    "gpt2",
    "llama-3-rebuilt",
    "bert",
    "t5",
    "xlm-roberta",
    "llama-2",
    "mistral-v0.1",
    "t5-sp",
    "llama-2-sp",
)


@dataclass(frozen=True)
class Text:
    name: str
    digest: str
    size: int
    documents: Sequence[str] = field(compare=False, repr=False)

    @classmethod
    def of(cls, name: str, documents: Iterable[str], limit: int = TEXT_BYTES) -> "Text":
        """The first distinct documents, up to about `limit` bytes."""
        kept: dict[str, None] = {}
        size = 0
        for document in documents:
            if document and document not in kept:
                kept[document] = None
                size += len(document.encode())
                if size >= limit:
                    break
        if not kept:
            raise CannotRunError(f"The text {name} is empty. Give a file with one document to a line.")
        return cls(name, hashlib.sha256(msgspec.json.encode(list(kept))).hexdigest(), size, list(kept))


@dataclass(frozen=True)
class BenchModel:
    name: str
    path: str
    digest: str
    oracle: str
    family: str
    """byte-level BPE, BPE, WordPiece, Unigram, WordLevel or .model."""


def _standard_library() -> Iterator[str]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
        yield from map("".join, batches(lines, DOCUMENT_LENGTH * 3 // 2))


def natural_texts(paths: Sequence[Path], field: str | None) -> list[Text]:
    """Without files, the source of the running Python's standard library."""
    texts = [Text.of(corpus_name(path.name), read_documents(path, field=field)) for path in paths]
    try:
        check_distinct((text.name for text in texts), "texts")
    except ValueError as error:
        raise CannotRunError(f"{error}. Rename one of the files.") from None
    return texts or [Text.of("python", _standard_library())]


@cache
def random_letters() -> Text:
    """Words of 2 to 14 letters, which no cache has seen."""
    random = Random("random letters")

    def document() -> str:
        lengths = random.choices(range(2, 15), DOCUMENT_LENGTH // 9)
        return " ".join("".join(random.choices(string.ascii_lowercase, length)) for length in lengths)

    return Text.of("random letters", iter(document, None), TEXT_BYTES // 4)


@cache
def unbroken_words() -> Text:
    """Three rounds through the lengths. No two words overlap, or a cache would know their parts."""
    random = Random("unbroken word")
    words = ("".join(random.choices(string.ascii_lowercase, n)) for n in WORD_LENGTHS * 3)
    return Text.of("unbroken word", words)


def _family(model: Model) -> str:
    family = format_for(model).bench_family
    if family is None:
        raise CannotRunError(
            f"The incumbents cannot read {model['path']}. Give a tokenizer.json or a .model."
        )
    if family:
        return family
    # Through the loader, so that a file that it refuses ends the command at once, with its message.
    pipeline = Tokenizer.from_file(model["path"]).spec
    byte_level = any(isinstance(stage, spec.ByteLevel) for stage in pipeline.pre_tokenizers)
    return (
        "byte-level BPE"
        if byte_level and isinstance(pipeline.model, spec.BPE)
        else type(pipeline.model).__name__
    )


def bench_models(names: Sequence[str], folder: Path | None) -> list[BenchModel]:
    """Each name is a model of the real suite, or else a file, a folder or a hub name.

    Without names, the default models; without a folder, only those that are on the hub.
    """
    suite = read_suite("real")
    entries = {entry.name: entry for entry in suite.models}
    models = []
    for name in dict.fromkeys(names or [name for name in DEFAULT_MODELS if folder or entries[name].hub]):
        model = resolve(entries[name], suite, folder) if name in entries else find_model(name)
        models.append(BenchModel(name, model["path"], model_digest(model), oracle_for(model), _family(model)))
    return models
