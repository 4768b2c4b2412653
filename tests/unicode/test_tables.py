"""The tables against behaviour observed in the reference, where its versions of Unicode part ways."""

from itertools import pairwise
from pathlib import Path

import pytest

from lodestar import unicode

MAPPINGS = {"lowercase", "canonical_decomposition", "compatibility_decomposition", "composition"}
MAPPINGS |= {"llama_cpp_lowercase"}
VALUED = {"combining_class", "script"}
VALUED |= {f"{name}_break{suffix}" for name in ("grapheme", "conjunct") for suffix in ("", "_16")}
TABLES = {path.stem for path in Path(unicode.__file__).parent.glob("*.json")}
SETS = sorted(TABLES - MAPPINGS - VALUED - {"pattern_sets"})


def value(name, character):
    return next((v for first, last, v in unicode.valued_ranges(name) if first <= ord(character) <= last), 0)


def mapped(name, character):
    return unicode.mapping(name).get(ord(character))


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("white_space", " \x85\u3000", "\x1c\u180e"),
        ("onig_space", " \x85\u3000", "\x1c\u180e"),
        ("bert_removed", "\0\x0b\x85\ufffd\ue000", "\t\u08e2\u0378"),
        ("bert_space", " \t\u3000", "\x0b\x85"),
        ("bert_cjk", "漢\U0002b920", "あ\U0002b820\U00030000"),
        ("bert_accent", "\u0301\u1734", "\u07fd\u093e"),
        ("combining_mark", "\u0301\u093e", "\u07fdé"),
        ("punctuation", "$\u166d", "\u061d€"),
        ("numeric", "1½Ⅷ", "一"),
        ("word", "_\u0301\u200d", "²-"),
        ("onig_letter", "a\u1c89", "\u088f1"),
        ("onig_number", "1½", "a"),
        ("onig_upper", "Aǅ", "aʰ"),
        ("onig_lower", "aß", "Aʰ"),
        ("onig_mark", "\u07fd\u093e", "a"),
        ("extended_pictographic", "©😀", "#"),
    ],
)
def test_sets(name, inside, outside):
    members = {c for c in inside + outside for a, b in unicode.ranges(name) if a <= ord(c) <= b}
    assert members == set(inside)


def test_properties():
    assert 0 < value("combining_class", "\u0334") < value("combining_class", "\u0323")
    assert value("combining_class", "\u0301") == value("combining_class", "\u0302")
    assert value("combining_class", "\u07fd") == 0
    assert [value("grapheme_break", c) for c in "\r\n\x01\u1acf\u200d\u05c8"] == [1, 2, 3, 4, 5, 0]
    assert [value("conjunct_break", c) for c in "\u0915\u094d\u200d\u200c"] == [1, 2, 3, 0]
    assert len({value("script", c) for c in "あア漢ー"}) == 1
    assert len({value("script", c) for c in " a1α漢"}) == 5


def test_mappings():
    assert mapped("lowercase", "İ") == "i\u0307"
    assert mapped("lowercase", "\ua7cb") == "\u0264"
    assert mapped("canonical_decomposition", "\u1ec7") == "e\u0323\u0302"
    assert mapped("compatibility_decomposition", "ﬁ") == "fi"
    assert mapped("compatibility_decomposition", "\u32ff") is None
    assert [0x1EB9, 0x302, 0x1EC7] in unicode.compositions()
    assert 0x11935 not in {first for first, _, _ in unicode.compositions()}


@pytest.mark.parametrize("name", SETS + sorted(VALUED))
def test_ranges_are_sorted_and_apart(name):
    rows = unicode.valued_ranges(name) if name in VALUED else unicode.ranges(name)
    assert all(a[0] <= a[1] < b[0] for a, b in pairwise(rows))
