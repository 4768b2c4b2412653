"""What the harness and a tokenizer say to each other. docs/candidates.md is the specification.

This module, `protobuf`, and the `worker`, `libraries` and `drivers` of `adapters` also run inside other
libraries' environments, so they import only the standard library and each other.

Messages are typed dictionaries: a key that is absent means something else than one that is null, and
fixtures hold digests of exactly these keys.
"""

from dataclasses import dataclass
from typing import Any, Literal, Required, TypedDict, TypeVar, cast

VERSION = 1

Operation = Literal[
    "load",
    "encode",
    "decode",
    "scores",
    "nbest",
    "sample",
    "encode_batch",
    "decode_stream",
    "threads",
    "chat",
    "train",
]
# A tokenizer can give the first five itself. The others are what the harness saw it do.
FailureKind = Literal["error", "panic", "crash", "inconsistent", "setup", "hang", "noise", "flood", "untried"]

# Each operation that a tokenizer may offer, with the key that its outcome must have.
ANSWERS = {"encode": "ids", "decode": "text", "scores": "scores", "nbest": "paths", "sample": "counts"}
ANSWERS |= {"encode_batch": "rows", "decode_stream": "chunks", "threads": "rows", "chat": "ids"}
ANSWERS |= {"train": "trained"}
OPERATIONS = tuple(ANSWERS)
ENCODING = ("encode", "encode_batch")
DECODING = ("decode", "decode_stream")
PROCESSES = ("tokenizers", "paper", "sentencepiece", "unigram")
FIELDS = (
    "ids",
    "tokens",
    "offsets",
    "word_ids",
    "type_ids",
    "attention_mask",
    "special_tokens_mask",
    "sequence_ids",
    "overflowing",
)
# What is compared of a trained tokenizer, besides the scores of a Unigram model.
TRAINED = ("merges", "vocab", "settings", "added_tokens")
OPTIONS = (
    "add_special_tokens",
    "encode_special_tokens",
    "skip_special_tokens",
    "pair",
    "pretokenized",
    "truncation",
    "stride",
    "padding",
    "prompt",
    "finished_chat",
)


class Amendments(TypedDict, total=False):
    """What a folder's configuration changes in its file. A key is there only if it changes something."""

    # Settings of the one component of each stage, by their names in tokenizer.json.
    normalizer: dict[str, Any]
    pre_tokenizer: dict[str, Any]
    # The arguments of each `AddedToken`, in the order in which they are added.
    added_tokens: list[dict[str, Any]]


class ModelSettings(TypedDict, total=False):
    """What a reference is built from, and some formats do not hold."""

    lowercase: bool | None
    # These two are there only where they change what `lowercase` alone would give.
    strip_accents: bool
    handle_chinese_chars: bool
    pattern: str | None
    special_tokens: dict[str, int]
    # Only for a model that was given as a folder, and only if there are any.
    amendments: Amendments


class Model(ModelSettings):
    """A model's file, and how to read it."""

    format: str
    path: str


class Request(ModelSettings, total=False):
    """One call. `op` says which of the other keys apply."""

    op: Required[Operation]
    # load
    format: str
    path: str
    # encode; `text` also for nbest and sample
    text: str | list[str]
    pair: str | list[str]
    add_special_tokens: bool
    encode_special_tokens: bool
    truncation: dict[str, Any] | None
    padding: dict[str, Any] | None
    fields: list[str]
    # encode_batch, with the settings of encode; also for train
    texts: list[str]
    # decode and decode_stream; `ids` also for scores
    ids: list[int]
    skip_special_tokens: bool
    # decode_stream
    prompt: list[int]
    beside: list[int]
    # threads, with `truncation` and `padding` for all of them
    calls: list["Request"]
    # chat
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    add_generation_prompt: bool
    variables: dict[str, Any]
    now: str  # the time that the template sees, in ISO 8601; by default the present
    # train
    trainer: dict[str, Any]  # the arguments of the model's trainer in tokenizers
    from_file: bool  # the texts are the lines of a file, which a trainer that reads files should be given
    # sample; `n` also for nbest and threads
    n: int
    seed: int
    dropout: float
    process: str
    alpha: float
    nbest: int
    # The harness acts on the rest itself, and never sends them.
    fresh: bool  # the tokenizer is started anew first
    after: list["Request"]  # calls to make first, whose answers are not compared
    invalid_at: int  # in such a call, where a lone surrogate goes into `text`


class Outcome(TypedDict, total=False):
    """What came of one call: a result or a failure."""

    # encode
    ids: list[int]
    tokens: list[str]
    offsets: list[list[int]]
    word_ids: list[int | None]
    type_ids: list[int]
    attention_mask: list[int]
    special_tokens_mask: list[int]
    sequence_ids: list[int | None]
    overflowing: list["Outcome"]
    # decode, scores, nbest and sample
    text: str
    scores: list[float]
    paths: list[list[int]]
    counts: list[Any]  # pairs of ids and how often they came
    # encode_batch and threads; decode_stream
    rows: list["Outcome"]
    chunks: list[str]
    # chat, beside `ids`: what the template wrote. It only helps to explain different ids.
    rendered: str
    # train: the tokenizer.json, or at least its `model` and `added_tokens`
    trained: dict[str, Any]
    # load
    offer: dict[str, Any]
    # any operation
    failure: FailureKind
    message: str
    # The harness adds the rest itself.
    at: Literal["load"]  # where the failure was, if not in the call
    unasked: str  # what the call needs, and the tokenizer does not offer
    undecodable: "Outcome"  # the failure to decode `ids`
    merges: list[list[str]]  # this and the next four take the place of `trained`, with `scores`
    vocab: list[Any]  # in the order of ids; a token is paired with its id where that is not the next
    settings: list[list[Any]]  # the model's other keys, each with its value
    added_tokens: list[list[Any]]
    reserved: int  # in a Unigram model, how many special tokens come first
    sums: str  # in a fixture, a checksum for each field in place of the fields
    window_sums: str
    checksum: str  # in a report, the sum of the field that differs


Message = TypeVar("Message", Request, Outcome)


def keyed(message: Request | Outcome | Model) -> dict[str, Any]:
    """The message itself, for reading keys that are known only at run time."""
    return cast(dict[str, Any], message)


def with_key(message: Message, key: str, value: object) -> Message:
    """A copy in which one key, known only at run time, is set."""
    return cast(Message, {**message, key: value})


def without(message: Message, *keys: str) -> Message:
    """A copy that lacks those keys."""
    return cast(Message, {key: value for key, value in message.items() if key not in keys})


def load_request(model: Model) -> Request:
    """The request that makes `model` the current one."""
    return cast(Request, {"op": "load", **model})


def decoding_of(ids: list[int]) -> Request:
    """The request that turns ids back into text, special tokens included."""
    return {"op": "decode", "ids": ids, "skip_special_tokens": False}


def text_of(request: Request) -> str:
    """The text of a request that is known not to be pre-split."""
    text = request["text"]
    assert isinstance(text, str)
    return text


def size_of(request: Request) -> int:
    """The number of characters, words or ids that a request holds."""
    size = len(request.get("text") or "") + len(request.get("pair") or "") + len(request.get("ids") or "")
    size += len(request.get("prompt", ())) + len(request.get("beside", ()))
    size += sum(len(text) + 1 for text in request.get("texts", ()))
    if "messages" in request:
        size += len(repr(request["messages"])) + len(repr(request.get("tools")))
    return size + sum(size_of(call) + 1 for call in (*request.get("calls", ()), *request.get("after", ())))


def settings_of(request: Request) -> Request:
    """What a batch or a set of threads shares, as a request to encode that still needs its text."""
    return {**without(request, "texts", "calls", "n", "after", "fresh"), "op": "encode"}


def calls_of(request: Request) -> list[Request]:
    """The calls of a `threads` request, each with the settings that they share."""
    settings = settings_of(request)
    return [{**settings, **call} if call["op"] in ENCODING else call for call in request["calls"]]


@dataclass(frozen=True)
class Offer:
    """What a tokenizer declares that it can do. The rest is never asked of it."""

    name: str
    version: str = ""
    formats: tuple[str, ...] = ("tokenizer.json",)
    operations: tuple[str, ...] = ("encode",)
    fields: tuple[str, ...] = ("ids",)
    options: tuple[str, ...] = ("add_special_tokens",)
    processes: tuple[str, ...] = ()
    seeded: bool = False

    def lacks(self, request: Request) -> str | None:
        """The first thing that `request` needs and this tokenizer does not offer."""
        operation: str = request["op"]
        if operation not in self.operations:
            return operation
        if operation == "sample":
            process = request.get("process", "tokenizers") if "dropout" in request else "unigram"
            return None if process in self.processes else f"process {process}"
        if "after" in request and (lack := self.lacks_for(request["after"])):
            return lack
        if operation == "threads":
            return self.lacks_for(calls_of(request))
        if self.options == OPTIONS:  # as an oracle has, which is asked this of every request
            return None
        return next((option for option in options_used(request) if option not in self.options), None)

    def lacks_for(self, requests: list[Request]) -> str | None:
        """The same, for any of several."""
        return next(filter(None, map(self.lacks, requests)), None)


def options_used(request: Request) -> list[str]:
    if request["op"] == "decode":
        return ["skip_special_tokens"] if request.get("skip_special_tokens", True) else []
    if request["op"] == "decode_stream":
        return ["prompt"] if "prompt" in request else []
    if request["op"] == "chat":
        return [] if request.get("add_generation_prompt") else ["finished_chat"]
    if request["op"] not in ENCODING:
        return []
    used = {
        "add_special_tokens": request.get("add_special_tokens", True),
        "encode_special_tokens": request.get("encode_special_tokens"),
        "pair": request.get("pair") is not None,
        "pretokenized": isinstance(request.get("text"), list),
        "truncation": "truncation" in request,
        "stride": (request.get("truncation") or {}).get("stride"),
        "padding": "padding" in request,
    }
    return [option for option, is_used in used.items() if is_used]


def failure(kind: FailureKind, message: str) -> Outcome:
    return {"failure": kind, "message": message}


def failed(outcome: Outcome) -> bool:
    return "failure" in outcome


def broke_down(outcome: Outcome) -> bool:
    """Whether the tokenizer did worse than raise: it crashed, hung, or answered nonsense."""
    return outcome.get("failure", "error") not in ("error", "panic")
