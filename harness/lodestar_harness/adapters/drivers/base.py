"""Turns requests into calls, and whatever the calls do into outcomes."""

import json
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from ...protocol import FIELDS, FailureKind, Model, Offer, Outcome, Request, calls_of, failure

Step = Callable[[int], str | None]
_SWITCH_SECONDS = 1e-5  # Python's own 5 ms would let each thread finish before the next one starts.


class UnfitCandidateError(Exception):
    """The candidate is not written as the protocol asks, so it can be neither right nor wrong."""


class Driver:
    """A subclass sets `offer` and has a method for each operation in it, from Request to Outcome."""

    offer: Offer
    tokenizer: Any = None
    amends = False
    """Whether `open` gives the model with its `amendments`."""

    def open(self, model: Model) -> Any:
        """The library's tokenizer for `model`. May narrow `offer` to what it can do with that model."""
        raise NotImplementedError

    def load(self, model: Model) -> Outcome:
        self.tokenizer = None
        if "amendments" in model and not self.amends:
            raise ValueError(
                f"{self.offer.name} reads one file, and the folder's configuration changes what that gives. "
                f"Give the file's own path: {model['path']}"
            )
        self.tokenizer = self.open(model)
        return {}

    def answer(self, request: Request) -> Outcome:
        try:
            outcome: Outcome = getattr(self, request["op"])(request)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            kind = (
                "setup" if isinstance(error, ImportError | UnfitCandidateError) else self.failure_kind(error)
            )
            return failure(kind, f"{type(error).__name__}: {error}")
        return outcome

    def failure_kind(self, error: BaseException) -> FailureKind:
        return "error" if isinstance(error, Exception) else "panic"

    def configure(self, request: Request) -> None:
        """Applies the settings that the library keeps in its tokenizer, and not in the call."""

    def stream(self, skip_special_tokens: bool, prompt: list[int] | None) -> Step:
        """The `step` of a new stream, where `decode_stream` is offered."""
        raise NotImplementedError

    def decode_stream(self, request: Request) -> Outcome:
        skip, beside = request.get("skip_special_tokens", True), request.get("beside", [])
        step = self.stream(skip, request.get("prompt"))
        other = self.stream(skip, None) if beside else step
        chunks = []
        for position, token in enumerate(request["ids"]):
            chunk = step(token)
            chunks.append("" if chunk is None else chunk)
            if position < len(beside):
                other(beside[position])
        return {"chunks": chunks}

    def threads(self, request: Request) -> Outcome:
        calls = calls_of(request)
        self.configure(request)  # Once, so that no thread changes a setting under another.
        start = threading.Barrier(len(calls))

        def repeat(call: Request) -> list[Outcome]:
            start.wait()
            return [self.answer(call) for _ in range(request["n"])]

        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            with ThreadPoolExecutor(len(calls)) as pool:
                return {"rows": [row for rows in pool.map(repeat, calls) for row in rows]}
        finally:
            sys.setswitchinterval(usual)

    def rows_of(self, encodings: Iterable[Any], request: Request) -> Outcome:
        return {"rows": [self.fields_of(encoding, request) for encoding in encodings]}

    def fields_of(self, encoding: Any, request: Request) -> Outcome:
        wanted = request.get("fields", FIELDS)
        return _plain(encoding, [field for field in self.offer.fields if field in wanted])


def _plain(encoding: Any, fields: Sequence[str]) -> Outcome:
    outcome: dict[str, Any] = {}
    for field in fields:
        values = getattr(encoding, field)
        if field == "overflowing":
            outcome[field] = [_plain(window, fields) for window in values]
        elif field == "offsets":
            outcome[field] = [list(span) for span in plain_list(values)]
        else:
            outcome[field] = plain_list(values)
    return cast(Outcome, outcome)


def plain_list(values: Any) -> list[Any]:
    """A list of Python values, from any sequence or array."""
    return list(values.tolist() if hasattr(values, "tolist") else values)


def chat_arguments(request: Request) -> dict[str, Any]:
    """The keywords of `apply_chat_template`, apart from the messages."""
    prompt = request.get("add_generation_prompt", False)
    return {**request.get("variables", {}), "tools": request.get("tools"), "add_generation_prompt": prompt}


def id_rows(rows: Iterable[Any]) -> Outcome:
    """The reply to `encode_batch`, from a library that gives ids alone."""
    return {"rows": [{"ids": plain_list(ids)} for ids in rows]}


def counted(samples: Iterable[Iterable[int]]) -> Outcome:
    counts = Counter(map(tuple, samples))
    return {"counts": [[list(ids), count] for ids, count in sorted(counts.items())]}


def trainer_for(tokenizer: Any, trainers: Any, request: Request) -> Any:
    """From `trainers`, a module with the classes of `tokenizers.trainers`."""
    kind = type(tokenizer.model).__name__
    return getattr(trainers, "BpeTrainer" if kind == "BPE" else f"{kind}Trainer")(
        show_progress=False, **request["trainer"]
    )


def trained(tokenizer: Any, trainer: Any, request: Request) -> Outcome:
    """The reply to `train`. It changes `tokenizer`, which has the methods of one of `tokenizers` 0.x."""
    if request.get("from_file"):
        with TemporaryDirectory(prefix="lodestar-") as folder:
            path = Path(folder, "lines.txt")
            path.write_bytes("".join(request["texts"]).encode())
            tokenizer.train([str(path)], trainer)
    else:
        tokenizer.train_from_iterator(request["texts"], trainer)
    saved = json.loads(tokenizer.to_str())
    return {"trained": {key: saved[key] for key in ("model", "added_tokens")}}


# The settings under which samples are drawn.
WHOLE: Request = {"op": "encode", "truncation": None, "padding": None}


class EncodingDriver(Driver):
    """Drives any object with the methods of a `tokenizers` 0.x Tokenizer, or the offered part of them."""

    def load(self, model: Model) -> Outcome:
        super().load(model)
        self._stored = {
            setting: getattr(self.tokenizer, setting, None)
            for setting in ("truncation", "padding")
            if setting in self.offer.options
        }
        self._current = dict(self._stored)
        return {}

    def configure(self, request: Request) -> None:
        """Applies the request's settings, and the file's own where it gives none."""
        for setting, stored in self._stored.items():
            wanted = request.get(setting, stored)
            if wanted != self._current[setting]:
                if wanted is None:
                    getattr(self.tokenizer, f"no_{setting}")()
                else:
                    getattr(self.tokenizer, f"enable_{setting}")(**wanted)
                self._current[setting] = wanted
        if "encode_special_tokens" in self.offer.options:
            self.split_special_tokens(request.get("encode_special_tokens", False))

    def split_special_tokens(self, split: bool) -> None:
        if self.tokenizer.encode_special_tokens != split:
            self.tokenizer.encode_special_tokens = split

    def encoding(self, request: Request) -> Any:
        options: dict[str, Any] = {"add_special_tokens": request.get("add_special_tokens", True)}
        if request.get("pair") is not None:
            options["pair"] = request["pair"]
        if isinstance(request["text"], list):
            options["is_pretokenized"] = True
        return self.tokenizer.encode(request["text"], **options)

    def encode(self, request: Request) -> Outcome:
        self.configure(request)
        return self.fields_of(self.encoding(request), request)

    def encodings(self, request: Request) -> Any:
        special = request.get("add_special_tokens", True)
        return self.tokenizer.encode_batch(list(request["texts"]), add_special_tokens=special)

    def encode_batch(self, request: Request) -> Outcome:
        self.configure(request)
        return self.rows_of(self.encodings(request), request)

    def decode(self, request: Request) -> Outcome:
        skip = request.get("skip_special_tokens", True)
        return {"text": self.tokenizer.decode(request["ids"], skip_special_tokens=skip)}
