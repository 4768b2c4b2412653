"""The names under which a tokenizer.json must not be saved, since they promise another format."""

import os
import re

from lodestar.errors import InputValueError
from lodestar.formats.file_choice import is_versioned_model

_OTHER_FORMAT = (
    # Of tokenizers; of archives; of weights, arrays and pickles; of other data.
    r"(?s).*\.(gguf|ggml|model|spm|tiktoken|txt|vocab|bpe|merges"
    r"|gz|bz2|xz|lzma|zst|zstd|lz4|br|zip|7z|tar|tgz"
    r"|bin|pt|pth|ckpt|safetensors|onnx|pb|h5|npy|npz|pkl|pickle|joblib|msgpack"
    r"|jsonl|ndjson|yaml|yml|toml|xml|csv|tsv|parquet|arrow|jinja)"
    r"|.*vocab\.json|.*tekken(_\d+)?\.json|encoder\.json"
    r"|((tokenizer_|generation_)?config|special_tokens_map|added_tokens)\.json"
)


def is_named(name: str) -> bool:
    """Whether a name in lower case promises a tokenizer.json."""
    return name.endswith(".json") and not re.fullmatch(_OTHER_FORMAT, name)


def check_saved_name(path: str | os.PathLike[str]) -> None:
    """Raises `InputValueError` if a reader would take a file of this name for something else."""
    name = os.path.basename(os.fsdecode(path))
    if re.fullmatch(_OTHER_FORMAT, name.lower()) or is_versioned_model(name.lower()):
        raise InputValueError(
            f"save writes the plain JSON of a tokenizer.json, and the name {name} promises another format. "
            "Give a name such as tokenizer.json. For vocab.json or vocab.txt, call model.save(folder). "
            "For any other format, run `lodestar convert`."
        )
