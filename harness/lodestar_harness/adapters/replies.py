"""Checks what a foreign program says, so that nothing after this point meets a shape it does not expect."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Literal, cast

import msgspec

from lodestar_harness.models.formats import FORMATS
from lodestar_harness.protocol import (
    ANSWERS,
    FIELDS,
    OPERATIONS,
    OPTIONS,
    PROCESSES,
    Offer,
    Outcome,
    Request,
    failed,
)

_KNOWN = {
    "formats": tuple(FORMATS),
    "operations": OPERATIONS,
    "fields": FIELDS,
    "options": OPTIONS,
    "processes": PROCESSES,
}


class _TrainedModel(msgspec.Struct):
    type: str
    vocab: dict[str, int] | list[tuple[str, float]]
    merges: list[str | tuple[str, str]] = []


class _AddedToken(msgspec.Struct):
    id: int
    content: str


class _Trained(msgspec.Struct):
    model: _TrainedModel
    added_tokens: list[_AddedToken] = []


class _Reply(msgspec.Struct):
    ids: list[int] = []
    tokens: list[str] = []
    offsets: list[tuple[int, int]] = []
    word_ids: list[int | None] = []
    type_ids: list[int] = []
    attention_mask: list[int] = []
    special_tokens_mask: list[int] = []
    sequence_ids: list[int | None] = []
    overflowing: list["_Reply"] = []
    rows: list["_Reply"] = []
    chunks: list[str] = []
    text: str = ""
    rendered: str = ""
    scores: list[float] = []
    paths: list[list[int]] = []
    counts: list[tuple[list[int], int]] = []
    trained: _Trained | msgspec.UnsetType = msgspec.UNSET
    failure: Literal["error", "panic", "crash", "inconsistent", "setup"] = "error"
    message: str = ""


_FAILURE_KEYS = frozenset({"failure", "message"})
_RESULT_KEYS = frozenset({*_Reply.__struct_fields__, "offer"}) - _FAILURE_KEYS


def outcome_in(reply: dict[str, Any], mask: Callable[[str], str]) -> Outcome:
    """Only the keys of the protocol: a program must not speak with those that the harness adds itself."""
    known = _FAILURE_KEYS if "failure" in reply else _RESULT_KEYS
    outcome = {key: value for key, value in reply.items() if key in known}
    if isinstance(message := outcome.get("message"), str):
        outcome["message"] = mask(message)
    for key in ("overflowing", "rows"):
        if isinstance(inner := outcome.get(key), list):
            outcome[key] = [outcome_in(each, mask) if isinstance(each, dict) else each for each in inner]
    return cast(Outcome, outcome)


def flaw(request: Request, reply: Outcome, needed: str | None = None) -> str | None:
    """Why `reply` is no answer to `request`. `needed` is the key that it must have, if not the usual one."""
    try:
        msgspec.convert(reply, _Reply)
    except msgspec.ValidationError as error:
        return str(error)
    if any(failed(row) and "message" not in row for row in reply.get("rows", ())):
        return "a row that failed has no `message`"
    needed = "message" if failed(reply) else needed or ANSWERS.get(request["op"])
    if needed is None or needed in reply or (needed == "ids" and needed not in request.get("fields", FIELDS)):
        return None
    return f"the reply has no `{needed}`"


def offer_from(declared: Any, base: Offer) -> Offer:
    """`base`, with the entries that the program declares. Raises ValueError for any that is unknown."""
    known = asdict(base)
    declared = msgspec.convert(declared, dict[str, Any])
    if unknown := declared.keys() - known.keys():
        raise ValueError(f"unknown key {min(unknown)!r}; the keys are {', '.join(known)}")
    offer = msgspec.convert(known | declared, Offer)
    for key, allowed in _KNOWN.items():
        if unknown := set(getattr(offer, key)) - set(allowed):
            raise ValueError(f"unknown {min(unknown)!r} in {key}; choose from {', '.join(allowed)}")
    if "ids" not in offer.fields:
        raise ValueError("fields must include 'ids'")
    return offer
