"""What a tool that is built on Lodestar needs beside the `Tokenizer`. The harness uses nothing else."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lodestar import spec
from lodestar.atomic import replacing
from lodestar.encoding import Encoding
from lodestar.errors import InvalidTokenizerError
from lodestar.formats import load
from lodestar.formats.locate import locate
from lodestar.kernels.core.memory import allocations
from lodestar.kernels.runtime.batch import available_cores
from lodestar.tokenizer import Tokenizer
from lodestar.unicode import mapping as unicode_mapping
from lodestar.unicode import ranges as unicode_ranges
from lodestar.unicode import valued_ranges as unicode_valued_ranges

__all__ = [
    "TraceStep",
    "allocations",
    "available_cores",
    "download",
    "format_of",
    "locate",
    "read_spec",
    "replacing",
    "trace",
    "unicode_mapping",
    "unicode_ranges",
    "unicode_valued_ranges",
]

_PAUSES = (1, 4)


def download(repository: str, file: str, revision: str | None = None) -> Path:
    """One file of a repository on the Hugging Face hub. Raises `InvalidTokenizerError` without it."""
    from huggingface_hub import constants, errors, hf_hub_download

    pauses = [] if constants.HF_HUB_OFFLINE else list(_PAUSES)
    while True:
        try:
            return Path(hf_hub_download(repository, file, revision=revision))
        except Exception as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if not pauses or status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
                reason = str(error).strip().partition("\n")[0]
                raise InvalidTokenizerError(
                    f"{file} of {repository} cannot be downloaded: {reason}\nCheck the name and the network."
                ) from error
        time.sleep(pauses.pop(0))


def format_of(path: Path) -> str:
    """The name of a file's format: tokenizer.json, sentencepiece, vocab.json, vocab.txt or tiktoken."""
    name = path.name.lower()
    if name.endswith(("vocab.json", "merges.txt")):
        return "vocab.json"
    by_suffix = {".txt": "vocab.txt", ".tiktoken": "tiktoken", ".model": "sentencepiece"}
    return by_suffix.get(path.suffix.lower(), "tokenizer.json")


def read_spec(path: Path, *, lowercase: bool | None = None) -> spec.Pipeline:
    """A file's pipeline, even one that `Tokenizer` would go on to refuse."""
    return load.parse(load.read_source(path, lowercase=lowercase))


class TraceStep(NamedTuple):
    """What one component leaves. Before the model, the encoding's tokens are the pieces."""

    component: spec.Component | None
    """None for the added tokens."""
    encoding: Encoding


def trace(tokenizer: Tokenizer, text: str) -> Iterator[TraceStep]:
    """A text after the added tokens, each normalizer, each pre-tokenizer and the model."""
    pipeline, matchers = tokenizer.spec, tokenizer._assembly.matchers

    def after(normalizers: int, splitters: int) -> Encoding:
        return matchers.passthrough(normalizers, splitters).encode(text, None, False, False, None)

    if pipeline.added_tokens:
        yield TraceStep(None, after(0, 0))
    for count, normalizer in enumerate(pipeline.normalizers, 1):
        yield TraceStep(normalizer, after(count, 0))
    for count, splitter in enumerate(pipeline.pre_tokenizers, 1):
        yield TraceStep(splitter, after(len(pipeline.normalizers), count))
    yield TraceStep(pipeline.model, matchers.bare().encode(text, None, False, False, None))
