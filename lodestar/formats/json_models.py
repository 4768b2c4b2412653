"""The `model` of tokenizer.json."""

import math
import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from lodestar import spec
from lodestar.errors import UnsupportedTokenizerError
from lodestar.formats.json_values import decode, invalid

Fields = dict[str, Raw]

_TYPES: dict[str, type[spec.BPE | spec.WordPiece | spec.WordLevel]] = {
    "BPE": spec.BPE,
    "WordPiece": spec.WordPiece,
    "WordLevel": spec.WordLevel,
}
_POWERS = [float(f"1e{power}") for power in range(309)]


class _Scored(Struct, array_like=True, gc=False, forbid_unknown_fields=True):
    token: str
    score: Any


def type_of(fields: Fields, place: str) -> str:
    """Many published files name no type. Then the first model that fits is meant."""
    if "type" in fields:
        name = decode(fields["type"], str, f"{place}.type")
        if name not in (*_TYPES, "Unigram"):
            raise UnsupportedTokenizerError(
                f"{place}.type is {name!r}, which tokenizers 0.23 does not define. "
                "It must be one of BPE, WordPiece, WordLevel, Unigram."
            )
        return name
    if "vocab" not in fields:
        raise invalid(place, "it has no `vocab`")
    if bytes(memoryview(fields["vocab"])[:1]) == b"[":
        return "Unigram"
    if "merges" in fields:
        return "BPE"
    return (
        "WordPiece"
        if {"continuing_subword_prefix", "max_input_chars_per_word"} <= fields.keys()
        else "WordLevel"
    )


def read_model(fields: Fields, place: str) -> spec.Model:
    name = type_of(fields, place)
    if name == "Unigram":
        return _unigram(fields, place)
    values: dict[str, Any] = {"place": place}
    for field in msgspec.structs.fields(_TYPES[name]):
        if field.name in fields and field.name != "place":
            kind = _merges_type(fields["merges"]) if field.name == "merges" else field.type
            values[field.name] = decode(fields[field.name], kind, f"{place}.{field.name}")
        elif field.required:
            raise invalid(place, f"a {name} model needs `{field.name}`")
    return _TYPES[name](**values)


def _merges_type(merges: Raw) -> Any:
    """All strings or all pairs, as the first one is."""
    return list[str] if re.match(rb'\[\s*"', memoryview(merges)) else list[tuple[str, str]]


def _unigram(fields: Fields, place: str) -> spec.Unigram:
    if "vocab" not in fields:
        raise invalid(place, "a Unigram model needs `vocab`")
    entries = decode(fields["vocab"], list[_Scored], f"{place}.vocab", parse_score)
    scores = [entry.score for entry in entries]
    for index, score in enumerate(scores):
        if type(score) is int:
            scores[index] = score = parse_score(str(score))
        if type(score) is not float or not math.isfinite(score):
            raise invalid(f"{place}.vocab[{index}]", "its score is not a finite number")
    if len(entries) > spec.MAX_ID:
        raise invalid(f"{place}.vocab", f"it has more than {spec.MAX_ID:,} entries")
    optional_id: Any = spec.Id | None
    unk_id = decode(fields.get("unk_id", b"null"), optional_id, f"{place}.unk_id")
    if unk_id is not None and unk_id >= len(entries):
        raise invalid(f"{place}.unk_id", f"{unk_id} is not among the {len(entries):,} entries")
    byte_fallback = decode(fields.get("byte_fallback", b"false"), bool, f"{place}.byte_fallback")
    return spec.Unigram([entry.token for entry in entries], scores, unk_id, byte_fallback, place=place)


def parse_score(number: str) -> float:
    """Reads a number as tokenizers does, which is not always the nearest float, and that decides ties.

    The digits that fit 64 bits are rounded to a float, which one power of ten then scales.
    """
    whole, _, fraction = number.partition(".")
    if len(number) <= 20 and fraction.isdigit():
        return math.copysign(float(int(whole + fraction)), -(number[0] == "-")) / _POWERS[len(fraction)]
    mantissa, _, exponent = number.lower().partition("e")
    whole, _, fraction = mantissa.lstrip("-").partition(".")
    digits = whole + fraction
    if len(digits) > 19:
        zeros = len(digits) - len(digits.lstrip("0"))
        digits = digits[: zeros + 20]
        if int(digits[zeros:] or 0) >> 64:
            digits = digits[:-1]
    power = max(-700, min(float(exponent or 0) + len(whole) - len(digits), 700))
    value = float(int(digits.lstrip("0") or 0))
    while power < -308:
        value, power = value / 1e308, power + 308
    if power > 308:
        value = value and math.inf
    else:
        value = value * _POWERS[int(power)] if power >= 0 else value / _POWERS[-int(power)]
    return -value if number[0] == "-" else value
