"""Writes a pipeline as tokenizer.json: the unchanged as its file spelt it, the rest as tokenizers would."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from lodestar import spec
from lodestar.errors import UnsupportedTokenizerError
from lodestar.formats.charsmap import write_charsmap
from lodestar.formats.json_components import STAGES, Stage, read_stage
from lodestar.formats.tokenizer_json import KEYS, MODELS, camel_case
from lodestar.json_reader import read_scores


def write(pipeline: spec.Pipeline, added: Mapping[int, spec.AddedToken], *, pretty: bool) -> str:
    """`added` has the pipeline's added tokens under the ids that they got."""
    spelling = pipeline.origin.spelling
    as_read: dict[str, Any] = spelling if isinstance(spelling, dict) else {}
    try:
        document = {
            "version": "1.0",
            "model": _model(pipeline.model, as_read.get("model")),
            "added_tokens": _added(pipeline, added),
            "truncation": pipeline.truncation and _truncation(pipeline.truncation),
            "padding": pipeline.padding and _padding(pipeline.padding),
        }
        for field, (key, stage) in STAGES.items():
            # An empty list of normalizers or pre-tokenizers is the same as none.
            absent = getattr(spec.Pipeline, field)
            before, now = read_stage(stage, as_read.get(key), key), getattr(pipeline, field)
            if now == (absent if before is None else before):
                document[key] = as_read.get(key)
            else:
                document[key] = None if now == absent else _stage(stage, now)
    except _Unwritable as what:
        raise UnsupportedTokenizerError(
            f"{pipeline.origin.name} has {what}, which tokenizer.json cannot hold without giving other ids. "
            "Keep the original file, or pickle the tokenizer."
        ) from None
    text = msgspec.json.encode({key: document[key] for key in KEYS}, enc_hook=_plain)
    return msgspec.json.format(text, indent=2 if pretty else -1).decode()


class _Unwritable(Exception):
    """Its argument names what the format has no spelling for."""


def _plain(table: spec.Vocab | spec.Texts | spec.Pairs) -> object:
    return table.copy() if isinstance(table, spec.Vocab) else list(table)


def _name_of(component: spec.Component, types: Mapping[str, type]) -> str:
    for name, kind in types.items():
        if type(component) is kind:
            return name
    raise _Unwritable(f"a {type(component).__name__} component of another library")


def _added(pipeline: spec.Pipeline, added: Mapping[int, spec.AddedToken]) -> list[dict[str, Any]]:
    if pipeline.control_tokens:
        raise _Unwritable("control tokens that are never found in a text")
    for token, id in pipeline.added_tokens:
        if id is not None:
            raise _Unwritable(f"a chosen id for the added token {token.content!r}")
    return [{"id": id, **added[id].fields()} for id in sorted(added)]


def _truncation(truncation: spec.Truncation) -> dict[str, Any]:
    spelt = {"strategy": camel_case(truncation.strategy), "direction": camel_case(truncation.direction)}
    return truncation.fields() | spelt


def _padding(padding: spec.Padding) -> dict[str, Any]:
    fields = padding.fields()
    length = fields.pop("length")
    strategy = "BatchLongest" if length is None else {"Fixed": length}
    return fields | {"strategy": strategy, "direction": camel_case(padding.direction)}


def _stage(stage: Stage, components: Sequence[spec.Component]) -> dict[str, Any]:
    written = [_component(stage, component) for component in components]
    return written[0] if len(written) == 1 else {"type": "Sequence", stage.members: written}


def _component(stage: Stage, component: spec.Component) -> dict[str, Any]:
    fields = {"type": _name_of(component, stage.types), **component.fields()}
    match component:
        case spec.NormalForm():
            fields["type"] = fields.pop("form")
        case spec.Replace() | spec.Split():
            if component.pattern.syntax == "tiktoken":
                raise _Unwritable("a pattern in tiktoken's syntax")
            key = "String" if component.pattern.syntax == "literal" else "Regex"
            fields["pattern"] = {key: component.pattern.text}
        case spec.Precompiled():
            fields["precompiled_charsmap"] = base64.b64encode(write_charsmap(fields.pop("rules"))).decode()
        case spec.TemplateProcessing():
            for key in ("single", "pair"):
                fields[key] = [{item.kind: {"id": item.id, "type_id": item.type_id}} for item in fields[key]]
            fields["special_tokens"] = {token.id: token.fields() for token in component.special_tokens}
    return fields


def _model(model: spec.Model, as_read: dict[str, Any] | None) -> dict[str, Any]:
    name, fields = _name_of(model, MODELS), model.fields()
    if isinstance(model, spec.Unigram):
        numerals = _numerals(fields.pop("scores"), as_read and as_read["vocab"])
        fields["vocab"] = list(zip(fields.pop("tokens"), map(msgspec.Raw, numerals), strict=True))
    if as_read is None or as_read.get("type", name) != name:
        return {"type": name, **fields}
    # A setting that the file left out stays out while it has its default.
    defaults = {key: getattr(type(model), key) for key in fields if hasattr(type(model), key)}
    written = {key: value for key, value in fields.items() if key in as_read or value != defaults.get(key)}
    return {"type": name, **as_read, **written}


def _numerals(scores: Sequence[float], as_read: spec.Texts | None) -> Iterator[str]:
    """Digits that tokenizers reads as exactly these scores."""
    known = dict(zip(read_scores(as_read), as_read, strict=True)) if as_read else {}
    if as_read and read_scores(as_read) == list(scores):
        return iter(as_read)
    return (known.get(score) or _numeral(score) for score in scores)


def _numeral(score: float) -> str:
    """The shortest digits may be read as a neighbouring float. Then longer ones are tried."""
    if read_scores(spec.Texts([repr(score)])) == [score]:
        return repr(score)
    candidates = [f"{Decimal(score):.{digits}e}" for digits in range(15, 20)]
    for numeral, value in zip(candidates, read_scores(spec.Texts(candidates)), strict=True):
        if value == score:
            return numeral
    raise _Unwritable(f"the score {score!r}")
