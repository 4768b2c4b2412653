"""A rank file's pattern gives tiktoken's pieces, or is refused by name."""

import base64

import pytest

from lodestar import Tokenizer, UnsupportedTokenizerError

# The pieces are tiktoken's: test_oracles.py asks it again.
REPRODUCED = [
    (r"\p{N}{1,3}+|x$", "12345x\nx", ["123", "45", "x"]),
    (r"^(a|[b)]){2,}+[$^]", "ab)$\nab$", ["ab)$"]),
    (r"\pL+\\pL", r"ab\pL", [r"ab\pL"]),
    (r"\w+", "a²b\u200dc", ["a", "b\u200dc"]),
    (r"a{2}?b", "b aab", ["aab"]),
    (r"(?i:ss)", "ß Sſ", ["Sſ"]),
    (r"(?i:[a-z])+", "aſ\u212aé", ["aſ\u212a"]),
    (r"\xe9+", "éé", ["éé"]),
    (r"(?:a+?)*b", "aab", ["aab"]),
    (r"\d+\.?\d*", "1 2. 3.4.5", ["1", "2.", "3.4", "5"]),
    (r" ?\p{L}+| ?\p{N}+", "a 1  b", ["a", " 1", " b"]),
    (r"(?<=a|^)b|(?<!\d)c", "babc1cb", ["b", "b", "c"]),
    (r"[\p{alnum}\p{Blank}]+", "a 1\n²b", ["a 1", "b"]),
    (r"[\p{Han}\d&&[^一]]+", "漢1一字", ["漢1", "字"]),
]
# With what tiktoken finds, which is not what Oniguruma finds.
REFUSED = [
    (r"\p{Word}+", "a²\u200d", ["a", "\u200d"], "Word"),
    (r"\p{Graph}+", "a\u200db", ["a", "b"], "Graph"),
    (r"\p{Print}+", "a\u200db", ["a", "b"], "Print"),
    (r"[^\P{print}]+", "a\u200db", ["a", "b"], "print"),
    (r"[\P{alnum}\P{blank}]+", "a b", [], "alnum"),
    (r"a+b?a+", "a", ["a"], "optional part"),
    (r"a+(?:)b?(?:a+)+", "a", ["a"], "optional part"),
    (r"(?:a+(?:ba*)?)+", "abb", ["abb"], "repeated group"),
    (r"(?:a+b?a*)+", "abb", ["abb"], "repeated group"),
    (r".?a|.?b", "ab", ["ab"], "alternatives"),
    (r"x.?a|x(?:.?b|.?c)", "xab", ["xab"], "alternatives"),
    (r"(?:ab|a)b|(?:ab|a)c", "abc", ["abc"], "alternatives"),
]


def pieces(folder, pattern, text):
    """With every part of the text in the vocabulary, each piece is one token."""
    parts = {text[start:end].encode() for end in range(len(text) + 1) for start in range(end)}
    tokens = sorted(parts | {bytes([byte]) for byte in range(256)})
    path = folder / "ranks.tiktoken"
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in enumerate(tokens)))
    return [tokens[rank].decode() for rank in Tokenizer.from_tiktoken(path, pattern=pattern).encode(text).ids]


@pytest.mark.parametrize(("pattern", "text", "expected"), REPRODUCED)
@pytest.mark.parametrize("fallback", ["", "|(?<=\0)\0"], ids=["as it is", "with a look-behind"])
def test_a_pattern_has_tiktokens_meaning(tmp_path, pattern, fallback, text, expected):
    assert pieces(tmp_path, pattern + fallback, text) == expected


@pytest.mark.parametrize(("pattern", "text", "_", "name"), REFUSED)
def test_what_tiktoken_reads_in_its_own_way_is_refused_by_name(tmp_path, pattern, text, _, name):
    with pytest.raises(UnsupportedTokenizerError, match=name):
        pieces(tmp_path, pattern, text)


@pytest.mark.parametrize(
    "pattern",
    [r"\bx", r"\<x", "(?i)x", "[[:alpha:]]", r"(a)\1", r"\h", "[a-c--b]", "(?:a|b?)+c", r"(?<=\S?a?)b", "a{"],
)
def test_what_lodestar_is_not_sure_of_is_refused(tmp_path, pattern):
    with pytest.raises(UnsupportedTokenizerError, match="stay with tiktoken"):
        pieces(tmp_path, pattern, "a")
