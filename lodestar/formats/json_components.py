"""The normalizers, pre-tokenizers, post-processors and decoders of tokenizer.json, old forms included."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from lodestar import spec
from lodestar.errors import UnsupportedTokenizerError
from lodestar.formats.charsmap import split_charsmap
from lodestar.formats.json_values import convert, invalid

MAX_NESTING = 32
MAX_COMPONENTS = 1000


class Stage(NamedTuple):
    # The key under which a Sequence lists its members.
    members: str
    types: dict[str, type[spec.Component]]
    # Old files leave `type` out. Then the first of these whose fields are all there is meant.
    shapes: dict[str, set[str]]


NORMALIZER = Stage(
    "normalizers",
    {
        **dict.fromkeys(("NFC", "NFD", "NFKC", "NFKD"), spec.NormalForm),
        **dict.fromkeys(("BertNormalizer", "Bert"), spec.BertNormalizer),
        "ByteLevel": spec.ByteLevelNormalizer,
        "Lowercase": spec.Lowercase,
        "Nmt": spec.Nmt,
        "Precompiled": spec.Precompiled,
        "Prepend": spec.Prepend,
        "Replace": spec.Replace,
        "Strip": spec.Strip,
        "StripAccents": spec.StripAccents,
    },
    {
        "BertNormalizer": {"clean_text", "handle_chinese_chars", "lowercase"},
        "Strip": {"strip_left", "strip_right"},
        "Sequence": {"normalizers"},
        "Replace": {"pattern", "content"},
        "Prepend": {"prepend"},
    },
)
PRE_TOKENIZER = Stage("pretokenizers", {kind.__name__: kind for kind in spec.PreTokenizer.__args__}, {})
POST_PROCESSOR = Stage(
    "processors",
    {kind.__name__: kind for kind in spec.PostProcessor.__args__},
    {
        "RobertaProcessing": {"sep", "cls", "trim_offsets", "add_prefix_space"},
        "BertProcessing": {"sep", "cls"},
        "TemplateProcessing": {"single", "pair", "special_tokens"},
    },
)
DECODER = Stage(
    "decoders",
    {
        "BPEDecoder": spec.BPEDecoder,
        "ByteFallback": spec.ByteFallback,
        "ByteLevel": spec.ByteLevel,
        "CTC": spec.CTC,
        "Fuse": spec.Fuse,
        "Metaspace": spec.Metaspace,
        "Replace": spec.Replace,
        "Strip": spec.StripDecoder,
        "WordPiece": spec.WordPieceDecoder,
    },
    {
        "BPEDecoder": {"suffix"},
        "WordPiece": {"prefix", "cleanup"},
        "CTC": {"pad_token", "word_delimiter_token", "cleanup"},
        "Replace": {"pattern", "content"},
        "Strip": {"content", "start", "stop"},
    },
)


def read_stage(stage: Stage, value: Any, place: str) -> tuple[Any, ...] | None:
    if value is None:
        return None
    components = tuple(_flatten(stage, value, place, 0))
    if len(components) > MAX_COMPONENTS:
        raise invalid(place, f"it has {len(components):,} steps, over the limit of {MAX_COMPONENTS:,}")
    return components


def _flatten(stage: Stage, value: Any, place: str, depth: int) -> Iterator[spec.Component]:
    fields = convert(value, dict[str, Any], place)
    name = _type_of(stage, fields, place)
    if name != "Sequence":
        yield _component(stage.types[name], name, fields, place)
        return
    if depth == MAX_NESTING:
        raise invalid(place, f"sequences are nested more than {MAX_NESTING} deep")
    place = f"{place}.{stage.members}"
    for index, member in enumerate(convert(fields.get(stage.members), list[Any], place)):
        yield from _flatten(stage, member, f"{place}[{index}]", depth + 1)


def _type_of(stage: Stage, fields: dict[str, Any], place: str) -> str:
    name = None if fields.get("type") is None else convert(fields["type"], str, f"{place}.type")
    known = sorted([*stage.types, "Sequence"])
    if name is not None and name not in known:
        raise UnsupportedTokenizerError(
            f"{place}.type is {name!r}, which tokenizers 0.23 does not define. "
            f"It must be one of {', '.join(known)}."
        )
    # tokenizers tells post-processors apart by their fields, whatever their type says.
    if not name or stage is POST_PROCESSOR:
        name = next((shape for shape, keys in stage.shapes.items() if keys <= fields.keys()), name)
    if not name:
        raise invalid(place, f"it has no `type`, which must be one of {', '.join(known)}")
    return name


def _component(kind: type[spec.Component], name: str, fields: dict[str, Any], place: str) -> spec.Component:
    fields = {**fields, "place": place, "form": name}
    if kind in (spec.Replace, spec.Split) and "pattern" in fields:
        fields["pattern"] = _pattern(fields["pattern"], f"{place}.pattern")
    if kind is spec.Precompiled:
        fields["rules"] = _charsmap(fields.get("precompiled_charsmap"), f"{place}.precompiled_charsmap")
    if kind is spec.Metaspace:
        _upgrade_metaspace(fields, place)
    component = convert(fields, kind, place)
    if isinstance(component, spec.TemplateProcessing):
        _check_template(component)
    return component


def _pattern(value: Any, place: str) -> spec.Pattern:
    choices = convert(value, dict[Literal["String", "Regex"], str], place)
    if len(choices) != 1:
        raise invalid(place, "it must have either `String` or `Regex`")
    ((syntax, text),) = choices.items()
    return spec.Pattern(text, "literal" if syntax == "String" else "oniguruma")


def _charsmap(value: Any, place: str) -> spec.CharsMap:
    encoded = convert(value, str, place)
    try:
        blob = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        raise invalid(place, "the character map is not base64") from None
    return split_charsmap(blob, place)


def _upgrade_metaspace(fields: dict[str, Any], place: str) -> None:
    if fields.get("split") is None:
        fields["split"] = True
    prefix = fields.get("add_prefix_space")
    declines_prefix = prefix is not None and not convert(prefix, bool, f"{place}.add_prefix_space")
    if declines_prefix and fields.get("prepend_scheme") != "never":
        raise invalid(place, 'add_prefix_space is false, so it also needs "prepend_scheme": "never"')


def _check_template(template: spec.TemplateProcessing) -> None:
    for name, token in template.special_tokens.items():
        if len(token.ids) != len(token.tokens):
            raise invalid(f"{template.place}.special_tokens[{name!r}]", "`ids` and `tokens` differ in length")
    for item in (*template.single, *template.pair):
        if "Sequence" in item and item["Sequence"].id not in ("A", "B"):
            raise invalid(template.place, f"{msgspec.json.encode(item).decode()} must name A or B")
