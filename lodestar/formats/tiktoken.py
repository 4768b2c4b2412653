"""tiktoken's rank files: on each line a token in base64, a space, and its rank."""

import binascii
import re

from lodestar import spec
from lodestar.alphabet import spell
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.formats.source import Source

# Finding a token's merges takes time that is quadratic in its length.
MAX_TOKEN_BYTES = 8000

_RANK_LINE = re.compile(rb"\s*[A-Za-z0-9+/]+={0,2} \d+\r?\n")


def refuse_rank_file(data: bytes, name: str) -> None:
    if _RANK_LINE.match(data[:256]):
        raise UnsupportedTokenizerError(
            f"{name} is a tiktoken rank file, which holds no split pattern and no special tokens. "
            "Load it with Tokenizer.from_tiktoken(path, pattern=..., special_tokens=...), "
            "or give a command --pattern."
        )


def parse(source: Source) -> spec.Pipeline:
    vocab: dict[str, int] = {}
    for number, line in enumerate(source.data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            token, rank = binascii.a2b_base64(encoded), int(digits)
        except ValueError:
            raise _invalid(f"{source.name}, line {number}, is not a token in base64 and a rank") from None
        if not 0 <= rank <= spec.MAX_ID or len(token) > MAX_TOKEN_BYTES:
            raise _invalid(
                f"{source.name}, line {number}, has the rank {rank} and {len(token):,} bytes, "
                f"where the limits are {spec.MAX_ID:,} and {MAX_TOKEN_BYTES:,}"
            )
        vocab[spell(token)] = rank
    ranks = set(vocab.values())
    if len(ranks) < len(vocab):
        raise _invalid(f"{source.name} gives two tokens the same rank")
    for byte in range(256):
        if spell(bytes([byte])) not in vocab:
            raise _invalid(
                f"{source.name} has no token for the byte {byte:#04x}, so some texts cannot be encoded"
            )
    for token_text, id in source.special_tokens.items():
        if id in ranks:
            raise InvalidTokenizerError(
                f"The special token {token_text!r} has the id {id}, which is taken in {source.name}. "
                "Give it a free id."
            )
        ranks.add(id)
    byte_level = spec.ByteLevel(add_prefix_space=False, trim_offsets=False, use_regex=False)
    split = spec.Split(spec.Pattern(source.pattern, "tiktoken"), "Removed", invert=True, place="pattern")
    return spec.Pipeline(
        model=spec.Ranks(vocab, place=source.name),
        pre_tokenizers=(split, byte_level),
        decoders=(byte_level,),
        added_tokens=tuple(
            (spec.AddedToken(text, False, False, False, False, True), id)
            for text, id in source.special_tokens.items()
        ),
    )


def _invalid(problem: str) -> InvalidTokenizerError:
    return InvalidTokenizerError(f"{problem}. Check that it is a whole tiktoken rank file.")
