"""Text to ids, in batches of bounded size."""

import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from lodestar import Tokenizer
from lodestar_harness.datasets.id_files import is_numpy, numpy_writer
from lodestar_harness.datasets.streaming import line_writer, progress_over
from lodestar_harness.inputs.texts import STANDARD_INPUT, batches, read_documents
from lodestar_harness.models.loading import load_tokenizer
from lodestar_harness.protocol import Model


def _flat_ids(tokenizer: Tokenizer, texts: list[str], special: bool) -> tuple[NDArray[Any], list[int]]:
    """The ids of all, and the number that each text has."""
    if tokenizer.padding:
        # One by one, or the padding would depend on which texts happen to share a batch.
        rows = [tokenizer.encode(text, add_special_tokens=special).ids for text in texts]
        return np.fromiter(chain.from_iterable(rows), np.uint32), list(map(len, rows))
    batch = tokenizer.encode_ids(texts, add_special_tokens=special)
    return batch.ids, np.diff(batch.starts).tolist()


def _records(tokenizer: Tokenizer, texts: list[str], special: bool, extras: Sequence[str]) -> Iterable[Any]:
    if extras:
        encodings = (tokenizer.encode(text, add_special_tokens=special) for text in texts)
        return ({name: getattr(encoding, name) for name in ("ids", *extras)} for encoding in encodings)
    ids, lengths = _flat_ids(tokenizer, texts, special)
    return ({"ids": ids[start:end].tolist()} for start, end in pairwise(accumulate(lengths, initial=0)))


def encode_documents(
    model: Model,
    texts: Sequence[str],
    files: Sequence[Path],
    out: Path | None,
    *,
    field: str | None,
    extras: Sequence[str],
    special_tokens: bool,
    whole: bool,
) -> None:
    """Encodes the texts, or the files, or else standard input. `extras` are fields to write beside ids."""
    tokenizer = load_tokenizer(model)
    if whole:
        tokenizer.no_truncation()
        tokenizer.no_padding()
    elif tokenizer.truncation:
        limit = tokenizer.truncation["max_length"]
        print(f"note: the model's file cuts documents at {limit} tokens; --whole does not.", file=sys.stderr)
    paths = [] if texts else files or [STANDARD_INPUT]
    with progress_over("Encoding", paths, out) as advance:
        documents = chain(texts, *(read_documents(path, field=field, advance=advance) for path in paths))
        typed_in = STANDARD_INPUT in paths and sys.stdin.isatty()
        groups = batches(documents, 0) if typed_in else batches(documents)
        if out and is_numpy(out):
            with numpy_writer(out) as write_ids:
                for group in groups:
                    write_ids(*_flat_ids(tokenizer, group, special_tokens))
        else:
            as_lines = msgspec.json.Encoder().encode_lines
            with line_writer(out) as write:
                for group in groups:
                    write(as_lines(_records(tokenizer, group, special_tokens, extras)))
