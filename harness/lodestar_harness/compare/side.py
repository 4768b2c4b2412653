"""One side of a comparison: a tokenizer together with its own model file, or answers that were kept."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.protocol import Model, Offer, Outcome, decoding_of, failed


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
            self._current = model, variant
            if variant is not None:
                if self._file:
                    self._file.unlink()
                # A new name each time, since a library may cache by path.
                self._file = Path(self._scratch.name, f"variant-{next(self._serial)}.json")
                self._file.write_bytes(variant.encode())
                model = {**model, "path": str(self._file)}
            self._loaded = self.tokenizer.load(model)
        return self._loaded


@dataclass(frozen=True)
class Side:
    """A tokenizer with the model that it reads, which need not be the other side's."""

    loader: Loader
    model: Model
    decodes: bool = False
    """Whether each whole encoding also gets the text that its ids decode to, as in a fixture."""

    @property
    def tokenizer(self) -> Candidate:
        return self.loader.tokenizer

    @property
    def offer(self) -> Offer:
        return self.tokenizer.offer

    def load(self, variant: str | None = None) -> Outcome:
        """Empty, or why the tokenizer refuses the model."""
        return self.loader.load(self.model, variant)

    def answer(self, probes: Sequence[Probe], *, patient: bool = True) -> list[Outcome]:
        """`unasked` for what is not offered. A variant that does not load gives that failure for each."""
        if not probes:
            return []
        if failed(loaded := self.load(probes[0].variant)):
            refusal: Outcome = {**loaded, "at": "load"}
            return [refusal] * len(probes)
        lacks = [self.offer.lacks(probe.request) for probe in probes]
        offered = [probe.request for probe, lack in zip(probes, lacks, strict=True) if not lack]
        answers = iter(self.tokenizer.run(offered, patient=patient))
        outcomes: list[Outcome] = [{"unasked": lack} if lack else next(answers) for lack in lacks]
        if self.decodes and "decode" in self.offer.operations:
            pairs = zip(probes, outcomes, strict=True)
            self._decode([outcome for p, outcome in pairs if "ids" in outcome and "fields" not in p.request])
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
