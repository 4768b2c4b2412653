"""A new vocabulary under a model's own pipeline and special tokens."""

import json
from collections.abc import Iterator
from typing import Any

from lodestar import spec
from lodestar.adaptation.corpus_counts import marks_spaces
from lodestar.errors import CannotRunError
from lodestar.formats import format_to_write
from lodestar.formats.tokenizer_json.writer import fresh_spelling, respelt
from lodestar.formats.writing import METASPACE, Extras
from lodestar.tokenizer import Tokenizer
from lodestar.trainers import WordCounts
from lodestar.trainers.base import default_trainer
from lodestar.unicode.alphabet import spell

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
_NAME = "tokenizer.json"


def trainable(pipeline: spec.Pipeline) -> Tokenizer:
    """The model as the tokenizer.json that `lodestar convert` would make of it."""
    write = format_to_write(_NAME).write
    assert write
    return Tokenizer.from_buffer(write(pipeline, Extras(), _NAME).files[_NAME])


def check_trainable(tokenizer: Tokenizer, size: int) -> None:
    """Raises now what `retrain` would raise whatever the corpus."""
    default_trainer(tokenizer.spec.model)
    _check_fits(len({*_kept_tokens(tokenizer), *_alphabet(tokenizer.spec)}), size)


def _check_fits(needed: int, size: int) -> None:
    if needed > size:
        raise CannotRunError(
            f"The special tokens and the single characters alone take {needed:,} ids, which is more than "
            f"{size:,}. Raise --vocab-size."
        )


def _unknown_token(model: spec.Model) -> str | None:
    if isinstance(model, spec.Unigram):
        return None if model.unk_id is None else model.tokens[model.unk_id]
    return getattr(model, "unk_token", None)


def _alphabet(pipeline: spec.Pipeline) -> list[str]:
    """The characters that must have a token, even if the corpus lacks them."""
    steps = (*pipeline.normalizers, *pipeline.pre_tokenizers)
    if any(isinstance(step, spec.ByteLevel | spec.ByteLevelNormalizer) for step in steps):
        return sorted(spell(bytes(range(256))))
    return [METASPACE] if marks_spaces(pipeline) else []


def _template_tokens(pipeline: spec.Pipeline) -> Iterator[str]:
    for step in pipeline.post_processors or ():
        if isinstance(step, spec.TemplateProcessing):
            yield from (token for special in step.special_tokens for token in special.tokens)
        elif isinstance(step, spec.BertProcessing | spec.RobertaProcessing):
            yield from (step.cls[0], step.sep[0])
    if pipeline.padding:
        yield pipeline.padding.pad_token


def _kept_tokens(tokenizer: Tokenizer) -> list[str]:
    """The tokens that take the first ids, since the pipeline needs them."""
    pipeline, model = tokenizer.spec, tokenizer.spec.model
    tokens = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    tokens += filter(None, [_unknown_token(model), *_template_tokens(pipeline)])
    if getattr(model, "byte_fallback", False):
        tokens += BYTE_TOKENS
    prefix = getattr(model, "continuing_subword_prefix", None) or ""
    suffix = getattr(model, "end_of_word_suffix", None) or ""
    for character in _alphabet(pipeline):
        forms = (prefix + character, character + suffix, prefix + character + suffix)
        tokens += (form for form in forms if form != character)
    return list(dict.fromkeys(tokens))


def _renumber(processor: Any, tokenizer: Tokenizer) -> None:
    for step in processor.get("processors", ()):
        _renumber(step, tokenizer)
    for special in processor.get("special_tokens", {}).values():
        special["ids"] = list(map(tokenizer.token_to_id, special["tokens"]))
    for role in processor.keys() & {"cls", "sep"}:
        processor[role][1] = tokenizer.token_to_id(processor[role][0])


def with_model(tokenizer: Tokenizer, model: spec.Model) -> Tokenizer:
    """The same pipeline around a model that holds all the added tokens."""
    origin = respelt(tokenizer.spec, "model", fresh_spelling(model))
    return Tokenizer.from_spec(tokenizer.spec.replace(model=model, origin=origin))


def retrain(tokenizer: Tokenizer, counts: WordCounts, size: int) -> Tokenizer:
    """One of at most `size` tokens, added ones included, which can encode any text if this one can."""
    old = tokenizer.spec.model
    trainer = default_trainer(old)
    trainer.vocab_size, trainer.special_tokens = size, _kept_tokens(tokenizer)
    settings = {
        "initial_alphabet": _alphabet(tokenizer.spec),
        "unk_token": _unknown_token(old),
        "continuing_subword_prefix": getattr(old, "continuing_subword_prefix", None),
        "end_of_word_suffix": getattr(old, "end_of_word_suffix", None),
    }
    for name, value in settings.items():
        if hasattr(trainer, name):
            setattr(trainer, name, value)
    model = trainer._train(counts, old)
    if isinstance(old, spec.Unigram):
        model = model.replace(byte_fallback=old.byte_fallback)
    trained = with_model(tokenizer, model)
    _check_fits(trained.get_vocab_size(), size)
    document = json.loads(trained.to_str())
    _renumber(document["post_processor"] or {}, trained)
    if padding := document["padding"]:
        padding["pad_id"] = trained.token_to_id(padding["pad_token"])
    return Tokenizer.from_str(json.dumps(document))
