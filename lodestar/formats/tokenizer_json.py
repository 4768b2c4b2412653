"""Reads and writes tokenizer.json."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import asdict

from lodestar import spec
from lodestar.errors import InvalidTokenizerError, UnsupportedTokenizerError
from lodestar.formats import json_components as components
from lodestar.formats.json_models import Fields, read_model, type_of
from lodestar.formats.json_values import convert, decode
from lodestar.formats.source import Source

_STRATEGIES: dict[str, spec.Strategy] = {
    name.title().replace("_", ""): name for name in get_args(spec.Strategy)
}
_DIRECTIONS: dict[str, spec.Direction] = {"Left": "left", "Right": "right"}


class _Document(Struct, forbid_unknown_fields=True, kw_only=True):
    version: Any = "1.0"
    truncation: Any = None
    padding: Any = None
    added_tokens: Any = []
    normalizer: Any = None
    pre_tokenizer: Any = None
    post_processor: Any = None
    decoder: Any = None
    model: Fields


class _AddedToken(spec.AddedToken, frozen=True):
    id: spec.Word


class _Truncation(Struct):
    max_length: spec.Count
    strategy: Literal["LongestFirst", "OnlyFirst", "OnlySecond"]
    stride: spec.Count
    direction: Literal["Left", "Right"] = "Right"


class _Fixed(Struct, rename="pascal"):
    fixed: spec.PaddedLength


class _Padding(Struct):
    strategy: Literal["BatchLongest"] | _Fixed
    direction: Literal["Left", "Right"]
    pad_id: spec.Word
    pad_type_id: spec.Word
    pad_token: str
    pad_to_multiple_of: spec.PaddedLength | None = None


def _document(source: Source) -> _Document:
    try:
        return decode(source.data, _Document, f"{source.name}: $")
    except InvalidTokenizerError:
        top = decode(source.data, Any, source.name)
        if isinstance(top, dict) and isinstance(top.get("model"), dict):
            raise
    raise InvalidTokenizerError(
        f"{source.name} is JSON, but not a tokenizer.json: it has no `model` object. "
        "Give the model's tokenizer.json, or its folder."
    )


def parse(source: Source) -> spec.Pipeline:
    document = _document(source)
    root = f"{source.name}: $"
    if document.version != "1.0":
        raise UnsupportedTokenizerError(
            f"{root}.version is {document.version!r}, and only '1.0' is defined. "
            "Save the file with tokenizers 0.23."
        )

    def stage(key: str, kind: components.Stage) -> tuple[Any, ...] | None:
        return components.read_stage(kind, getattr(document, key), f"{root}.{key}")

    # tokenizers ignores the ids that the file gives to added tokens.
    added = convert(document.added_tokens, list[_AddedToken], f"{root}.added_tokens")
    return spec.Pipeline(
        normalizers=stage("normalizer", components.NORMALIZER) or (),
        pre_tokenizers=stage("pre_tokenizer", components.PRE_TOKENIZER) or (),
        post_processors=stage("post_processor", components.POST_PROCESSOR),
        decoders=stage("decoder", components.DECODER),
        added_tokens=tuple((spec.AddedToken(*msgspec.structs.astuple(token)[:-1]), None) for token in added),
        truncation=_truncation(document.truncation, f"{root}.truncation"),
        padding=_padding(document.padding, f"{root}.padding"),
        model=read_model(document.model, f"{root}.model"),
    )


def _truncation(value: Any, place: str) -> spec.Truncation | None:
    if value is None:
        return None
    stored = convert(value, _Truncation, place)
    return spec.Truncation(
        stored.max_length, stored.stride, _STRATEGIES[stored.strategy], _DIRECTIONS[stored.direction]
    )


def _padding(value: Any, place: str) -> spec.Padding | None:
    if value is None:
        return None
    stored = convert(value, _Padding, place)
    return spec.Padding(
        stored.strategy.fixed if isinstance(stored.strategy, _Fixed) else None,
        stored.pad_to_multiple_of,
        stored.pad_id,
        stored.pad_token,
        stored.pad_type_id,
        _DIRECTIONS[stored.direction],
    )


def write(
    source: Source,
    added: Mapping[int, spec.AddedToken],
    truncation: spec.Truncation | None,
    padding: spec.Padding | None,
    *,
    pretty: bool,
) -> str:
    """The file as it was read, with what can be set later. Scores keep their digits, and so their value."""
    document = _document(source)
    name = type_of(document.model, source.name)
    document.model = {"type": Raw(msgspec.json.encode(name)), **document.model}
    document.added_tokens = [{"id": id, **asdict(added[id])} for id in sorted(added)]
    document.truncation = truncation and {
        **asdict(truncation),
        "direction": truncation.direction.title(),
        "strategy": truncation.strategy.title().replace("_", ""),
    }
    document.padding = padding and {
        **{key: value for key, value in asdict(padding).items() if key != "length"},
        "strategy": "BatchLongest" if padding.length is None else _Fixed(padding.length),
        "direction": padding.direction.title(),
    }
    return msgspec.json.format(msgspec.json.encode(document), indent=2 if pretty else -1).decode(
        errors="replace"
    )
