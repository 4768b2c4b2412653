"""A user's Python file. What it offers is read from the object that its `load` returns."""

import inspect
import json
import runpy
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ...protocol import FIELDS, OPERATIONS, OPTIONS, Model, Offer, Outcome, Request, keyed
from .base import EncodingDriver, Step, UnfitCandidateError, chat_arguments, counted, plain_list

_METHODS = {name: name for name in OPERATIONS if name != "threads"} | {
    "scores": "score",
    "chat": "encode_chat",
    "train": "train_copy",
}


class PythonFile(EncodingDriver):
    def __init__(self, path: Path) -> None:
        sys.path.insert(0, str(path.parent))
        names = runpy.run_path(str(path), run_name="lodestar_candidate")
        if not callable(names.get("load")):
            sys.exit(f"{path.name} defines no function load(path)")
        self._load = names["load"]
        self._threadsafe = names.get("THREADSAFE") is True
        self.offer = Offer(
            path.name,
            str(names.get("VERSION", "")),
            formats=tuple(names.get("FORMATS", ["tokenizer.json"])),
            operations=OPERATIONS,
            fields=FIELDS,
            options=OPTIONS,
            processes=tuple(names.get("PROCESSES", ())),
            seeded=bool(names.get("SEEDED")),
        )

    def open(self, model: Model) -> Any:
        settings: dict[str, Any] = {
            key: keyed(model)[key] for key in ("lowercase", "pattern", "special_tokens") if key in model
        }
        # A `load` that does not take these reads the configuration for itself, or is shown to differ.
        for key in model.keys() & {"strip_accents", "handle_chinese_chars"}:
            if _takes(self, "_load", key):
                settings[key] = keyed(model)[key]
        tokenizer = self._load(model["path"], **settings)
        _check_call(tokenizer, "encode_batch", "texts", add_special_tokens=True)
        _check_call(tokenizer, "decode_stream", skip_special_tokens=False)
        fields = _fields(tokenizer)
        truncates = _has(tokenizer, "enable_truncation", "no_truncation")
        options = {
            "add_special_tokens": True,
            "encode_special_tokens": _has(tokenizer, "encode_special_tokens"),
            "skip_special_tokens": _takes(tokenizer, "decode", "skip_special_tokens"),
            "pair": _takes(tokenizer, "encode", "pair"),
            "pretokenized": _takes(tokenizer, "encode", "is_pretokenized"),
            "truncation": truncates,
            "stride": truncates and "overflowing" in fields,
            "padding": _has(tokenizer, "enable_padding", "no_padding"),
            "prompt": _takes(tokenizer, "decode_stream", "ids"),
            "finished_chat": _has(tokenizer, "encode_chat"),
        }
        operations = {name: _has(tokenizer, method) for name, method in _METHODS.items()}
        operations["threads"] = self._threadsafe or getattr(tokenizer, "THREADSAFE", False) is True
        self.offer = replace(
            self.offer,
            operations=tuple(name for name, offered in operations.items() if offered),
            fields=fields,
            options=tuple(option for option, offered in options.items() if offered),
        )
        return tokenizer

    def fields_of(self, encoding: Any, request: Request) -> Outcome:
        if hasattr(encoding, "ids"):
            return super().fields_of(encoding, request)
        return {"ids": _ids(encoding)}

    def decode(self, request: Request) -> Outcome:
        if "skip_special_tokens" in self.offer.options:
            return super().decode(request)
        return {"text": self.tokenizer.decode(request["ids"])}

    def stream(self, skip_special_tokens: bool, prompt: list[int] | None) -> Step:
        context = {} if prompt is None else {"ids": list(prompt)}
        step: Step = self.tokenizer.decode_stream(skip_special_tokens=skip_special_tokens, **context).step
        return step

    def chat(self, request: Request) -> Outcome:
        arguments = chat_arguments(request)
        if "now" in request and _takes(self.tokenizer, "encode_chat", "now"):
            arguments["now"] = datetime.fromisoformat(request["now"])
        return {"ids": _ids(self.tokenizer.encode_chat(request["messages"], **arguments))}

    def train(self, request: Request) -> Outcome:
        saved = self.tokenizer.train_copy(list(request["texts"]), **request["trainer"])
        if not isinstance(saved, str):
            raise UnfitCandidateError(
                f"train_copy must return the text of a tokenizer.json, not a {type(saved).__name__}."
            )
        return {"trained": json.loads(saved)}

    def scores(self, request: Request) -> Outcome:
        return {"scores": [_number(self.tokenizer.score(token)) for token in request["ids"]]}

    def nbest(self, request: Request) -> Outcome:
        best = self.tokenizer.nbest(request["text"], request["n"])
        return {"paths": [_ids(ids) for ids, _ in best], "scores": [_number(score) for _, score in best]}

    def sample(self, request: Request) -> Outcome:
        keys = ("dropout", "process", "alpha", "nbest", *(["seed"] if self.offer.seeded else []))
        settings: dict[str, Any] = {key: keyed(request)[key] for key in keys if key in request}
        return counted(map(_ids, self.tokenizer.sample(request["text"], request["n"], **settings)))


def _ids(result: Any) -> list[int]:
    return [_number(token) for token in plain_list(getattr(result, "ids", result))]


def _number(value: Any) -> Any:
    """An array's scalar as Python's. Nothing is converted: "7", 7.0 and True must not pass for an id."""
    return value.item() if hasattr(value, "item") else value


def _has(tokenizer: Any, *names: str) -> bool:
    return all(hasattr(tokenizer, name) for name in names)


def _takes(tokenizer: Any, method: str, parameter: str) -> bool:
    try:
        return parameter in inspect.signature(getattr(tokenizer, method)).parameters
    except (AttributeError, ValueError):
        return False


def _check_call(tokenizer: Any, method: str, *arguments: str, **keywords: bool) -> None:
    """Stops the command if the method is there but cannot be called so."""
    try:
        inspect.signature(getattr(tokenizer, method)).bind(*arguments, **keywords)
    except (AttributeError, ValueError):  # It is not offered, or it is compiled and has no signature.
        pass
    except TypeError as error:
        call = f"{method}({', '.join([*arguments, *(f'{name}=...' for name in keywords)])})"
        raise UnfitCandidateError(
            f"Lodestar calls {call}, but: {error}. Change or rename that method."
        ) from None


def _fields(tokenizer: Any) -> tuple[str, ...]:
    """The fields that can be read from a trial encoding. Some libraries have properties that only raise."""
    fields = ["ids"]
    with suppress(Exception):
        trial = tokenizer.encode("a", add_special_tokens=False)
        for field in FIELDS[1:]:
            with suppress(Exception):
                if getattr(trial, field) is not None:
                    fields.append(field)
    return tuple(fields)
