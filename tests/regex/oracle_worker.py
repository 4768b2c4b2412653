"""Runs in the oracles' environment. Reads [[chain, texts], ...], and writes the pieces of each text.

A chain that the oracle refuses, or a text on which it fails, gets null.
"""

import json
import sys

import tiktoken
from tokenizers import Regex, pre_tokenizers

BEHAVIORS = {"MergedWithPrevious": "merged_with_previous", "MergedWithNext": "merged_with_next"}


def step(pattern, syntax, behavior, invert):
    behavior = BEHAVIORS.get(behavior, behavior.lower())
    if pattern == r"\p{numeric}":
        return pre_tokenizers.Digits(individual_digits=behavior == "isolated")
    if pattern == r"\p{punctuation}":
        return pre_tokenizers.Punctuation(behavior)
    return pre_tokenizers.Split(pattern if syntax == "literal" else Regex(pattern), behavior, invert)


def splitter(chain, texts):
    if chain[0][1] != "tiktoken":
        sequence = pre_tokenizers.Sequence([step(*split) for split in chain])
        return lambda text: [piece for piece, _ in sequence.pre_tokenize_str(text)]
    # With every part of every text in the vocabulary, each piece is one token.
    parts = {text[a:b].encode() for text in texts for b in range(len(text) + 1) for a in range(b)}
    tokens = list(parts | {bytes([byte]) for byte in range(256)})
    ranks = {token: rank for rank, token in enumerate(tokens)}
    encoding = tiktoken.Encoding("probe", pat_str=chain[0][0], mergeable_ranks=ranks, special_tokens={})
    return lambda text: [tokens[rank].decode() for rank in encoding.encode_ordinary(text)]


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except BaseException:  # A panic in Rust is not an Exception.
        return None


def answer(chain, texts):
    split = attempt(splitter, chain, texts)
    return split and [attempt(split, text) for text in texts]


if __name__ == "__main__":
    json.dump([answer(*question) for question in json.load(sys.stdin)], sys.stdout)
