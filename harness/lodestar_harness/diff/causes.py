"""Names the cause of a minimal difference from its looks alone. Equal names make one finding."""

import re
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from lodestar_harness.compare.comparison import Trial
from lodestar_harness.diff.subject import Subject
from lodestar_harness.inputs.sweeps import newest
from lodestar_harness.protocol import Request, failed

_LONG = 64
_TIE = "a tie is broken differently"
# A setting that a minimal request still has, the most telling first: its name in a cause, and its stage.
_SETTINGS = {
    "truncation": ("truncation", "truncation"),
    "padding": ("padding", "padding"),
    "pretokenized": ("pre-split input", "pre-tokenizer"),
    "encode_special_tokens": ("encode_special_tokens", "added tokens"),
    "pair": ("pairs", "post-processor"),
    "add_special_tokens": ("add_special_tokens", "post-processor"),
}
_FAILURES = {
    "error": "raises an error",
    "panic": "panics",
    "crash": "crashes",
    "hang": "hangs",
    "noise": "prints noise",
    "flood": "floods its output",
    "inconsistent": "contradicts itself",
}
# Kinds of character, the least usual first: an input is named after the first that it holds.
_KINDS = (
    *("unassigned code points", "private-use characters", "format characters", "control characters", "marks"),
    *("non-ASCII white space", "non-ASCII symbols", "non-ASCII punctuation", "non-ASCII numbers"),
    *("non-ASCII letters", "white space", "punctuation", "digits", "spaces", "letters"),
)
UNICODE_KINDS = frozenset(_KINDS[:10]) - {"control characters", "non-ASCII white space"}
# The kind of each general category, in the order of corpora/unicode/classes.json.
_CATEGORY_KINDS = (0, 3, 2, 1, *[9] * 5, *[4] * 3, *[8] * 3, *[7] * 7, *[6] * 4, *[5] * 3)
_UNKNOWN = re.compile(r"[<\[]unk[>\]]", re.IGNORECASE)
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_WORD = re.compile(" ?[A-Za-z]+")
_SPACING = re.compile(r"\s|▁|Ġ")


class Cause(NamedTuple):
    name: str
    stage: str
    waivable: bool = True
    """Not if other differences could hide behind it."""


NOT_SHRUNK = Cause("further differences, too many to shrink", "", waivable=False)
UNSTABLE = Cause(
    "differs only at times: the result depends on earlier calls, or on chance",
    "a cache or state",
    waivable=False,
)


@cache
def _newest_categories() -> tuple[list[int], list[int]]:
    rows = newest("classes")
    return [row[0] for row in rows], [row[2] for row in rows]


def _kind(character: str) -> int:
    if character == " ":
        return _KINDS.index("spaces")
    if character in "\t\n\v\f\r":
        return _KINDS.index("white space")
    if character.isascii() and character.isprintable():
        return _KINDS.index(
            "letters" if character.isalpha() else "digits" if character.isdigit() else "punctuation"
        )
    starts, categories = _newest_categories()
    return _CATEGORY_KINDS[categories[bisect_right(starts, ord(character)) - 1]]


def shape(request: Request) -> str:
    """What minimal inputs share when they differ only in which character of a kind they hold."""
    text = request.get("text")
    kinds = [_kind(character) for character in text[:_LONG]] if isinstance(text, str) else []
    return f"{kinds} {sorted(request)} {len(request.get('ids', ()))}"


def setting_of(request: Request) -> str | None:
    if request["op"] != "encode":
        return None
    used = {
        **request,
        "pair": "pair" in request,
        "pretokenized": isinstance(request["text"], list),
        "padding": request.get("padding") is not None,
        "add_special_tokens": request.get("add_special_tokens", True),
    }
    return next((setting for setting in _SETTINGS if used.get(setting)), None)


def cause_of(trial: Trial, subject: Subject) -> tuple[Cause, set[int]]:
    """The cause, and the code points that it concerns."""
    request = trial.request
    effect = _failure(trial) or f"other {trial.field}"
    if request["op"] == "decode":
        return _decoding(trial, subject), set()
    if request["op"] != "encode":
        return Cause(
            f"{'n-best paths' if request['op'] == 'nbest' else 'piece scores'}: {effect}", "model"
        ), set()
    if setting := setting_of(request):
        name, stage = _SETTINGS[setting]
        return Cause(f"{name}: {effect}", stage), set()
    text = request["text"]
    if stored := _stored_setting(trial, subject):
        return Cause(f"{stored} stored in the file: {effect}", stored), set()
    if len(text) > _LONG:
        return Cause(f"long input: {effect}", "" if _failure(trial) else "model"), set()
    if not text:
        return Cause(f"empty input: {effect}", ""), set()
    if _involves_added_token(trial, subject):
        return Cause(f"added tokens: {effect}", "added tokens"), set()
    kind = min(map(_kind, text))
    stage = "" if _failure(trial) else "post-processor"
    if trial.field in ("ids", "tokens", "offsets", "word_ids"):
        effect, stage = _effect_on_text(trial, subject)
    if effect == _TIE:
        return Cause(f"the same tokens in another order: {_TIE}", stage), set()
    if effect == "split differently" and _WORD.fullmatch(text):
        return Cause("plain words: split differently", "model"), set()
    return Cause(f"{_KINDS[kind]}: {effect}", stage), {ord(c) for c in text if _kind(c) == kind}


def _failure(trial: Trial) -> str:
    if failed(trial.actual):
        return _FAILURES[trial.actual["failure"]]
    return "accepts what the oracle refuses" if failed(trial.expected) else ""


def _stored_setting(trial: Trial, subject: Subject) -> str:
    """The file's own padding shows on the empty text, and its truncation on a long one."""
    length = len(trial.request["text"])
    setting = "truncation" if length > _LONG else "" if length else "padding"
    return setting if setting in subject.parts and setting not in trial.request else ""


def _tokens(trial: Trial, subject: Subject) -> list[list[str]]:
    sides = (trial.expected, trial.actual)
    return [[subject.tokens.get(number, "?") for number in side.get("ids", ())] for side in sides]


def _involves_added_token(trial: Trial, subject: Subject) -> bool:
    added = {token for token in subject.lexicon.added if token.strip()}
    given = {token for side in _tokens(trial, subject) for token in side if not _UNKNOWN.fullmatch(token)}
    return bool(given & added) or any(token in trial.request["text"] for token in added)


def _spelling(tokens: list[str]) -> str:
    """The text that tokens stand for, as far as needed to tell whether two lists stand for the same."""
    parts = (
        bytes.fromhex(byte[1]) if (byte := _BYTE.fullmatch(token)) else token.removeprefix("##").encode()
        for token in tokens
    )
    return b"".join(parts).decode(errors="replace").replace("</w>", "")


def _effect_on_text(trial: Trial, subject: Subject) -> tuple[str, str]:
    def stage(likely: str) -> str:
        return likely.replace("_", "-") if likely in subject.parts else "model"

    text = trial.request["text"]
    if trial.field == "word_ids":
        return "other word_ids", stage("pre_tokenizer")
    if trial.field != "ids":
        return f"other {trial.field}", "model" if trial.field == "tokens" else "alignment"
    sides = _tokens(trial, subject)
    if sorted(sides[0]) == sorted(sides[1]) and _spelling(sides[0]) == _spelling(sides[1]):
        return _TIE, "model"
    expected, actual = map(_spelling, sides)
    if expected == actual or all(any(map(_UNKNOWN.fullmatch, side)) for side in sides):
        mixed = len(set(map(_kind, text))) > 1 or not text.strip()
        return "split differently", stage("pre_tokenizer") if mixed else "model"
    if _SPACING.sub("", expected) == _SPACING.sub("", actual):
        return "a space is added or lost", stage("pre_tokenizer")
    return "rewritten or dropped differently", stage("normalizer")


def _decoding(trial: Trial, subject: Subject) -> Cause:
    ids = trial.request["ids"]
    texts = [side.get("text", "") for side in (trial.expected, trial.actual)]
    if any(number not in subject.tokens for number in ids):
        what = "unknown ids"
    elif "\ufffd" in "".join(texts) or any(_BYTE.fullmatch(subject.tokens[number]) for number in ids):
        what = "bytes"
    elif any(subject.tokens[number] in subject.lexicon.added for number in ids):
        what = "added tokens"
    else:
        what = "ordinary tokens" if ids else "no ids"
    expected, actual = ("".join(text.split()) for text in texts)
    effect = _failure(trial) or ("other spacing" if expected == actual else "other text")
    return Cause(f"decoding {what}: {effect}", "decoder")
