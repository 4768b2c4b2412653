"""The pinned Unicode data, in the shapes that the kernels read. Each is built when first needed."""

from functools import cache

from lodestar import unicode
from lodestar.kernels.core.codetable import CodeTable
from lodestar.kernels.core.pairs import PairTable
from lodestar.kernels.normalize import normal_forms
from lodestar.kernels.pretokenize import scanners

Row = tuple[int, int, int]

_HANGUL_SYLLABLES = (0xAC00, 0xD7A3)
_HANGUL_VOWELS_AND_TAILS = ((0x1161, 0x1175), (0x11A8, 0x11C2))


def rows(name: str, value: int) -> list[Row]:
    return [(first, last, value) for first, last in unicode.ranges(name)]


@cache
def classes(default: int, **values: int) -> CodeTable:
    """A table that gives each named set of characters a value. A later set wins."""
    return CodeTable([row for name, value in values.items() for row in rows(name, value)], default)


@cache
def scripts() -> CodeTable:
    return CodeTable(unicode.valued_ranges("script"))


@cache
def graphemes(older: bool) -> CodeTable:
    """Those of Unicode 17, or if `older` those of 16, which tokenizers followed before 0.23."""
    suffix = "_16" if older else ""
    breaks, conjuncts = (
        unicode.valued_ranges(name + suffix) for name in ("grapheme_break", "conjunct_break")
    )
    shifted = [(first, last, value << 4) for first, last, value in conjuncts]
    return CodeTable(breaks + shifted + rows(f"extended_pictographic{suffix}", 1 << 6), as_bits=True)


def scanner_classes(*, cased: bool) -> CodeTable:
    if not cased:
        return classes(
            scanners.OTHER,
            onig_letter=scanners.LETTER,
            onig_number=scanners.NUMBER,
            onig_space=scanners.WHITE,
        )
    # Marks and letters without case count as both upper and lower.
    either = scanners.UPPER | scanners.LOWER
    return classes(
        scanners.OTHER,
        onig_number=scanners.NUMBER,
        onig_space=scanners.WHITE,
        onig_mark=scanners.OTHER | either,
        onig_letter=scanners.LETTER | either,
        onig_upper=scanners.LETTER | scanners.UPPER,
        onig_lower=scanners.LETTER | scanners.LOWER,
    )


@cache
def normal_form(form: str) -> normal_forms.NormalForm:
    composes = form.endswith("C")
    canonical = unicode.mapping("canonical_decomposition")
    mapping = unicode.mapping("compatibility_decomposition") if "K" in form else canonical
    compositions = unicode.compositions() if composes else []
    # A composite comes back from its own decomposition, unless compatibility takes it further apart.
    stable = {composed for _, _, composed in compositions if mapping[composed] == canonical[composed]}

    unstable = normal_forms.UNSTABLE
    entries = [
        (first, last, value | unstable) for first, last, value in unicode.valued_ranges("combining_class")
    ]
    entries += [(second, second, unstable) for _, second, _ in compositions]
    entries += [
        (*hangul, unstable) for hangul in (_HANGUL_VOWELS_AND_TAILS if composes else [_HANGUL_SYLLABLES])
    ]
    return normal_forms.NormalForm(entries, mapping, stable, PairTable(compositions) if composes else None)
