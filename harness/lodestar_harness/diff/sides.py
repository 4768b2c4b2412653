"""Starts both sides on a model, here or on another machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lodestar_harness.adapters.candidate import Candidate
from lodestar_harness.adapters.opening import open_candidate
from lodestar_harness.compare.comparison import Comparison
from lodestar_harness.errors import CannotRunError
from lodestar_harness.protocol import Model, Outcome, failed

TIMEOUT = 10.0


@dataclass(frozen=True)
class Sides:
    model: Model
    oracle: str
    candidate: str
    timeout: float

    @contextmanager
    def opened(self) -> Iterator[tuple[Comparison, Outcome]]:
        """The comparison, and what the candidate made of loading the model."""
        with (
            open_candidate(self.candidate, isolated=True, timeout=self.timeout) as candidate,
            open_candidate(
                self.oracle, isolated=True, timeout=max(self.timeout, Candidate.timeout)
            ) as oracle,
        ):
            yield load_both(oracle, candidate, self.model)


def load_both(oracle: Candidate, candidate: Candidate, model: Model) -> tuple[Comparison, Outcome]:
    for side in (oracle, candidate):
        if model["format"] not in side.offer.formats:
            raise CannotRunError(
                f"{model['path']} has the format {model['format']}, and {side.label} declares only "
                f"{', '.join(side.offer.formats)}. Give such a file, or choose another tokenizer."
            )
    if failed(refusal := oracle.load(model)):
        raise CannotRunError(
            f"The oracle, {oracle.label}, cannot load {model['path']}: {refusal['message']}\n"
            "Run `lodestar inspect` on the file, or choose another --oracle."
        )
    loaded = candidate.load(model)
    return Comparison(oracle, candidate), loaded
