"""Each library's fastest public calls, for the benchmark. docs/benchmark.md lists them.

This file runs alone inside each library's environment. No call adds special tokens.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any


def _ids_of(encodings: Any) -> Iterable[Any]:
    return (encoding.ids for encoding in encodings)


def _cut(flat: tuple[Any, Any]) -> Iterable[Any]:
    ids, lengths = flat
    return (ids[start:end] for start, end in pairwise(accumulate(lengths.tolist(), initial=0)))


@dataclass(frozen=True)
class Calls:
    encode_all: Callable[[list[str]], Any]
    rows: Callable[[Any], Iterable[Any]] = _ids_of
    """Turns the result of `encode_all` into each document's ids. It is not timed."""
    tokenizer: Any = None
    """For the libraries that share the interface of `tokenizers`."""


def _lodestar(path: str, threads: int = 1, dropout: float = 0.0) -> Calls:
    package = import_module("lodestar")
    tokenizer = package.Tokenizer.from_file(path)
    encoder = package.Sampler(tokenizer, dropout=dropout, seed=0) if dropout else tokenizer
    encode = partial(encoder.encode_ids, add_special_tokens=False, threads=threads)
    return Calls(encode, iter, tokenizer)


def _tokenizers(path: str, dropout: float = 0.0) -> Calls:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):
        tokenizers.set_max_threads(1)
        tokenizer = tokenizer.compile()
        return Calls(partial(tokenizer.encode_batch, add_special_tokens=False), tokenizer=tokenizer)
    if dropout:
        tokenizer.model.dropout = dropout
    return Calls(partial(tokenizer.encode_batch_fast, add_special_tokens=False), tokenizer=tokenizer)


def _sentencepiece(path: str) -> Calls:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file=path)
    return Calls(partial(processor.encode, return_type="numpy", num_threads=1), iter)


def _gigatoken(path: str) -> Calls:
    from gigatoken import Tokenizer

    tokenizer = Tokenizer.from_sentencepiece(path) if path.lower().endswith(".model") else Tokenizer(path)
    return Calls(partial(tokenizer.encode_batch, parallel=False), lambda rows: rows.to_list())


def _fastokens(path: str) -> Calls:
    """On one core, a call for each document measured up to 45% faster than `encode_batch_flat`."""
    from fastokens import Tokenizer

    encode = Tokenizer.from_file(path).encode
    return Calls(lambda texts: list(map(encode, texts)))


def _tokie(path: str) -> Calls:
    from tokie import Tokenizer

    return Calls(partial(Tokenizer.from_json(path).encode_batch_flat, add_special_tokens=False), _cut)


def _tiktoken(path: str) -> Calls:
    """It reads no tokenizer.json, so the ranks and the pattern of a byte-level model are taken from one."""
    from tiktoken import Encoding

    file = json.loads(Path(path).read_bytes())
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    to_latin1 = dict(enumerate((byte for byte in range(256) if byte not in printable), 256))
    added = {token["content"]: token["id"] for token in file["added_tokens"]}
    ranks = {
        token.translate(to_latin1).encode("latin-1"): rank
        for token, rank in file["model"]["vocab"].items()
        if token not in added
    }
    steps = file["pre_tokenizer"].get("pretokenizers", [])
    gpt2 = import_module("tiktoken_ext.openai_public").r50k_pat_str
    pattern = next((step["pattern"]["Regex"] for step in steps if step["type"] == "Split"), gpt2)
    encoding = Encoding("model", pat_str=pattern, mergeable_ranks=ranks, special_tokens=added)
    encode = partial(encoding.encode_to_numpy, allowed_special="all", disallowed_special=())
    return Calls(lambda texts: list(map(encode, texts)), iter)


LOADERS: dict[str, Callable[..., Calls]] = {
    "lodestar": _lodestar,
    "tokenizers": _tokenizers,
    "sentencepiece": _sentencepiece,
    "gigatoken": _gigatoken,
    "fastokens": _fastokens,
    "tokie": _tokie,
    "tiktoken": _tiktoken,
}
# Libraries that a first call would import. They count as import time, not as load time.
IMPORTED_LATE = {"gigatoken": ["awkward"]}
