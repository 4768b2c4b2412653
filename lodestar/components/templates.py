"""The short notation for the templates of `TemplateProcessing`."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lodestar import spec
from lodestar.components.base import from_arguments
from lodestar.errors import InputTypeError, InputValueError

Template = str | Sequence[str]
Special = tuple[str, int] | tuple[int, str] | Mapping[str, Any]
Items = tuple[spec.TemplateItem, ...]

_NUMBER = r"\+?[0-9]+"
_ITEM = re.compile(rf"(?:\$(?:([AaBb])|({_NUMBER}))?|(?!\$)([^:]*))(?::({_NUMBER}))?")


def parse(
    single: Template | None, pair: Template | None, special_tokens: Iterable[Special] | None
) -> tuple[Items, Items, tuple[spec.SpecialToken, ...]]:
    """The fields of the spec, from the arguments of the constructor."""
    for_one, for_two = items("$A" if single is None else single), items("$A $B:1" if pair is None else pair)
    if {item.id for item in for_two if item.kind == "Sequence"} != {"A", "B"}:
        raise InputValueError("Template for `pair` must use both sequences, $A and $B.")
    specials = {token.id: token for token in map(_special, special_tokens or ())}
    if missing := {item.id for item in for_one + for_two if item.kind == "SpecialToken"} - specials.keys():
        raise InputValueError(
            f"Missing SpecialToken(s) with id(s) `{', '.join(sorted(missing))}`. Add them to special_tokens."
        )
    return for_one, for_two, tuple(specials[name] for name in sorted(specials))


def items(template: Template) -> Items:
    """The items of one template."""
    words = template.split(" ") if isinstance(template, str) else template
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise InputTypeError(f"A template must be a str or a list of them, not {template!r:.80}.")
    return tuple(map(_item, words))


def describe(template: Items) -> str:
    """A template as tokenizers reads it back."""
    return f"Template([{', '.join(map(_described, template))}])"


def _described(item: spec.TemplateItem) -> str:
    id = item.id if item.kind == "Sequence" else json.dumps(item.id, ensure_ascii=False)
    return f"{item.kind} {{ id: {id}, type_id: {item.type_id} }}"


def _item(word: str) -> spec.TemplateItem:
    match = _ITEM.fullmatch(word)
    if not match:
        raise InputValueError(f'Cannot build Piece from string "{word}". Write it as $A, $B:1 or [SEP]:1.')
    sequence, short_type_id, special, type_id = match.groups()
    kind, id = ("Sequence", (sequence or "A").upper()) if special is None else ("SpecialToken", special)
    return from_arguments(spec.TemplateItem, kind, id, int(type_id or short_type_id or 0))


def _special(token: Special) -> spec.SpecialToken:
    match token:
        case (str(text), int(id)) | (int(id), str(text)):
            return from_arguments(spec.SpecialToken, text, (id,), (text,))
        case Mapping():
            return from_arguments(spec.SpecialToken._read, token, "special_tokens")
    raise InputTypeError(f"A special token must be a token with its id, or a dict, not {token!r:.80}.")
