"""Turns a trained tokenizer into an outcome that does not depend on the reference's hash order.

In tokenizers, that order numbers the characters with a prefix or suffix, and their ids then break ties
between merges. Special tokens are numbered first, so giving those characters as special tokens makes any
trainer repeat the run of a chosen order. The order that is compared is that of code points.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import Any

from lodestar_harness.models.formats.base import merge_pairs
from lodestar_harness.protocol import Outcome, Request, failed, failure, keyed, without

TIED_ALPHABET = "ties at limit_alphabet"
# Two tied characters would come out alike this often once in 2**63 freezes.
_ALPHABET_DRAWS = 64
# Of the trainers that merge.
_DEFAULT_PREFIXES = {"BPE": "", "WordPiece": "##"}
_FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")


@dataclass(frozen=True)
class Training:
    """One request to train, on one side."""

    request: Request
    ask: Callable[[Request], Outcome]
    added_before: Collection[str]
    """The added tokens of the untrained file."""

    def outcome(self, reply: Outcome, *, is_reference: bool) -> Outcome:
        """What is compared of the side's reply. The side may be asked again."""
        outcome = self._tables(reply)
        if (kind := reply["trained"]["model"]["type"]) not in _DEFAULT_PREFIXES:
            return outcome
        start = self._start(outcome, _DEFAULT_PREFIXES[kind])
        if is_reference and self._alphabet_varies(start):
            return {"unasked": TIED_ALPHABET}
        affixed = {token for token in start if len(token) > 1 and token not in self._special}
        in_order = iter(sorted(affixed))
        ordered = [next(in_order) if token in affixed else token for token in start]
        if ordered == start:
            return outcome
        # The run in code point order speaks for this one only if the side's own order repeats it.
        if failed(repeated := self._again(special_tokens=start)):
            return repeated
        if difference := _first_difference(outcome, repeated):
            return failure("inconsistent", f"with its alphabet given as special tokens, {difference}")
        settled = self._again(special_tokens=ordered)
        return settled if failed(settled) else outcome | without(settled, "added_tokens")

    @property
    def _special(self) -> list[str]:
        return list(self.request["trainer"].get("special_tokens", ()))

    def _again(self, **settings: object) -> Outcome:
        reply = self.ask({**self.request, "trainer": self.request["trainer"] | settings})
        return reply if failed(reply) else self._tables(reply)

    def _start(self, outcome: Outcome, default_prefix: str) -> list[str]:
        """The tokens that come before those of the merges."""
        settings, special = self.request["trainer"], set(self._special)
        prefix = settings.get("continuing_subword_prefix", default_prefix)
        suffix = settings.get("end_of_word_suffix", "")

        def is_unmerged(token: Any) -> bool:
            if not isinstance(token, str):
                return False
            bare = token.removeprefix(prefix)
            forms = (token, bare, token.removesuffix(suffix), bare.removesuffix(suffix))
            return token in special or any(len(form) == 1 for form in forms)

        return list(takewhile(is_unmerged, outcome["vocab"]))

    def _alphabet_varies(self, start: list[str]) -> bool:
        """Whether `limit_alphabet` cuts between equally frequent characters, so that no result is right."""
        limit = self.request["trainer"].get("limit_alphabet")
        if not limit or sum(len(token) == 1 for token in start) < limit:
            return False
        draws = (self._again(vocab_size=0) for _ in range(_ALPHABET_DRAWS))
        return any(set(draw["vocab"]) != set(start) for draw in draws if not failed(draw))

    def _tables(self, reply: Outcome) -> Outcome:
        model = dict(reply["trained"]["model"])
        vocab, merges = model.pop("vocab"), model.pop("merges", None)
        outcome: Outcome = {}
        if merges is not None:
            outcome["merges"] = [list(pair) for pair in merge_pairs(merges)]
        if isinstance(vocab, list):
            unknown = {self.request["trainer"].get("unk_token")} - {None, *self._special}
            outcome["reserved"] = len(self._special) + len(unknown)
            outcome["scores"] = [score for _, score in vocab]
            entries = [(token, id) for id, (token, _) in enumerate(vocab)]
        else:
            entries = sorted(vocab.items(), key=lambda entry: (entry[1], entry[0]))
        # The reference lets an added token's id collide with the model's if the token was there before, or if
        # the model's ids have a gap. A sound trainer may then give it any free id, within the model or not.
        has_gap = any(id != place for place, (_, id) in enumerate(entries))
        if has_gap and model["type"] == "WordLevel":
            while entries and entries[-1][0] in (*self._special, *self.added_before):
                entries.pop()
        outcome["vocab"] = _listed(entries)
        outcome["settings"] = [
            [name, value] for name, value in sorted(model.items()) if value is not None and value is not False
        ]
        if not has_gap and not self.added_before:
            outcome["added_tokens"] = _added(reply["trained"].get("added_tokens", ()), dict(entries))
        return outcome


def _listed(entries: list[tuple[str, int]]) -> list[Any]:
    """The tokens, each with its id where that is not simply the next."""
    next_ids = [0, *(id + 1 for _, id in entries)]
    return [
        token if id == next_id else [token, id]
        for (token, id), next_id in zip(entries, next_ids, strict=False)
    ]


def _added(tokens: list[dict[str, Any]], ids: dict[str, int]) -> list[list[Any]]:
    """Each one's text and flags, and its id where the model has a different one or none."""
    return [
        [
            token["content"],
            *(flag for flag in _FLAGS if token.get(flag)),
            *([] if ids.get(token["content"]) == token["id"] else [token["id"]]),
        ]
        for token in sorted(tokens, key=lambda token: token["content"])
    ]


def _first_difference(first: Outcome, second: Outcome) -> str | None:
    for field in ("merges", "vocab"):
        pairs = zip_longest(keyed(first).get(field, ()), keyed(second).get(field, ()))
        for place, (was, now) in enumerate(pairs):
            if was != now:
                return f"{field}[{place}] is {now!r} and no longer {was!r}"
    return None
