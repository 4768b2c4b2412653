"""Puts probes to a tokenizer. Freezing and replaying ask in the same way."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.inputs.probes import Probe
from lodestar_harness.protocol import Model, Outcome, failed

_BATCH = 512


class Asker(AbstractContextManager["Asker"]):
    """Loads a model only when it changes, and gives variants a file to live in."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self._scratch = TemporaryDirectory(prefix="lodestar-")
        self._serial = itertools.count()
        self._file: Path | None = None
        self._current: tuple[Model, str | None] | None = None
        self._loaded: Outcome = {}

    def __exit__(self, *_: object) -> None:
        self.candidate.close()
        self._scratch.cleanup()

    def load(self, model: Model, variant: str | None = None) -> Outcome:
        if self._current != (model, variant):
            self._current = model, variant
            if variant is not None:
                if self._file:
                    self._file.unlink()
                # A new name each time, since a library may cache by path.
                self._file = Path(self._scratch.name, f"variant-{next(self._serial)}.json")
                self._file.write_bytes(variant.encode())
                model = {**model, "path": str(self._file)}
            self._loaded = self.candidate.load(model)
        return self._loaded

    def ask(self, model: Model, probes: Iterable[Probe]) -> Iterator[Outcome]:
        """One outcome for each probe: `{"unasked": what}` if it needs something that is not offered.

        A variant that does not load gives that failure for each of its probes.
        """
        for variant, group in itertools.groupby(probes, lambda probe: probe.variant):
            loaded = self.load(model, variant)
            while batch := list(itertools.islice(group, _BATCH)):
                yield from [{**loaded, "at": "load"}] * len(batch) if failed(loaded) else self._run(batch)

    def _run(self, probes: list[Probe]) -> list[Outcome]:
        lacks = [self.candidate.offer.lacks(probe.request) for probe in probes]
        answers = iter(
            self.candidate.run(p.request for p, lack in zip(probes, lacks, strict=True) if not lack)
        )
        outcomes = [{"unasked": lack} if lack else next(answers) for lack in lacks]
        if "decode" in self.candidate.offer.operations:
            pairs = zip(probes, outcomes, strict=True)
            self._decode([outcome for p, outcome in pairs if "ids" in outcome and "fields" not in p.request])
        return outcomes

    def _decode(self, encoded: list[Outcome]) -> None:
        """Adds to each encoding the text that its ids decode to, or how that failed."""
        requests = ({"op": "decode", "ids": each["ids"], "skip_special_tokens": False} for each in encoded)
        for outcome, decoded in zip(encoded, self.candidate.run(requests), strict=True):
            outcome.update({"undecodable": decoded} if failed(decoded) else decoded)
