"""Which file a folder stands for.

One model's files can give different ids, so the order is fixed: tokenizer.json, a .model, vocabulary files,
a .model with a version after its name, tekken.json, and last a GGUF file.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from lodestar.errors import InvalidTokenizerError

MODELS = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")
# Each with the file that is read beside it.
VOCABULARIES = {"vocab.json": "merges.txt", "vocab.txt": "tokenizer_config.json"}
# What Lodestar, a reference or `AutoTokenizer` may read beside a model's file.
_READ_BESIDE = (
    r"(tokenizer(_config)?|special_tokens_map|added_tokens|(generation_)?config|normalizer|vocab)\.json"
    r"|(merges|vocab)\.txt|chat_template\.(json|jinja)|.*tekken.*\.json|.*\.(model(\.v\w+)?|tiktoken(\.json)?)"
)


def model_files_in(folder: Path) -> list[Path]:
    """The tokenizer files and the configuration at the top of a folder."""
    return [each for each in sorted(folder.glob("*")) if re.fullmatch(_READ_BESIDE, each.name.lower())]


def in_folder(path: str | os.PathLike[str]) -> str:
    """The path itself, unless it is a folder's."""
    if not os.path.isdir(path):
        return os.fspath(path)
    with os.scandir(path) as entries:
        names = [entry.name for entry in entries if not entry.is_dir()]
    return os.path.join(path, choose_file(names, os.fspath(path), with_weights=True))


def is_versioned_model(name: str) -> bool:
    """Whether it is named as Mistral's files are: tokenizer.model.v7, or .v7m1."""
    version = name.rpartition(".model.v")[2]
    return version != name and version[:1].isdigit() and version.isalnum()


def choose_file(names: Iterable[str], where: str, *, with_weights: bool = False) -> str:
    """The name of the file to read, among those that a folder or a repository has.

    A GGUF file counts only `with_weights`, since it may be too large to download.
    """
    # Of names that differ only in case, the lower-case one sorts last and so is kept.
    found = {name.lower(): name for name in sorted(names)}
    for equals in (
        *([name] for name in ("tokenizer.json", *MODELS)),
        [name for name in found if name.endswith(".model")],
        *([name] for name in VOCABULARIES),
        list(filter(is_versioned_model, found)),
        ["tekken.json"],
        [name for name in found if with_weights and name.endswith(".gguf")],
    ):
        present = [found[name] for name in equals if name in found]
        if len(present) > 1:
            raise InvalidTokenizerError(f"{where} holds {' and '.join(present)}. Give the path of one.")
        if present:
            return present[0]
    raise InvalidTokenizerError(
        f"{where} holds no tokenizer.json, .model, vocab.json, vocab.txt or tekken.json. "
        "Give the path of the tokenizer file."
    )
