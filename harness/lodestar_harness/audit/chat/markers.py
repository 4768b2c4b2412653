"""The control tokens in what a template writes: those that should be tokens, the first, and the last."""

import re
from collections.abc import Collection, Iterator

from lodestar.chat import TrialMessages
from lodestar_harness.audit.chat.trials import FINISHED, SECOND_PROMPT, Renderer
from lodestar_harness.terminal import quote

_MARKER = re.compile(r"<[^\s<>]{1,40}>|\[/?[A-Z_]{3,40}\]")
# No template writes these to be read as ordinary text. Tags such as <tools> often are.
_CONTROL_STYLE = re.compile(r"<[|\uff5c].*|.*[|\uff5c]>|<(start|begin|end)_of_\w+>")
# Zephyr, Tulu and their kin were trained on these as ordinary text.
_ROLE_HEADERS = frozenset({"<|system|>", "<|user|>", "<|assistant|>"})


def _kind(marker: str) -> str:
    """Equal for the two tags of a pair, for the headers of all roles, and for a misspelling."""
    if marker in _ROLE_HEADERS:
        return "role"
    return marker[0] + re.sub(r"[\W_▁]", "", marker).lower()


def unknown_markers(text: str, controls: Collection[str], vocabulary: Collection[str]) -> Iterator[str]:
    """Those of a rendering that were meant to be one token each, and become ordinary text."""
    known = re.compile("|".join(map(re.escape, sorted(controls, key=len, reverse=True))) or "(?!)")
    kinds = {_kind(control): control for control in sorted(controls, reverse=True)}
    for marker in dict.fromkeys(_MARKER.findall(known.sub(" ", text))):
        if kin := kinds.get(_kind(marker)):
            yield f"it writes {quote(marker)}, which is no token, although {quote(kin)} is one"
        elif _CONTROL_STYLE.fullmatch(marker) and marker in vocabulary:
            yield f"it writes {quote(marker)}, which is in the vocabulary, but is not sought in a text"
        elif _CONTROL_STYLE.fullmatch(marker) and marker not in _ROLE_HEADERS:
            yield f"it writes {quote(marker)}, which is no token"


def _first_run(text: str, controls: Collection[str]) -> list[str]:
    """The first control token, with those that follow it at once."""
    present = sorted((control for control in controls if control.strip() and control in text), key=len)
    run, end = [], None
    for match in re.finditer("|".join(map(re.escape, reversed(present))) or "(?!)", text):
        if end not in (None, match.start()):
            break
        run.append(match[0])
        end = match.end()
    return run


def turn_endings(renderer: Renderer, controls: Collection[str]) -> list[str] | None:
    """The control tokens after the assistant's text, as the last turn and before another. None if unknown."""
    texts = [
        text
        for text in map(renderer.text, (FINISHED, SECOND_PROMPT))
        if text and TrialMessages.ANSWER in text
    ]
    tails = [
        text.rpartition(TrialMessages.ANSWER)[2].partition(TrialMessages.NEXT_QUESTION)[0] for text in texts
    ]
    return [token for tail in tails for token in _first_run(tail, controls)] if tails else None
