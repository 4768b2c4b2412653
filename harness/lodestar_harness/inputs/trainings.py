"""Random trainings: an untrained tokenizer.json, a few texts, and the settings of its trainer."""

import re
import unicodedata
from typing import Any

from lodestar_harness.inputs.randomness import Random
from lodestar_harness.protocol import Request

Json = dict[str, Any]

_COMMON = ("vocab_size", "special_tokens")
_MERGING = (
    *_COMMON,
    "min_frequency",
    "limit_alphabet",
    "initial_alphabet",
    "continuing_subword_prefix",
    "end_of_word_suffix",
)
# For each kind of model, the settings that its trainer takes.
SETTINGS = {
    "BPE": (*_MERGING, "max_token_length"),
    "WordPiece": _MERGING,
    "WordLevel": (*_COMMON, "min_frequency"),
    "Unigram": (
        *_COMMON,
        "initial_alphabet",
        "unk_token",
        "shrinking_factor",
        "max_piece_length",
        "n_sub_iterations",
        "seed_size",
    ),
}
UNTRAINED: dict[str, Json] = {
    "BPE": {"type": "BPE", "vocab": {}, "merges": []},
    "WordPiece": {
        "type": "WordPiece",
        "vocab": {},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    },
    "WordLevel": {"type": "WordLevel", "vocab": {}, "unk_token": "[UNK]"},
    "Unigram": {"type": "Unigram", "vocab": [], "unk_id": None},
}

# None has a character of an affix, where tokenizers can miscount.
_ALPHABETS = (
    "ab",
    "abc ",
    "aab  \n",
    "abcdeABC 12.,'\t\r\n",
    "aéÉe\u0301ßﬁ ▁",
    "中文字a 。",
    "😀\U0010ffffд\x00 a",
)
_TOKENS = ("[UNK]", "[S]", "a", "ab", "b c", "É", "中文", "aba")
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
_NORMALIZERS: tuple[Json, ...] = (
    {"type": "NFKC"},
    {"type": "NFD"},
    {"type": "Lowercase"},
    {"type": "Strip", "strip_left": True, "strip_right": True},
    {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    {"type": "Prepend", "prepend": "▁"},
    {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True},
)
_PRE_TOKENIZERS: tuple[Json, ...] = (
    _BYTE_LEVEL,
    _BYTE_LEVEL | {"add_prefix_space": True},
    _BYTE_LEVEL | {"use_regex": False},
    {"type": "Whitespace"},
    {"type": "WhitespaceSplit"},
    {"type": "BertPreTokenizer"},
    {"type": "UnicodeScripts"},
    {"type": "Digits", "individual_digits": True},
    {"type": "FixedLength", "length": 17},
    {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
    {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False},
    {"type": "Split", "pattern": {"Regex": r" ?\p{L}+"}, "behavior": "Isolated", "invert": False},
)


def from_file(request: Request) -> Request:
    """The same training, with the texts as the lines of one file. Each line keeps its ending."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", "\n".join(request["texts"]))
    return {**request, "texts": lines, "from_file": True}


def _pipeline(random: Random, kind: str) -> Json:
    flags = {
        name: random.chance(0.3) for name in ("single_word", "lstrip", "rstrip", "normalized", "special")
    }
    added = {"id": 0, "content": random.choice(_TOKENS), **flags}
    # With two, `_most_characters` would not hold.
    most_splitters = 1 if kind == "Unigram" else 2
    splitters = random.sample(_PRE_TOKENIZERS, random.choice((0, 1, 1, 1, most_splitters)))
    return {
        "version": "1.0",
        "added_tokens": [added] if random.chance(0.25) else [],
        "normalizer": {"type": "Sequence", "normalizers": random.sample(_NORMALIZERS, random.below(3))},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splitters},
        "model": UNTRAINED[kind],
    }


def _texts(random: Random) -> list[str]:
    alphabet = random.choice(_ALPHABETS)
    words = ["".join(random.choices(alphabet, random.choice((1, 2, 3, 5, 8, 20)))) for _ in range(12)]
    words += random.sample(_TOKENS, 2)
    return [
        random.choice(("", " ")).join(random.choices(words, random.below(10)))
        for _ in range(random.choice((0, 1, 3, 8, 8, 20)))
    ]


def _settings(random: Random, kind: str) -> Json:
    choices = {
        "special_tokens": random.choices(_TOKENS, random.between(1, 3)),
        "min_frequency": random.below(5),
        "limit_alphabet": random.below(10),
        "initial_alphabet": random.sample(("a", "zy", "é", "中", ""), 2),
        "continuing_subword_prefix": random.choice(("##", "@", "§§§", "")),
        "end_of_word_suffix": random.choice(("</w>", "§", "")),
        "max_token_length": random.below(8),
        "unk_token": random.choice(_TOKENS),
        "shrinking_factor": random.choice((0.0, 0.5, 0.95)),
        "max_piece_length": random.choice((0, 2, 5, 40)),
        "n_sub_iterations": random.choice((0, 1, 3)),
        "seed_size": random.choice((0, 30, 100)),
    }
    return {name: value for name, value in choices.items() if name in SETTINGS[kind] and random.chance(0.35)}


def _most_characters(document: Json, texts: list[str]) -> int:
    """A bound on the distinct characters that the pipeline makes of the texts."""
    text = " ▁\n" + "".join(texts)
    text += text.lower()
    text += unicodedata.normalize("NFKC", text) + unicodedata.normalize("NFKD", text)
    if not any(step["type"] == "ByteLevel" for step in document["pre_tokenizer"]["pretokenizers"]):
        return len(set(text))
    # An added token is not spelt in bytes.
    return len(set(text.encode())) + (len(set(text)) if document["added_tokens"] else 0)


def random_training(random: Random) -> tuple[Json, Request]:
    """A tokenizer.json with any kind of model, and the request that trains it."""
    kind = random.choice(("BPE", "BPE", "BPE", "WordPiece", "WordPiece", "WordLevel", "Unigram"))
    document, texts, settings = _pipeline(random, kind), _texts(random), _settings(random, kind)
    if kind == "Unigram":
        count = random.choice((1, 10, 40))
        words = ["".join(random.choices("abcé中", random.between(1, 9))) for _ in range(count)]
        texts += ["c", *random.choices(words, 3 * count)]
        # Where the characters barely fit, tokenizers exceeds the size or never ends.
        reserved = len(settings.get("special_tokens", ())) + len(settings.get("initial_alphabet", ())) + 1
        size = _most_characters(document, texts) + reserved + random.choice((1, 2, 5, 20, 300))
    else:
        size = random.choice((0, 3, 12, 25, 60, 60, 300, 300))
    request: Request = {"op": "train", "texts": texts, "trainer": {"vocab_size": size, **settings}}
    return document, from_file(request) if random.chance(0.3) else request
