"""One side of a comparison: a tokenizer together with its own model file, or answers that were kept."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.compare.training import Training
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.models.formats.base import read_json
from lodestar_harness.protocol import (
    ENCODING,
    Model,
    Offer,
    Outcome,
    Request,
    calls_of,
    decoding_of,
    failed,
    failure,
    text_of,
    with_key,
    without,
)

# After these, the tokenizer has been started anew.
FATAL = ("crash", "hang", "flood")
_NOT_SENT = frozenset({"fresh", "after", "invalid_at"})


class Past(NamedTuple):
    """The calls that a tokenizer had answered since it was loaded, before the one at `position`."""

    journal: list[Request]
    position: int

    @property
    def calls(self) -> list[Request]:
        return self.journal[: self.position]


class Respondent(Protocol):
    """Whatever can stand on one side of the loop."""

    def answer(self, probes: Sequence[Probe], *, patient: bool = True) -> list[Outcome]:
        """One outcome for each probe. All have the same variant. `patient` is as in `Candidate.run`."""


class Loader(AbstractContextManager["Loader"]):
    """A tokenizer that sides take turns on. It loads a model only when that changes."""

    def __init__(self, tokenizer: Candidate) -> None:
        self.tokenizer = tokenizer
        self._serial = itertools.count()
        self._file: Path | None = None
        self._current: tuple[Model, str | None] | None = None
        self._loaded: Outcome = {}
        self._journal: list[Request] = []

    def __exit__(self, *_: object) -> None:
        self.tokenizer.close()
        if self._file:
            self._scratch.cleanup()

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="lodestar-")

    def load(self, model: Model, variant: str | None = None) -> Outcome:
        """`variant` is a text to load in place of the model's file. The outcome is empty, or a failure."""
        if self._current != (model, variant):
            self._current, self._journal = (model, variant), []
            if variant is not None:
                if self._file:
                    self._file.unlink()
                # A new name each time, since a library may cache by path.
                self._file = Path(self._scratch.name, f"variant-{next(self._serial)}.json")
                self._file.write_bytes(variant.encode())
                model = {**model, "path": str(self._file)}
            self._loaded = self.tokenizer.load(model)
        return self._loaded

    def forget(self, *, restart: bool = True) -> None:
        """Makes the next `load` a real one. Only a restart also clears what outlives a tokenizer object."""
        if restart:
            self.tokenizer.close()
        self._current = None

    def ask(self, requests: list[Request], *, patient: bool = True) -> list[tuple[Outcome, Past]]:
        """Each outcome, with the calls that went before it."""
        answers = []
        outcomes = self.tokenizer.run(map(_as_sent, requests), patient=patient)
        for request, outcome in zip(requests, outcomes, strict=True):
            answers.append((outcome, Past(self._journal, len(self._journal))))
            if outcome.get("failure") in FATAL:
                self._journal = []
            elif outcome.get("failure") != "untried":
                self._journal.append(request)
        return answers


def _as_sent(request: Request) -> Request:
    if "invalid_at" not in request:
        return request
    text, position = text_of(request), request["invalid_at"]
    return {**without(request, "invalid_at"), "text": f"{text[:position]}\ud800{text[position:]}"}


def alone(request: Request) -> Request:
    """The call itself, without what is to happen before it."""
    return request if _NOT_SENT.isdisjoint(request) else without(request, *_NOT_SENT)


@dataclass(frozen=True)
class Side:
    """A tokenizer with the model that it reads, which need not be the other side's."""

    loader: Loader
    model: Model
    decodes: bool = False
    """Whether each whole encoding also gets the text that its ids decode to, as in a fixture."""
    reference: bool = False
    """Whether it says what is right. That depends on no earlier call and no thread, so it is spared both."""
    fixed: Mapping[str, object] = field(default_factory=dict)
    """Options that every encoding gets here, whatever is asked, as far as they are offered."""
    pasts: list[Past] = field(default_factory=list, init=False, compare=False)
    """One for each request that the latest `answer` sent, unless it is the reference."""

    @property
    def tokenizer(self) -> Candidate:
        return self.loader.tokenizer

    @property
    def offer(self) -> Offer:
        return self.tokenizer.offer

    def load(self, variant: str | None = None) -> Outcome:
        """Empty, or why the tokenizer refuses the model."""
        return self.loader.load(self.model, variant)

    def lacks(self, request: Request) -> str | None:
        """The first thing that this side would need to answer, and does not offer."""
        if not self.reference:
            return self.offer.lacks(request)
        return self.offer.lacks_for(calls_of(request) if request["op"] == "threads" else [alone(request)])

    def answer(self, probes: Sequence[Probe], *, patient: bool = True) -> list[Outcome]:
        """`unasked` for what is not offered. A variant that does not load gives that failure for each."""
        self.pasts.clear()
        if not probes:
            return []
        if failed(loaded := self.load(variant := probes[0].variant)):
            return [self._refusal(probe.request, loaded) for probe in probes]
        lacks = [self.lacks(probe.request) for probe in probes]
        offered = [self._fix(probe.request) for probe, lack in zip(probes, lacks, strict=True) if not lack]
        answers = iter(self._right(offered) if self.reference else self._given(offered, variant, patient))
        outcomes: list[Outcome] = [{"unasked": lack} if lack else next(answers) for lack in lacks]
        if self.decodes and "decode" in self.offer.operations:
            pairs = zip(probes, outcomes, strict=True)
            self._decode([outcome for p, outcome in pairs if "ids" in outcome and "fields" not in p.request])
        return [self._settled(probe, outcome) for probe, outcome in zip(probes, outcomes, strict=True)]

    def _refusal(self, request: Request, loaded: Outcome) -> Outcome:
        if request["op"] == "train":
            # Only a trainer need load an untrained variant. The model itself shows whether this is one.
            self.load()
            if lack := self.lacks(request):
                return {"unasked": lack}
        return {**loaded, "at": "load"}

    def _settled(self, probe: Probe, outcome: Outcome) -> Outcome:
        if probe.request["op"] != "train" or "trained" not in outcome:
            return outcome
        added = read_json(self.model["path"], probe.variant).get("added_tokens") or ()
        training = Training(
            alone(probe.request),
            lambda request: self.tokenizer.run([request])[0],
            [token["content"] for token in added],
        )
        return training.outcome(outcome, is_reference=self.reference)

    def _fix(self, request: Request) -> Request:
        for option, value in self.fixed.items():
            if request["op"] in ENCODING and option in self.offer.options:
                request = with_key(request, option, value)
        return request

    def _right(self, requests: list[Request]) -> Iterator[Outcome]:
        groups = [calls_of(each) if each["op"] == "threads" else [alone(each)] for each in requests]
        answers = iter(self.tokenizer.run(call for calls in groups for call in calls))
        for request, calls in zip(requests, groups, strict=True):
            rows = [next(answers) for _ in calls]
            if request["op"] != "threads":
                yield rows[0]
            else:
                repeated: Outcome = {"rows": [row for row in rows for _ in range(request["n"])]}
                yield next(filter(failed, rows), repeated)

    def _given(self, requests: list[Request], variant: str | None, patient: bool) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for prepared, run in itertools.groupby(
            requests, lambda request: "after" in request or "fresh" in request
        ):
            for batch in ([request] for request in run) if prepared else [list(run)]:
                if not patient and outcomes and outcomes[-1].get("failure") in (*FATAL, "untried"):
                    return outcomes + [failure("untried", "not sent")] * (len(requests) - len(outcomes))
                if batch[0].get("fresh"):
                    self.loader.forget()
                    self.load(variant)
                self.loader.ask(batch[0].get("after", []), patient=False)
                for outcome, past in self.loader.ask(list(map(alone, batch)), patient=patient):
                    outcomes.append(outcome)
                    self.pasts.append(past)
        return outcomes

    def _decode(self, encoded: list[Outcome]) -> None:
        requests = [decoding_of(each["ids"]) for each in encoded]
        for outcome, decoded in zip(encoded, self.tokenizer.run(requests), strict=True):
            outcome.update({"undecodable": decoded} if failed(decoded) else {"text": decoded["text"]})


@dataclass(frozen=True)
class Recorded:
    """Answers that were given earlier, by the id of their probe. One that is not there is empty."""

    outcomes: Mapping[str, Outcome]

    def answer(self, probes: Sequence[Probe], *, patient: bool = True) -> list[Outcome]:
        return [self.outcomes.get(probe.id, {}) for probe in probes]
