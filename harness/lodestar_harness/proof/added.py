"""Added tokens, as the table of what is sought in a text: each with its id and its flags."""

from collections.abc import Iterator
from typing import NamedTuple

from lodestar import spec
from lodestar_harness.proof.argument import IDENTICAL, Argument
from lodestar_harness.proof.reading import Reading, Readings
from lodestar_harness.protocol import Request

_MOST_REQUESTS = 20
# Comparing every token with every other is worth it for few changes only.
_MOST_MOVED = 1000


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
    elif _only_change_pass(changed, one, other) and not (files.one.normalizers or files.other.normalizers):
        return Argument(True, "only `normalized` differs, with no normalizer and on tokens that overlap none")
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


def _only_change_pass(changed: list[str], one: dict[str, Sought], other: dict[str, Sought]) -> bool:
    """Whether tokens only move between the two passes, and cannot get in the way of any other."""
    if one.keys() != other.keys() or len(changed) > _MOST_MOVED:
        return False
    if any(token.single_word or token.lstrip or token.rstrip for _, token in one.values()):
        return False
    return all(
        Sought(one[content].id, one[content].token.replace(normalized=not one[content].token.normalized))
        == other[content]
        and not any(_overlap(content, each) or _overlap(each, content) for each in one if each != content)
        for content in changed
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
        yield from (content + mark for mark in "\u0301\u0338")  # With the second, ">" composes.
        for each in contents[:_MOST_REQUESTS]:
            for left, right in ((content, each), (each, content)):
                yield from (left + right[cut:] for cut in range(len(right)) if left.endswith(right[:cut]))
