"""The format of a corpus file. docs/fixtures.md describes each key."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

import msgspec
import yaml
from msgspec import UNSET, Meta, Struct, UnsetType

from lodestar import CannotRunError
from lodestar.corpus import Reading, read_documents
from lodestar.files import write_atomically
from lodestar_harness.inputs.conversations import conversation_in
from lodestar_harness.inputs.generators import FINITE, GENERATORS
from lodestar_harness.inputs.strict_yaml import read_yaml
from lodestar_harness.inputs.trainings import from_file
from lodestar_harness.protocol import FIELDS, Request, without

MAX_COUNT = 1_000_000
MAX_LENGTH = 1 << 20
# A corpus of a few lines, or a gzipped one, can stand for any amount of text.
MAX_CHARACTERS = 256 << 20
CHARACTERS_PER_INPUT = 200
YAML_SUFFIXES = (".yaml", ".yml")
# The generators that make models as well as inputs.
PIPELINES, TRAININGS = "pipelines", "trainings"

Length = Annotated[int, Meta(ge=0, le=MAX_LENGTH)]
Id = Annotated[int, Meta(ge=0, lt=2**32)]
Direction = Literal["left", "right"]


def as_name(text: str) -> str:
    """Letters and digits of any script stay, and `.`, `_` and `-` after the first. The rest become `-`."""
    kept = (c if c in "._" or unicodedata.category(c)[0] in "LMN" else "-" for c in text)
    return "".join(kept).lstrip("._-")[:100]


def check_name(name: str) -> None:
    """Names become file names and arguments of replay commands."""
    if not name or name != as_name(name):
        raise ValueError(
            f"the name {name!r} must be letters, digits, `.`, `_` and `-`, and start with no sign"
        )


def check_distinct(names: Iterable[str], what: str) -> None:
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise ValueError(f"{count} {what} are named {name!r}: give each its own name")


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    pass


class Truncation(Strict, frozen=True):
    max_length: Length
    stride: Length = 0
    strategy: Literal["longest_first", "only_first", "only_second"] = "longest_first"
    direction: Direction = "right"


class Padding(Strict, frozen=True):
    length: Length | None = None
    pad_to_multiple_of: Length | None = None
    direction: Direction = "right"
    pad_id: Id = 0
    pad_type_id: Id = 0
    pad_token: str = "[PAD]"


class Trainer(Strict, frozen=True):
    """The arguments of a trainer of `tokenizers`. One that is left out has its default there."""

    vocab_size: Id | UnsetType = UNSET
    special_tokens: list[str] | UnsetType = UNSET
    min_frequency: Id | UnsetType = UNSET
    limit_alphabet: Id | UnsetType = UNSET
    initial_alphabet: list[str] | UnsetType = UNSET
    continuing_subword_prefix: str | UnsetType = UNSET
    end_of_word_suffix: str | UnsetType = UNSET
    max_token_length: Id | UnsetType = UNSET
    unk_token: str | UnsetType = UNSET
    shrinking_factor: Annotated[float, Meta(ge=0, lt=1)] | UnsetType = UNSET
    max_piece_length: Id | UnsetType = UNSET
    n_sub_iterations: Id | UnsetType = UNSET
    seed_size: Id | UnsetType = UNSET


class Call(Strict, frozen=True):
    """One of the calls in `threads`. All threads share one tokenizer, so it has no setting of its own."""

    op: Literal["encode", "encode_batch", "decode", "decode_stream"]
    text: str | UnsetType = UNSET
    texts: list[str] | UnsetType = UNSET
    ids: list[Id] | UnsetType = UNSET
    add_special_tokens: bool | UnsetType = UNSET
    skip_special_tokens: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        _check_call(self.op, {key for key in self.__struct_fields__ if getattr(self, key) is not UNSET})


# What each kind of call must have.
_NEEDED = {
    "encode": {"text"},
    "encode_batch": {"texts"},
    "decode": {"ids"},
    "decode_stream": {"ids"},
    "scores": {"ids"},
    "nbest": {"text", "n"},
    "threads": {"calls", "n"},
    "chat": {"messages"},
}


def _check_call(operation: object, keys: Iterable[str]) -> None:
    if str(operation) not in _NEEDED:
        raise ValueError(f"`op` must be one of {', '.join(_NEEDED)}")
    if missing := _NEEDED[str(operation)] - set(keys):
        raise ValueError(f"`{operation}` needs `{min(missing)}`")


def _check_earlier(call: dict[str, Any]) -> None:
    """As any request, but it may hold what a tokenizer must refuse: any id, or `invalid_at`."""
    if call.keys() & {"after", "fresh"}:
        raise ValueError("a call in `after` has no `after` or `fresh` of its own")
    if "invalid_at" in call and not (type(call["invalid_at"]) is int and isinstance(call.get("text"), str)):
        raise ValueError("`invalid_at` is a position in `text`")
    msgspec.convert(call.get("ids", []), list[int])
    checked = cast(Request, {**call, "ids": []} if "ids" in call else call)
    Case.of(without(checked, "invalid_at"), id="after", catches="")


class Case(Strict, frozen=True):
    id: str
    catches: str = ""

    text: str | list[str] | None = None
    texts: list[str | list[str]] | None = None
    ids: list[Id] | None = None
    batch: list[str] | None = None
    stream: list[Id] | None = None
    threads: Annotated[list[Call], Meta(min_length=1, max_length=64)] | None = None
    messages: Annotated[list[dict[str, Any]], Meta(min_length=1)] | None = None
    train: list[str] | None = None
    generate: str | None = None
    count: Annotated[int, Meta(ge=1, le=MAX_COUNT)] | None = None
    seed: int = 0

    pair: str | list[str] | UnsetType = UNSET
    add_special_tokens: bool | UnsetType = UNSET
    encode_special_tokens: bool | UnsetType = UNSET
    truncation: Truncation | UnsetType | None = UNSET
    padding: Padding | UnsetType | None = UNSET
    fields: list[str] | UnsetType = UNSET
    skip_special_tokens: bool | UnsetType = UNSET
    nbest: Annotated[int, Meta(ge=1, le=1024)] | None = None
    prompt: list[Id] | UnsetType = UNSET
    beside: list[Id] | UnsetType = UNSET
    repeats: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    tools: list[dict[str, Any]] | UnsetType = UNSET
    add_generation_prompt: bool | UnsetType = UNSET
    variables: dict[str, Any] | UnsetType = UNSET
    now: datetime | UnsetType = UNSET
    trainer: Trainer | UnsetType = UNSET
    from_file: bool | UnsetType = UNSET

    fresh: bool | UnsetType = UNSET
    after: list[dict[str, Any]] | UnsetType = UNSET

    pipeline: str | None = None
    patch: dict[str, Any] = {}
    remove: list[str] = []

    def __post_init__(self) -> None:
        check_name(self.id)
        sources = (self.text, self.texts, self.ids, self.batch, self.stream, self.threads, self.generate)
        if sum(source is not None for source in (*sources, self.messages, self.train)) != 1:
            raise ValueError(
                "a case needs exactly one of `text`, `texts`, `ids` and `generate`, "
                "or of `batch`, `stream`, `threads`, `messages` and `train`"
            )
        self._check_server_keys()
        if self.texts == []:
            raise ValueError("`texts` is empty")
        if self.generate is None:
            if self.count or self.seed:
                raise ValueError("`count` and `seed` go with `generate`")
        elif self.generate not in (names := [*GENERATORS, PIPELINES, TRAININGS]):
            raise ValueError(f"no generator is named {self.generate!r}: choose from {', '.join(names)}")
        elif self.count is None and self.generate not in FINITE:
            raise ValueError(f"the generator {self.generate!r} needs a `count`")
        if self.fields is not UNSET and not ("ids" in self.fields and set(self.fields) <= set(FIELDS)):
            raise ValueError(f"`fields` takes `ids` and any of {', '.join(FIELDS[1:])}")
        if self.ids is not None and (misplaced := self.options("encode") or self.options("nbest")):
            raise ValueError(f"`{next(iter(misplaced))}` does not go with `ids`, which are decoded")
        if (self.text is not None or self.texts) and self.options("decode"):
            raise ValueError("`skip_special_tokens` goes with `ids`")

    def _check_server_keys(self) -> None:
        for call in self.after or ():
            _check_earlier(call)
        sources = {
            "batch": "encode_batch",
            "stream": "decode_stream",
            "threads": "threads",
            "messages": "chat",
            "train": "train",
        }
        source = next((source for source in sources if getattr(self, source) is not None), "")
        given = {key for keys in _OPTIONS.values() for key in keys if getattr(self, key) is not UNSET}
        given |= {key for key in ("nbest", "repeats") if getattr(self, key)}
        for key in sorted(given):
            if _ONLY_WITH.get(key, source) != source:
                raise ValueError(f"`{key}` goes with `{_ONLY_WITH[key]}`")
            if source and key not in (*_OPTIONS[sources[source]], *_ONLY_WITH):
                raise ValueError(f"`{key}` does not go with `{source}`")

    def spelt_out(self) -> list[Request]:
        """The requests that the case holds, without its options. A generator has none."""
        if self.ids is not None:
            return [{"op": "decode", "ids": self.ids}]
        if self.batch is not None:
            return [{"op": "encode_batch", "texts": self.batch}]
        if self.stream is not None:
            return [{"op": "decode_stream", "ids": self.stream}]
        if self.threads:
            return [{"op": "threads", "calls": msgspec.to_builtins(self.threads), "n": self.repeats or 1}]
        if self.messages:
            return [{"op": "chat", "messages": self.messages}]
        if self.train is not None:
            training: Request = {"op": "train", "texts": self.train, "trainer": {}}
            return [from_file(training) if self.from_file is True else training]
        texts = [self.text] if self.text is not None else self.texts or []
        return [{"op": "nbest" if self.nbest else "encode", "text": text} for text in texts]

    def options(self, operation: str) -> dict[str, Any]:
        """What this case sets on each of its requests of that kind."""
        if operation == "nbest":
            return {"n": self.nbest} if self.nbest else {}
        names = _OPTIONS.get(operation, ())
        return {name: msgspec.to_builtins(v) for name in names if (v := getattr(self, name)) is not UNSET}

    def applied_to(self, request: Request) -> Request:
        """`request` with this case's options."""
        before = {key: value for key in ("fresh", "after") if (value := getattr(self, key)) is not UNSET}
        return cast(Request, {**request, **self.options(request["op"]), **before})

    @classmethod
    def of(cls, request: Request, *, id: str, catches: str) -> Self:
        """The case that makes this request."""
        _check_call(request.get("op"), request)
        names = _CASE_KEYS.get(request["op"], {})
        keys = {names.get(key, key): value for key, value in request.items() if key != "op"}
        return msgspec.convert({"id": id, "catches": catches, **keys}, cls)


_OPTIONS = {
    "encode": ("pair", "add_special_tokens", "encode_special_tokens", "truncation", "padding", "fields"),
    "encode_batch": ("add_special_tokens", "encode_special_tokens", "truncation", "padding", "fields"),
    "decode": ("skip_special_tokens",),
    "decode_stream": ("skip_special_tokens", "prompt", "beside"),
    "threads": ("truncation", "padding", "fields"),
    "chat": ("tools", "add_generation_prompt", "variables", "now"),
    "train": ("trainer", "from_file"),
}
_ONLY_WITH = {"prompt": "stream", "beside": "stream", "repeats": "threads"}
_ONLY_WITH |= dict.fromkeys(_OPTIONS["chat"], "messages") | dict.fromkeys(_OPTIONS["train"], "train")
# Where a case has another name for a key of its request.
_CASE_KEYS = {
    "nbest": {"n": "nbest"},
    "encode_batch": {"texts": "batch"},
    "decode_stream": {"ids": "stream"},
    "threads": {"calls": "threads", "n": "repeats"},
}


class Corpus(Strict, frozen=True):
    cases: Annotated[list[Case], Meta(min_length=1)]
    version: Literal[1] = 1

    def __post_init__(self) -> None:
        check_distinct((case.id for case in self.cases), "cases")
        if len({bool(case.messages) or case.generate == "conversations" for case in self.cases}) > 1:
            raise ValueError("conversations have an oracle of their own: put them in a corpus of their own")


def read_corpus(path: Path, reading: Reading | None = None) -> list[Case]:
    """A YAML file of cases, or a text or JSON Lines file with a document on each line."""
    if path.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(path, Corpus).cases
    texts, characters = [], 0
    for text in filter(None, read_documents(path, reading or Reading())):
        texts.append(text)
        if (characters := characters + len(text) + CHARACTERS_PER_INPUT) > MAX_CHARACTERS:
            raise CannotRunError(
                f"{path} holds more than {MAX_CHARACTERS:,} characters. "
                "Freeze a sample of it, or use `lodestar diff --text`, which streams."
            )
    if not texts:
        raise CannotRunError(f"{path} holds no text. Put one document on each line.")
    if reading and reading.is_chat:
        requests = enumerate(map(conversation_in, texts), 1)
        return [Case.of(request, id=f"conversation-{number}", catches="") for number, request in requests]
    return [Case(id="document", texts=[*texts])]


class _Writer(yaml.SafeDumper):
    """Quotes and escapes all text but the simplest words."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        plain = re.fullmatch(r"[a-z][a-z0-9_-]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


_Writer.add_representer(str, _Writer.represent_text)


def write_corpus(path: Path, cases: Iterable[Case]) -> None:
    document = {"version": 1, "cases": msgspec.to_builtins(list(cases))}
    text = yaml.dump(document, Dumper=_Writer, sort_keys=False, default_flow_style=None, width=2**30)
    write_atomically(path, text)
