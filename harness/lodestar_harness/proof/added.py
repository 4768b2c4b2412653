"""Added tokens, as the table of what is sought in a text: each with its id and its flags."""

from collections.abc import Iterator
from string import punctuation
from typing import NamedTuple

from lodestar import spec
from lodestar_harness.proof.argument import IDENTICAL, Argument, for_ids_only
from lodestar_harness.proof.reading import Reading, Readings
from lodestar_harness.proof.spacing import SPACES, ignores_outer_spaces, sees_only_words
from lodestar_harness.protocol import Request

_MOST_REQUESTS = 20
# Comparing every token with every other is worth it for few changes only.
_MOST_MOVED = 1000
_NO_WORD = SPACES.union(punctuation) - {"_"}


class Sought(NamedTuple):
    """An added token, with the id that it really gets."""

    id: int | None
    token: spec.AddedToken


def sought_in(reading: Reading) -> dict[str, Sought]:
    """By content. Of a token that is listed twice, the later."""
    tokens = (token for token, _ in reading.pipeline.added_tokens if token.content)
    return {token.content: Sought(reading.tokenizer.token_to_id(token.content), token) for token in tokens}


def compare_added_tokens(files: Readings) -> Argument:
    """The order of a list plays no part once each token has its id, unless two entries collide."""
    one, other = sought_in(files.one), sought_in(files.other)
    changed = [content for content in one | other if one.get(content) != other.get(content)]
    if not changed and files.one.pipeline.added_tokens == files.other.pipeline.added_tokens:
        return IDENTICAL
    if _collide(files.one, one) or _collide(files.other, other):
        reason = "the lists differ, and two entries share a text or an id"
    elif not changed:
        return Argument(True, "the same tokens, with the same ids and flags")
    elif (
        not (files.one.normalizers or files.other.normalizers)
        and _differ_only_in(("normalized",), one, other)
        and _stay_apart(changed, one)
    ):
        return for_ids_only("only `normalized` differs, with no normalizer and on tokens that meet no other")
    elif _differ_only_in(("lstrip", "rstrip"), one, other) and _strip_in_vain(changed, one, other, files.one):
        return for_ids_only("they differ only in stripping white space, which the pre-tokenizer drops")
    else:
        reason = "a token, its id or a flag differs"
    as_text: list[Request] = [
        {"op": "encode", "text": text, "add_special_tokens": False, "encode_special_tokens": True}
        for content in changed[:_MOST_REQUESTS]
        for text in (content, f" {content} ", f"a {content} a", f".{content}.")
    ]
    return Argument(False, reason, _leads(changed, list(one | other)), as_text)


def _collide(reading: Reading, sought: dict[str, Sought]) -> bool:
    listed = sum(bool(token.content) for token, _ in reading.pipeline.added_tokens)
    return len({each.id for each in sought.values()}) < listed


def _differ_only_in(flags: tuple[str, ...], one: dict[str, Sought], other: dict[str, Sought]) -> bool:
    off = dict.fromkeys(flags, False)
    ours, theirs = ({(id, token.replace(**off)) for id, token in side.values()} for side in (one, other))
    return ours == theirs


def _stay_apart(changed: list[str], sought: dict[str, Sought]) -> bool:
    """Whether these tokens can get in the way of no other, in whichever of the two passes they are sought."""
    pairs = ((sought[content].token, each.token) for content in changed for each in sought.values())
    return len(changed) <= _MOST_MOVED and not any(_meet(*pair) or _meet(*pair[::-1]) for pair in pairs)


def _meet(left: spec.AddedToken, right: spec.AddedToken) -> bool:
    end, start = left.content[-1], right.content[0]
    if (left.rstrip and start in SPACES) or (right.lstrip and end in SPACES):
        return True
    next_to_word = (left.single_word and start not in _NO_WORD) or (right.single_word and end not in _NO_WORD)
    return left != right and (next_to_word or _overlap(left.content, right.content))


def _strip_in_vain(
    changed: list[str], sought: dict[str, Sought], other: dict[str, Sought], reading: Reading
) -> bool:
    """Whether the white space beside these tokens is dropped anyway."""
    if any(content[0] in SPACES for content, (_, token) in sought.items() if not token.normalized):
        return False
    are_normalized = all(sought[content].token.normalized for content in changed)
    only_before = _differ_only_in(("lstrip",), sought, other)
    return sees_only_words(reading) and (
        are_normalized or ignores_outer_spaces(reading.normalizers, only_at_end=only_before)
    )


def _overlap(first: str, second: str) -> bool:
    """Whether the second can start within the first."""
    return second in first or any(second.startswith(first[start:]) for start in range(len(first)))


def _leads(changed: list[str], contents: list[str]) -> Iterator[str]:
    yield from changed
    for content in changed:
        yield from (f"a {content} a", f"a{content}a", f".\n{content}\n.", content.upper(), content.lower())
        # Full-width letters, and a control character, are what normalizers turn back into the token.
        yield "".join(chr(ord(each) + 0xFEE0) if "!" <= each <= "~" else each for each in content)
        yield f"{content[0]}\x01{content[1:]}"
        # With the second, ">" composes. The third is one grapheme, which a character map may cut short.
        yield from (content + mark for mark in ("\u0301", "\u0338", "\xa0\u0301"))
        for each in contents[:_MOST_REQUESTS]:
            for left, right in ((content, each), (each, content)):
                yield from (left + right[cut:] for cut in range(len(right)) if left.endswith(right[:cut]))
