"""Small tokenizers written out in a line."""

import json

from hypothesis import settings

from lodestar import Tokenizer
from lodestar_harness.fixtures.suites import SMALL_MODELS

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def load(model, **stages):
    return Tokenizer.from_str(json.dumps({"model": model, **stages}))


def bpe(symbols, merges, **options):
    tokens = dict.fromkeys([*symbols, *(left + right for left, right in merges)])
    return {
        "type": "BPE",
        "vocab": {token: id for id, token in enumerate(tokens)},
        "merges": merges,
        **options,
    }


def small(name):
    return Tokenizer.from_file(SMALL_MODELS / name)


def fields(encoding):
    names = ("ids", "tokens", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask")
    plain = {name: getattr(encoding, name) for name in (*names, "sequence_ids", "n_sequences")}
    return plain | {"overflowing": [fields(window) for window in encoding.overflowing]}
