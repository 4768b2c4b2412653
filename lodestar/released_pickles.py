"""Opens pickles of version 1, which name internal modules and hold a tokenizer as its file's bytes."""

from __future__ import annotations

import sys

from lodestar import spec
from lodestar.formats import sentencepiece, tiktoken, tokenizer_json
from lodestar.kernels.postprocess.encoding import Encoding as Encoding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

for _name in ("build", "build.added", "formats.source", "kernels.encoding"):
    sys.modules[f"lodestar.{_name}"] = sys.modules[__name__]


class Source:
    """A file as it was read."""

    def __init__(self, format: str, data: bytes, name: str, pattern: str, specials: dict[str, int]) -> None:
        if format == "tiktoken":
            self.pipeline = tiktoken.parse(data, name, pattern, specials)
        else:
            self.pipeline = (sentencepiece if format == "sentencepiece" else tokenizer_json).parse(data, name)


class AddedVocabulary:
    """The added tokens by id, and what their earlier flags had left behind."""

    tokens: dict[int, spec.AddedToken]
    special: frozenset[str]
    normal_forms: dict[int, str]


def upgraded(state: tuple[Any, ...]) -> dict[str, Any]:
    """The state of a `Tokenizer`, in today's form."""
    source, added, encode_special_tokens, truncation, padding = state
    additions = list(source.pipeline.added_tokens)
    in_file = {token.content: token for token, _ in additions}
    for id, token in added.tokens.items():
        earlier = token.replace(
            special=token.content in added.special, normalized=token.normalized or id in added.normal_forms
        )
        if not earlier == token == in_file.get(token.content):
            additions += [(each, None) for each in dict.fromkeys([earlier, token])]
    pipeline = source.pipeline.replace(added_tokens=additions, truncation=truncation, padding=padding)
    return {"spec": pipeline, "encode_special_tokens": encode_special_tokens}
