"""What the harness and a tokenizer say to each other. docs/candidates.md is the specification.

This module, `worker`, `libraries` and `drivers` also run inside other libraries' environments,
so they import only the standard library and each other.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

VERSION = 1

Model = dict[str, Any]
Request = dict[str, Any]
Outcome = dict[str, Any]

FORMATS = ("tokenizer.json", "sentencepiece", "vocab.json", "vocab.txt", "tiktoken")
OPERATIONS = ("encode", "decode", "scores", "nbest", "sample")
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
OPTIONS = (
    "add_special_tokens",
    "encode_special_tokens",
    "skip_special_tokens",
    "pair",
    "pretokenized",
    "truncation",
    "stride",
    "padding",
)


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
        return next((option for option in options_used(request) if option not in self.options), None)


def options_used(request: Request) -> list[str]:
    if request["op"] == "decode":
        return ["skip_special_tokens"] if request.get("skip_special_tokens", True) else []
    if request["op"] != "encode":
        return []
    used = {
        "add_special_tokens": request.get("add_special_tokens", True),
        "encode_special_tokens": request.get("encode_special_tokens"),
        "pair": request.get("pair") is not None,
        "pretokenized": isinstance(request["text"], list),
        "truncation": "truncation" in request,
        "stride": (request.get("truncation") or {}).get("stride"),
        "padding": "padding" in request,
    }
    return [option for option, is_used in used.items() if is_used]


def failure(kind: str, message: str) -> Outcome:
    return {"failure": kind, "message": message}


def failed(outcome: Outcome) -> bool:
    return "failure" in outcome


def broke_down(outcome: Outcome) -> bool:
    """Whether the tokenizer did worse than raise: it crashed, hung, or answered nonsense."""
    return outcome.get("failure", "error") not in ("error", "panic")


def model_at(
    path: str | Path,
    *,
    lowercase: bool | None = None,
    pattern: str | None = None,
    special_tokens: dict[str, int] | None = None,
) -> Model:
    """Describes a model file, taking its format from its name."""
    # Not resolved: in a hub snapshot the link has the name and the neighbours, and its target has neither.
    file = Path(path).absolute()
    name = file.name.lower()
    settings: dict[str, Any] = {}
    if pattern is not None or name.endswith(".tiktoken"):
        kind, settings = "tiktoken", {"pattern": pattern, "special_tokens": special_tokens or {}}
    elif name.endswith(".model"):
        kind = "sentencepiece"
    elif name.endswith(".txt"):
        kind, settings = "vocab.txt", {"lowercase": lowercase}
    else:
        kind = "vocab.json" if name == "vocab.json" else "tokenizer.json"
    return {"format": kind, "path": str(file), **settings}
