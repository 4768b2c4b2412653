"""Which file a folder or a hub name stands for.

One model's files can give different ids, so the order is fixed: tokenizer.json, a .model, vocabulary files.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from lodestar.errors import InvalidTokenizerError

_MODELS = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")
_PREFERRED = ("tokenizer.json", *_MODELS, "vocab.json", "vocab.txt")
_COMPANIONS = {"vocab.json": "merges.txt", "vocab.txt": "tokenizer_config.json"}
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_FILE_SUFFIXES = (".json", ".model", ".txt", ".tiktoken")


def locate(model: str | Path) -> Path:
    """The file for a file, a folder, or else a hub name."""
    path = Path(model)
    is_name = isinstance(model, str) and _HUB_NAME.fullmatch(model) and path.suffix not in _FILE_SUFFIXES
    return download(str(model)) if is_name and not path.exists() else in_folder(path)


def in_folder(path: Path) -> Path:
    if not path.is_dir():
        return path
    return path / _choose((entry.name for entry in path.iterdir() if not entry.is_dir()), str(path))


def beside(path: Path, name: str) -> Path:
    """The file of that name in the same folder, in any letter case."""
    exact = path.with_name(name)
    found = (entry for entry in path.parent.iterdir() if entry.name.lower() == name.lower())
    return exact if exact.exists() else next(found, exact)


def _choose(names: Iterable[str], where: str) -> str:
    # Of names that differ only in case, the lower-case one sorts last and so is kept.
    found = {name.lower(): name for name in sorted(names)}
    other_models = [name for name in found if name.endswith(".model") and name not in _MODELS]
    for name in ("tokenizer.json", *_MODELS):
        if name in found:
            return found[name]
    if len(other_models) > 1:
        raise InvalidTokenizerError(f"{where} holds {' and '.join(other_models)}. Give the path of one.")
    for name in (*other_models, *_COMPANIONS):
        if name in found:
            return found[name]
    raise InvalidTokenizerError(
        f"{where} holds no tokenizer.json, .model, vocab.json or vocab.txt. "
        "Give the path of the tokenizer file."
    )


def download(identifier: str, revision: str = "main", token: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    def fetch(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(identifier, name, revision=revision, token=token))
        except Exception as error:
            # Only the hub's own "no such file" may lead on to a file that could give other ids.
            if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
                return None
            raise InvalidTokenizerError(
                f"{identifier} is not a local path, and its {name} at revision {revision} could not be had "
                "from the hub. Check the name, the network and your access token. "
                f"The hub client said: {error}"
            ) from error

    for name in _PREFERRED:
        if path := fetch(name):
            if name in _COMPANIONS:
                fetch(_COMPANIONS[name])
            return path
    raise InvalidTokenizerError(
        f"{identifier} has none of {', '.join(_PREFERRED)}. Download its tokenizer file and give the path."
    )
