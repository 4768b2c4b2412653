"""Finds the Unicode properties that `tokenizers` uses, by giving it every code point.

Run by generate_unicode_tables.py. Prints one JSON object: the rows of each table, by file name.
"""

import json
import struct
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex
import unicodedata2
from tokenizers import Regex
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

Rows = list[list[int]]

EVERY = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)
BLOCKS = [EVERY[start : start + 0x1000] for start in range(0, len(EVERY), 0x1000)]
INERT = "\N{SNOWMAN}"
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
LOWEST_MARK, HIGHEST_MARK = "\u0334", "\u0345"

GRAPHEME_BREAKS = "CR LF Control Extend ZWJ Regional_Indicator Prepend SpacingMark L V T LV LVT"
CONJUNCT_BREAKS = "Consonant Linker Extend"
# Only clusters under six bytes show in the oracle's output. So a context that asks "does this join what
# follows?" ends in a short cluster, which shows exactly when it stands alone.
GRAPHEME_CONTEXTS = [
    "a@a@\u0300\u0300",  # Extend, Prepend, Control
    "\r@\n",
    "@\u200d©\u0300",  # pictographs
    "©@\u200d©\u0300-©@©\u0300",  # what may stand between two of them
    "@\u094d\u0915\u0300",  # consonants
    "\u0915@\u0915\u0300-\u0915\u094d@\u0915\u0300",  # what may stand between two of them
    "@\u1100\u0300@\u1161\u0300@\u11a8\u0300",  # Hangul
    "\u1161@\u0300",
]
GENERAL_CATEGORIES = "Cn Cc Cf Co Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"


def valued_ranges(values: dict[str, tuple[int, ...]]) -> Rows:
    """[first, last, *value] for each run of consecutive characters with one value."""
    rows: Rows = []
    for character, value in sorted(values.items()):
        if rows and rows[-1][1:] == [ord(character) - 1, *value]:
            rows[-1][1] += 1
        else:
            rows.append([ord(character), ord(character), *value])
    return rows


def ranges(characters: Iterable[str]) -> Rows:
    return valued_ranges(dict.fromkeys(characters, ()))


def mapping(changes: dict[str, str]) -> Rows:
    return [[ord(c), *map(ord, to)] for c, to in changes.items() if ord(c) not in HANGUL_SYLLABLES]


def changes(normalizer: norm.Normalizer, before: str = "", after: str = "") -> dict[str, str]:
    """What the normalizer makes of each character that it does not leave alone, in that context."""
    found = {}
    for block in BLOCKS:
        characters = block.replace(INERT, "")
        inputs = [before + c + after for c in characters]
        outputs = normalizer.normalize_str(INERT.join(["", *inputs, ""])).split(INERT)[1:-1]
        found |= {c: new for c, old, new in zip(characters, inputs, outputs, strict=True) if new != old}
    if normalizer.normalize_str(INERT) != INERT:
        sys.exit(f"{normalizer} changes the separator of the probes")
    return found


def turned_into(result: str, found: dict[str, str]) -> Rows:
    return ranges(c for c, to in found.items() if to == result)


def pieces(splitter: pre.PreTokenizer, text: str) -> list[str]:
    return [piece for piece, _ in splitter.pre_tokenize_str(text)]


def removed_by(splitter: pre.PreTokenizer) -> Rows:
    return ranges(c for block in BLOCKS for c in set(block) - set("".join(pieces(splitter, block))))


def set_apart_from(filler: str, splitter: pre.PreTokenizer) -> Rows:
    """The characters that become a piece of their own between two of the filler on either side."""
    texts = ((filler * 2).join(["", *block, ""]) for block in BLOCKS)
    return ranges(piece for text in texts for piece in pieces(splitter, text) if len(piece) == 1)


def oniguruma(character_class: str) -> Rows:
    return removed_by(pre.Split(Regex(character_class + "+"), "removed"))


def bert(**options: bool) -> dict[str, str]:
    off = dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False)
    return changes(norm.BertNormalizer(**off | options))


def punctuation() -> Rows:
    spelt_out = pre.Sequence([pre.WhitespaceSplit(), pre.Punctuation()])
    if any(pieces(pre.BertPreTokenizer(), block) != pieces(spelt_out, block) for block in BLOCKS):
        sys.exit("BertPreTokenizer and Punctuation no longer share one table")
    return removed_by(pre.Punctuation("removed"))


def combining_classes(decomposed: dict[str, str]) -> Rows:
    """Ranks the marks by how NFD sorts them. A character that decomposes never meets the sort."""
    nfd = norm.NFD()
    moving = changes(nfd, after=LOWEST_MARK).keys() | changes(nfd, before=HIGHEST_MARK).keys()
    marks = nfd.normalize_str("".join(sorted(moving - decomposed.keys())))
    ranks = {marks[0]: (1,)}
    for earlier, later in pairwise(marks):
        ranks[later] = (ranks[earlier][0] + (nfd.normalize_str(later + earlier) != later + earlier),)
    return valued_ranges(ranks)


def compositions(decomposed: dict[str, str]) -> Rows:
    """NFC composes from left to right, so the step that makes a character takes in its last part."""
    nfc = norm.NFC().normalize_str
    return sorted(
        [ord(nfc(parts[:-1])), ord(parts[-1]), ord(c)]
        for c, parts in decomposed.items()
        if nfc(parts) == c and ord(c) not in HANGUL_SYLLABLES
    )


def scripts() -> Rows:
    """Numbers the scripts in order of their first character. One that never opens a piece has none."""
    splitter = pre.UnicodeScripts()
    numbers: dict[str, tuple[int, ...]] = {}
    firsts: list[str] = []
    for block in BLOCKS:
        opening = set()
        for neighbour in "aα":
            spans = splitter.pre_tokenize_str(neighbour + neighbour.join(block))
            opening |= {piece[0] for piece, (start, _) in spans if start % 2}
        for run in pieces(splitter, "".join(sorted(opening))):
            first = next((c for c in firsts if len(pieces(splitter, c + run)) == 1), None)
            if first is None:
                firsts.append(first := run[0])
            numbers |= dict.fromkeys(run, (firsts.index(first) + 1,))
    return valued_ranges(numbers)


def unicode_property(name: str, values: str) -> dict[str, tuple[int, ...]]:
    return {
        character: (number,)
        for number, value in enumerate(values.split(), 1)
        for character in regex.findall(rf"\p{{{name}={value}}}", EVERY)
    }


def cluster_marker() -> norm.Normalizer:
    """A Precompiled map from every first byte but NUL to "x": a short cluster becomes one "x"."""
    units = [0] * 768
    units[0] = 256 << 10
    for byte in range(1, 256):
        units[256 ^ byte] = (256 ^ byte ^ 512) << 10 | 1 << 8 | byte
    units[512] = 1 << 31
    return norm.Precompiled(struct.pack("<769I", 4 * len(units), *units) + b"x\0")


def cluster_counts(marker: norm.Normalizer, block: str) -> Iterator[tuple[int, ...]]:
    texts = ("\0".join(context.replace("@", c) for c in block) for context in GRAPHEME_CONTEXTS)
    return zip(*(map(len, marker.normalize_str(text).split("\0")) for text in texts), strict=True)


def grapheme_tables() -> dict[str, Rows]:
    """Taken from Unicode's data, since the oracle shows too little of a long cluster to name each class.

    It does show a character in the wrong class: that one behaves unlike the others of its class and length.
    """
    properties = {
        "grapheme_break": unicode_property("Grapheme_Cluster_Break", GRAPHEME_BREAKS),
        "conjunct_break": unicode_property("Indic_Conjunct_Break", CONJUNCT_BREAKS),
        "extended_pictographic": dict.fromkeys(regex.findall(r"\p{Extended_Pictographic}", EVERY), ()),
    }
    breaks, conjuncts, pictographs = properties.values()
    marker = cluster_marker()
    seen: dict[object, tuple[tuple[int, ...], str]] = {}
    for block in BLOCKS:
        characters = block.replace("\0", "")
        for c, counts in zip(characters, cluster_counts(marker, characters), strict=True):
            kind = (breaks.get(c), conjuncts.get(c), c in pictographs, len(c.encode()))
            expected, example = seen.setdefault(kind, (counts, c))
            if counts != expected:
                sys.exit(f"The oracle clusters {c!a} unlike {example!a}: it follows other Unicode data")
    return {name: valued_ranges(values) for name, values in properties.items()}


def pinned_tables() -> dict[str, Rows]:
    cleaned = bert(clean_text=True)
    decomposed = changes(norm.NFD())
    return {
        "white_space": removed_by(pre.WhitespaceSplit()),
        "bert_removed": turned_into("", cleaned),
        "bert_space": turned_into(" ", cleaned | {" ": " "}),
        "bert_cjk": ranges(bert(handle_chinese_chars=True)),
        "bert_accent": turned_into("", bert(strip_accents=True)),
        "combining_mark": turned_into("", changes(norm.StripAccents())),
        "punctuation": punctuation(),
        "numeric": set_apart_from("a", pre.Digits(individual_digits=True)),
        "word": set_apart_from("-", pre.Whitespace()),
        "onig_letter": oniguruma(r"\p{L}"),
        "onig_number": oniguruma(r"\p{N}"),
        "onig_space": oniguruma(r"\s"),
        "onig_upper": oniguruma(r"[\p{Lu}\p{Lt}]"),
        "onig_lower": oniguruma(r"\p{Ll}"),
        "onig_mark": oniguruma(r"\p{M}"),
        "combining_class": combining_classes(decomposed),
        "script": scripts(),
        "lowercase": mapping(changes(norm.Lowercase())),
        "canonical_decomposition": mapping(decomposed),
        "compatibility_decomposition": mapping(changes(norm.NFKD())),
        "composition": compositions(decomposed),
        **grapheme_tables(),
    }


def newest_tables() -> dict[str, Rows]:
    """Where the newest Unicode draws its lines, for the generators: peers follow it."""
    categories = {name: number for number, name in enumerate(GENERAL_CATEGORIES.split())}
    classes = {
        c: (categories[unicodedata2.category(c)], unicodedata2.combining(c), int(is_decomposed(c, "NFKD")))
        for c in EVERY
    }
    decomposed = {c: unicodedata2.normalize("NFD", c) for c in EVERY if is_decomposed(c, "NFD")}
    return {"classes": valued_ranges(classes), "decompositions": mapping(decomposed)}


def is_decomposed(character: str, form: str) -> bool:
    return unicodedata2.normalize(form, character) != character


if __name__ == "__main__":
    folders = {"lodestar/unicode": pinned_tables(), "corpora/unicode": newest_tables()}
    files = {f"{folder}/{name}.json": rows for folder in folders for name, rows in folders[folder].items()}
    json.dump(files, sys.stdout)
