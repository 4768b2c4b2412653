"""Added tokens: the ids that they get, and the two matchers that find them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from lodestar import spec
from lodestar.compile import tables
from lodestar.errors import InvalidTokenizerError
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.normalize.normalizers import Normalizer, normalize_all
from lodestar.kernels.pretokenize.added import AddedTokens


@dataclass(frozen=True)
class AddedVocabulary:
    ids: dict[str, int] = field(default_factory=dict)
    tokens: dict[int, spec.AddedToken] = field(default_factory=dict)
    # A token stays special once it has been added as such.
    special: frozenset[str] = frozenset()
    # Where normalizing changes a token, this is what is sought in the text, and what decodes.
    normal_forms: dict[int, str] = field(default_factory=dict)

    def spelling(self, id: int) -> str:
        return self.normal_forms.get(id, self.tokens[id].content)

    def extended(
        self,
        additions: Iterable[tuple[spec.AddedToken, int | None]],
        vocabulary: Vocabulary,
        normalizers: tuple[Normalizer, ...],
    ) -> tuple["AddedVocabulary", int]:
        """Also returns how many were new or changed. A token that the model has keeps the model's id."""
        ids, tokens = dict(self.ids), dict(self.tokens)
        next_id = max(vocabulary.count, max(tokens, default=-1) + 1)
        changed: list[tuple[int, spec.AddedToken]] = []
        for token, id in additions:
            if not token.content or tokens.get(ids.get(token.content, -1)) == token:
                continue
            if id is None:
                id = ids.get(token.content, vocabulary.token_to_id(token.content))
            if id is None:
                id, next_id = next_id, next_id + 1
            if id > spec.MAX_ID:
                raise InvalidTokenizerError(
                    f"{token.content!r} would get an id over {spec.MAX_ID:,}. Add fewer tokens."
                )
            ids[token.content], tokens[id] = id, token
            changed.append((id, token))

        normalized = [(id, token.content) for id, token in changed if token.normalized]
        forms = normalize_all(normalizers, [content for _, content in normalized])
        normal_forms = {
            id: form for (id, content), form in zip(normalized, forms, strict=True) if form != content
        }
        special = self.special.union(token.content for _, token in changed if token.special)
        return AddedVocabulary(ids, tokens, special, self.normal_forms | normal_forms), len(changed)

    def matcher(self, *, normalized: bool, ignore_special: bool, name: str) -> AddedTokens:
        sought: dict[str, tuple[int, bool, bool, bool, bool]] = {}
        for id, token in self.tokens.items():
            if token.normalized != normalized:
                continue
            text = self.spelling(id) if normalized else token.content
            if not text or text in sought:
                other = repr(self.tokens[sought[text][0]].content) if text else "the empty text"
                raise InvalidTokenizerError(
                    f"{name}: once normalized, the added token {token.content!r} is the same as {other}. "
                    "Remove it, or set its `normalized` to false."
                )
            ignored = ignore_special and token.content in self.special
            sought[text] = (id, token.single_word, token.lstrip, token.rstrip, ignored)
        any_single_word = any(rule[1] for rule in sought.values())
        word_chars = tables.classes(False, word=True) if any_single_word else tables.classes(False)
        return AddedTokens(list(sought), list(sought.values()), word_chars)
