"""Writes a pipeline as tokenizer.json: the unchanged as its file spelt it, the rest as tokenizers would."""

import base64
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from lodestar import spec
from lodestar.errors import UnsupportedTokenizerError
from lodestar.formats.charsmap import write_charsmap
from lodestar.formats.tokenizer_json.components import STAGES, JsonStage, read_stage
from lodestar.formats.tokenizer_json.reader import KEYS, MODELS, camel_case
from lodestar.formats.writing.merges import pairs_of
from lodestar.kernels.core.forks import no_fork
from lodestar.kernels.core.json_reader import read_scores

# The order in which tokenizers writes the keys of an object, where the spec has another.
_ORDERS = {
    spec.BertNormalizer: ("type", "clean_text", "handle_chinese_chars", "strip_accents", "lowercase"),
    spec.Truncation: ("direction", "max_length", "strategy", "stride"),
    spec.Padding: ("strategy", "direction", "pad_to_multiple_of", "pad_id", "pad_type_id", "pad_token"),
    spec.WordPiece: ("type", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word", "vocab"),
    spec.WordLevel: ("type", "vocab", "unk_token"),
    spec.TemplateProcessing: ("type", "single", "pair", "special_tokens"),
    spec.Unigram: ("type", "unk_id", "vocab", "byte_fallback"),
}


class Unwritable(UnsupportedTokenizerError):
    """Its argument names what the format has no spelling for."""


def dumps(pipeline: spec.Pipeline, added: Mapping[int, spec.AddedToken], *, pretty: bool) -> str:
    """`added` has the pipeline's added tokens under the ids that they got."""
    try:
        return encode(document_of(pipeline, added), pretty=pretty).decode()
    except Unwritable as what:
        raise UnsupportedTokenizerError(
            f"{pipeline.origin.name} has {what}, which tokenizer.json cannot hold without changing ids. "
            "Keep the original file, or pickle the tokenizer."
        ) from None


def encode(document: object, *, pretty: bool = False) -> bytes:
    """Any part of a document as JSON."""
    import msgspec  # Slow to import, and loading a tokenizer does not need it.

    return msgspec.json.format(msgspec.json.encode(document, enc_hook=_plain), indent=2 if pretty else -1)


def document_of(pipeline: spec.Pipeline, added: Mapping[int, spec.AddedToken]) -> dict[str, Any]:
    """The whole file as plain data, but for the tables, which stay packed."""
    document = {
        "version": "1.0",
        "model": model_document(pipeline.model, spelling_of(pipeline).get("model")),
        "added_tokens": _added(pipeline, added),
        "truncation": pipeline.truncation and _truncation(pipeline.truncation),
        "padding": pipeline.padding and _padding(pipeline.padding),
        **{key: stage_document(pipeline, field) for field, (key, _) in STAGES.items()},
    }
    return {key: document[key] for key in KEYS}


def spelling_of(pipeline: spec.Pipeline) -> dict[str, Any]:
    """How its tokenizer.json spelt each stage, by key. Empty if it came from elsewhere."""
    spelling = pipeline.origin.spelling
    return spelling if isinstance(spelling, dict) else {}


def respelt(pipeline: spec.Pipeline, key: str, spelling: object) -> spec.Origin:
    """The pipeline's origin, with another spelling for one stage."""
    return pipeline.origin.replace(spelling=spelling_of(pipeline) | {key: spelling})


def stage_document(pipeline: spec.Pipeline, field: str) -> Any:
    """One stage, or None. It keeps its spelling and its nesting while its components are unchanged."""
    key, stage = STAGES[field]
    as_read = spelling_of(pipeline).get(key)
    # An empty list of normalizers or pre-tokenizers is the same as none.
    absent = getattr(spec.Pipeline, field)
    before, now = read_stage(stage, as_read, key), getattr(pipeline, field)
    if now == (absent if before is None else before):
        return as_read
    return None if now == absent else _stage(stage, now)


def _plain(table: spec.Vocab | spec.Texts | spec.Pairs) -> object:
    return table.copy() if isinstance(table, spec.Vocab) else list(table)


def _ordered(record: spec.Record, fields: dict[str, Any]) -> dict[str, Any]:
    return {key: fields[key] for key in _ORDERS.get(type(record), fields)}


def _name_of(component: spec.Component, types: Mapping[str, type]) -> str:
    for name, kind in types.items():
        if type(component) is kind:
            return name
    raise Unwritable(f"a {type(component).__name__} component of another library")


def _added(pipeline: spec.Pipeline, added: Mapping[int, spec.AddedToken]) -> list[dict[str, Any]]:
    if pipeline.search_order:
        raise Unwritable("an order in which its added tokens are sought")
    if pipeline.control_tokens:
        raise Unwritable("control tokens that are never found in a text")
    for token, id in pipeline.added_tokens:
        if id is not None:
            raise Unwritable(f"a chosen id for the added token {token.content!r}")
    return [{"id": id, **added[id].fields()} for id in sorted(added)]


def _truncation(truncation: spec.Truncation) -> dict[str, Any]:
    spelt = {"strategy": camel_case(truncation.strategy), "direction": camel_case(truncation.direction)}
    return _ordered(truncation, truncation.fields() | spelt)


def _padding(padding: spec.Padding) -> dict[str, Any]:
    fields = padding.fields()
    length = fields.pop("length")
    strategy = "BatchLongest" if length is None else {"Fixed": length}
    return _ordered(padding, fields | {"strategy": strategy, "direction": camel_case(padding.direction)})


def _stage(stage: JsonStage, components: Sequence[spec.Component]) -> dict[str, Any]:
    written = [component_document(stage, component) for component in components]
    return written[0] if len(written) == 1 else {"type": "Sequence", stage.members: written}


def component_document(stage: JsonStage, component: spec.Component) -> dict[str, Any]:
    """One component, as tokenizers writes it."""
    fields = {"type": _name_of(component, stage.types), **component.fields()}
    match component:
        case spec.NormalForm():
            fields["type"] = fields.pop("form")
        case spec.Replace() | spec.Split():
            if component.pattern.syntax == "tiktoken":
                raise Unwritable("a pattern in tiktoken's syntax")
            key = "String" if component.pattern.syntax == "literal" else "Regex"
            fields["pattern"] = {key: component.pattern.text}
        case spec.Precompiled():
            fields["precompiled_charsmap"] = base64.b64encode(write_charsmap(fields.pop("rules"))).decode()
        case spec.TemplateProcessing():
            for key in ("single", "pair"):
                fields[key] = [{item.kind: {"id": item.id, "type_id": item.type_id}} for item in fields[key]]
            by_name = {token.id: token.fields() for token in component.special_tokens}
            fields["special_tokens"] = dict(sorted(by_name.items()))
    return _ordered(component, fields)


def as_written(model: spec.Model, as_read: dict[str, Any] | None) -> spec.Model:
    """Unless a file spelt it, a model has its tokens by id, its merges as pairs, and no flag left open."""
    if as_read is not None or not isinstance(model, spec.BPE | spec.WordPiece | spec.WordLevel):
        return model
    vocab = spec.Vocab(dict(sorted(model.vocab.items(), key=itemgetter(1))))
    if not isinstance(model, spec.BPE):
        return model.replace(vocab=vocab)
    merges = model.merges
    if not isinstance(merges, spec.Pairs):
        merges = pairs_of(map(str, merges), f"{model.place}.merges")
    flags = {name: bool(getattr(model, name)) for name in ("fuse_unk", "byte_fallback", "ignore_merges")}
    return model.replace(vocab=vocab, merges=merges, **flags)


def model_document(model: spec.Model, as_read: dict[str, Any] | None) -> dict[str, Any]:
    """A model with the keys that its file had, or else with those that tokenizers writes."""
    model = as_written(model, as_read)
    fields = model_spelling(model, as_read)
    if isinstance(model, spec.Unigram):
        from msgspec import Raw

        return fields | {"vocab": list(zip(model.tokens, map(Raw, fields["vocab"]), strict=True))}
    return fields | {
        key: getattr(model, key) for key in fields.keys() & {"vocab", "merges"} & {*model._fields}
    }


def model_spelling(model: spec.Model, as_read: dict[str, Any] | None) -> dict[str, Any]:
    """What reading `model_document` keeps: its keys without the tables, and the digits of its scores."""
    name, fields = _name_of(model, MODELS), model.fields()
    if as_read is not None and as_read.get("type", name) != name:
        as_read = None
    for table in ("tokens", "scores", "vocab", "merges"):
        fields.pop(table, None)
    fields["vocab"] = None
    if isinstance(model, spec.Unigram):
        fields["vocab"] = _numerals(model.scores, as_read["vocab"] if as_read else None)
    if isinstance(model, spec.BPE):
        fields["merges"] = None
    if as_read is None:
        return _ordered(model, {"type": name, **fields})
    # A setting that the file left out stays out while it has its default.
    defaults = {key: getattr(type(model), key) for key in fields if hasattr(type(model), key)}
    written = {key: value for key, value in fields.items() if key in as_read or value != defaults.get(key)}
    return {"type": name, **as_read, **written}


def fresh_spelling(model: spec.Model) -> dict[str, Any] | None:
    """The spelling of a model that was made in code. Each score has its shortest digits, as in tokenizers."""
    if not isinstance(model, spec.Unigram):
        return None
    listed = encode(model.scores).decode()[1:-1].replace("e", "e+").replace("+-", "-")
    numerals = spec.Texts(listed.split(",") if listed else ())
    return model_spelling(
        model, dict.fromkeys(_ORDERS[spec.Unigram]) | {"type": "Unigram", "vocab": numerals}
    )


def with_exact_scores(pipeline: spec.Pipeline) -> spec.Pipeline:
    """For a live object's JSON, whose digits stand for its floats. Read as a file's, some would move."""
    if not isinstance(pipeline.model, spec.Unigram):
        return pipeline
    scores = list(map(float, spelling_of(pipeline)["model"]["vocab"] or ()))
    return pipeline.replace(model=pipeline.model.replace(scores=scores))


def _numerals(scores: Sequence[float], as_read: spec.Texts | None) -> spec.Texts:
    """The digits that these scores came from, or else some that tokenizers reads as exactly them."""
    if as_read and list(scores) in (read_scores(as_read), list(map(float, as_read))):
        return as_read
    known = dict(zip(read_scores(as_read), as_read, strict=True)) if as_read else {}
    return spec.Texts(known.get(score) or _numeral(score) for score in scores)


def _numeral(score: float) -> str:
    """The shortest digits may be read as a neighbouring float. Then longer ones are tried."""
    if read_scores(spec.Texts([repr(score)])) == [score]:
        return repr(score)
    with no_fork:
        from decimal import Decimal  # Slow to import, and seldom needed.
    candidates = [f"{Decimal(score):.{digits}e}" for digits in range(15, 20)]
    for numeral, value in zip(candidates, read_scores(spec.Texts(candidates)), strict=True):
        if value == score:
            return numeral
    raise Unwritable(f"the score {score!r}")
