"""The formats, in the order in which a file is tried against them. A new one is a module and a row."""

import os
from collections.abc import Callable
from typing import NamedTuple

from lodestar import spec
from lodestar.errors import InputValueError
from lodestar.formats import sentencepiece, tekken, tiktoken, tokenizer_json, vocab_files
from lodestar.formats.file_choice import in_folder
from lodestar.formats.files import ModelFile, is_gguf
from lodestar.formats.folder import amended, amendments_of
from lodestar.formats.writing import Extras, Written
from lodestar.kernels.core.forks import no_fork


class Format(NamedTuple):
    """`read` takes the file, and by keyword any of `options`: the settings that such a file does not hold.

    `write` gives the closest files for a pipeline, and `is_named` says which lower-case names ask for it.
    """

    name: str
    recognises: Callable[[ModelFile], bool]
    read: Callable[..., spec.Pipeline]
    write: Callable[[spec.Pipeline, Extras, str], Written] | None = None
    is_named: Callable[[str], bool] = lambda name: False
    options: tuple[str, ...] = ()


def _read_gguf(file: ModelFile) -> spec.Pipeline:
    with no_fork:
        from lodestar.formats import gguf  # Slow to import, with its many patterns.
    return gguf.read(file)


def _write_gguf(pipeline: spec.Pipeline, extras: Extras, name: str) -> Written:
    with no_fork:
        from lodestar.formats import gguf
    return gguf.write(pipeline, extras, name)


FORMATS = (
    Format("gguf", is_gguf, _read_gguf, _write_gguf, lambda name: name.endswith(".gguf")),
    Format(
        "vocab.json",
        vocab_files.is_bpe,
        vocab_files.read_bpe,
        vocab_files.write_bpe,
        lambda name: name.endswith("vocab.json"),
    ),
    Format(
        "vocab.txt",
        vocab_files.is_wordpiece,
        vocab_files.read_wordpiece,
        vocab_files.write_wordpiece,
        lambda name: name.endswith(".txt") and not name.endswith("merges.txt"),
        ("lowercase",),
    ),
    Format("tekken", tekken.recognises, tekken.read),
    Format(
        "tiktoken",
        tiktoken.recognises,
        tiktoken.read,
        tiktoken.write,
        lambda name: name.endswith(".tiktoken"),
        ("pattern", "special_tokens"),
    ),
    Format(
        "sentencepiece",
        sentencepiece.recognises,
        sentencepiece.read,
        sentencepiece.write,
        sentencepiece.is_named,
    ),
    Format(
        "tokenizer.json",
        lambda file: True,
        tokenizer_json.read,
        tokenizer_json.write,
        tokenizer_json.is_named,
    ),
)


def format_to_write(path: str | os.PathLike[str]) -> Format:
    """The format that a name asks for. Raises `InputValueError` if Lodestar writes no such file."""
    name = os.path.basename(path)
    for format in FORMATS:
        if format.is_named(name.lower()):
            return format
    raise InputValueError(
        f"The name {name} does not stand for a format that Lodestar writes. Give one such as tokenizer.json, "
        "NAME.gguf, NAME.tiktoken, NAME.model, vocab.json or vocab.txt."
    )


def format_of(path: str | os.PathLike[str]) -> str:
    """The name of a file's format, such as "tokenizer.json", "sentencepiece" or "gguf"."""
    return _recognised(ModelFile(path)).name


def _recognised(file: ModelFile) -> Format:
    """The first format that recognises the file by its name or its first bytes."""
    return next(format for format in FORMATS if format.recognises(file))


def read_spec(path: str | os.PathLike[str], **options: object) -> spec.Pipeline:
    """The pipeline in a file of any format, or a whole folder. An option that is None counts as not given."""
    if os.path.isdir(path):
        return read_with_folder(in_folder(path), **options)
    file = ModelFile(path)
    format = _recognised(file)
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - format.options:
        takers = " and ".join(other.name for other in FORMATS if name in other.options)
        raise InputValueError(
            f"{name}= is only for {takers}, and {file.path} decides for itself. Leave it out."
        )
    return format.read(file, **given)


def read_with_folder(path: str, **options: object) -> spec.Pipeline:
    """The pipeline in a file, with what the configuration beside it adds."""
    file, pipeline = ModelFile(path), read_spec(path, **options)
    return amended(pipeline, amendments_of(file, format_of(path), lambda: pipeline))
