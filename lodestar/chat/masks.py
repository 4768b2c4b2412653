"""Which stretches of a rendering the assistant says: its text, its calls and the end of its turn."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator

from lodestar.chat.anchors import Anchors, unused_word
from lodestar.chat.conversation import Conversation, Message
from lodestar.chat.errors import MaskError
from lodestar.chat.sandbox import Template
from lodestar.chat.turns import Turns

Span = tuple[int, int]

# A template may move the system prompt anywhere.
_MOVABLE = ("system", "developer")
_CURE = "Put {% generation %} tags around what the assistant says, and give that template as chat_template=."


def tagged_spans(conversation: Conversation, template: Template, text: str) -> list[Span]:
    """Those of the template's own `generation` blocks."""
    word = unused_word(text)
    pieces = re.split(f"{word}([01])", conversation.render(template, (f"{word}1", f"{word}0")))
    if "".join(pieces[::2]) != text:
        raise MaskError(
            "The template changes the text of a generation block afterwards. Move the tags outward."
        )
    spans, starts, at = [], [], 0
    for piece, opens in zip(pieces[::2], pieces[1::2], strict=False):
        at += len(piece)
        if opens == "1":
            starts.append(at)
        elif starts:
            spans.append((starts.pop(), at))
    return spans


def derived_spans(
    messages: list[Message], text: str, anchors: Anchors | None, turns: Turns
) -> Iterator[Span]:
    """Each runs from the end of the assistant's header to the end of the token that closes its turn."""
    if anchors is None:
        raise MaskError(f"The template rewrites the text of a message, so that its place is unknown. {_CURE}")
    places = defaultdict(list)
    for anchor in anchors.places:
        places[anchor.message].append(anchor.at)
    said = {number for number, message in enumerate(messages) if message.get("role") == "assistant"}
    # The places that are not yet passed, the nearest last; and from the first that a later message has.
    ahead, later = anchors.places[::-1], anchors.places[::-1]
    cursor, previous = 0, None
    for number, message in enumerate(messages):
        own = places[number]
        if number not in said:
            if message.get("role") not in _MOVABLE:
                cursor, previous = max([cursor, *own]), message.get("role")
                continue
            del later[len(ahead) :]
            while later and later[-1].message <= number:
                later.pop()
            if own and not (later and later[-1].at < own[0]):
                cursor = max([cursor, *own])  # It was left in its place.
            continue
        while ahead and ahead[-1].at <= max([cursor, *own]):
            ahead.pop()
        limit = ahead[-1].at if ahead else len(text)
        start = _start(text, cursor, own[0] if own else None, limit, turns, previous == "tool")
        if start is None and not own and not message.get("tool_calls"):
            continue  # The template leaves this message out.
        if start is None:
            raise MaskError(f"No header tells where the assistant begins in message {number}. {_CURE}")
        follows_blank = number and messages[number - 1].get("role") in _MOVABLE and not places[number - 1]
        if follows_blank and (not own or text[start : own[0]].strip()):
            raise MaskError(f"Message {number - 1} is blank, so its place is unknown. Take it out.")
        end = _end(text, max([start, *own]), limit, turns, bool(message.get("tool_calls")))
        if end is None:
            raise MaskError(f"No control token ends the assistant's turn in message {number}. {_CURE}")
        cursor, previous = end, "assistant"
        yield start, end


def _start(
    text: str, cursor: int, first: int | None, limit: int, turns: Turns, after_tool: bool
) -> int | None:
    openings = (turns.after_tool, turns.after_user) if after_tool else (turns.after_user, turns.after_tool)
    for header, rest in filter(None, openings):
        # A template may leave out the white space after the header before some texts.
        for spelt in (header, header.rstrip()):
            at = text.find(spelt, cursor, limit) if first is None else text.rfind(spelt, cursor, first)
            if at >= 0:
                start, end = at + len(spelt), limit if first is None else first
                return start + next(
                    len(each) for each in (rest, rest.rstrip(), "") if text.startswith(each, start, end)
                )
    return None


def _end(text: str, last: int, limit: int, turns: Turns, has_calls: bool) -> int | None:
    for tokens in (turns.call_ends, turns.text_ends) if has_calls else (turns.text_ends,):
        if found := [(at, token) for token in tokens if (at := text.find(token, last, limit)) >= 0]:
            at, token = min(found)
            return _past_stop(text, at + len(token), turns)
    if turns.text_ends or not turns.next_header:
        return None
    # As in GLM, nothing ends a turn but the next one's header, at which the model may be declared to stop.
    if (at := text.find(turns.next_header, last, limit)) >= 0:
        return _past_stop(text, at, turns)
    if turns.after_user and (at := text.find(turns.after_user.header, last, limit)) >= 0:
        return at
    return limit if limit == len(text) else None


def _past_stop(text: str, at: int, turns: Turns) -> int:
    if turns.text_ends:
        return at
    return at + next((len(stop) for stop in turns.stops if text.startswith(stop, at)), 0)


def check_only_the_assistant_speaks(spans: list[Span], messages: list[Message], anchors: Anchors) -> None:
    """Raises if a span holds the text of another role."""
    left = spans[::-1]
    for at, number in anchors.places:
        while left and left[-1][1] <= at:
            left.pop()
        if left and left[-1][0] < at and messages[number].get("role") != "assistant":
            raise MaskError(f"The template puts message {number} inside the assistant's turn. {_CURE}")


def spans_without(
    left_out: Collection[int], spans: list[Span], messages: list[Message], anchors: Anchors | None
) -> list[Span]:
    """Those that belong to none of the messages of those numbers."""
    if anchors is None:
        raise MaskError("The template rewrites the text of a message, so that its place is unknown.")
    places = [each for each in anchors.places if messages[each.message].get("role") not in _MOVABLE]
    starts, kept = [place.at for place in places], []
    for start, end in spans:
        first, last = bisect_left(starts, start), bisect_right(starts, end)
        owners = {place.message for place in places[first:last]}
        if not owners:
            # It is an empty message, or a block of its own for the start or the end of a turn.
            before = places[first - 1].message if first else 0
            after = places[last].message if last < len(places) else len(messages) - 1
            owners = set(range(before, after + 1))
        verdicts = {number in left_out for number in owners if messages[number].get("role") == "assistant"}
        if len(verdicts) != 1:
            raise MaskError(
                f"It is not certain which message the tokens at character {start} belong to, so some of the "
                "assistant's messages cannot be left out. Train on all of them, or split the conversation."
            )
        if verdicts == {False}:
            kept.append((start, end))
    return kept
