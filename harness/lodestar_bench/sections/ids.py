"""Ids in bulk on one core: against the peers, and against the references."""

from collections.abc import Iterator
from dataclasses import replace

from lodestar.inspection import PHASES
from lodestar_bench.contests import SCREENING_REACH, BenchJob, Contest, Setup, peer, peers, speed
from lodestar_bench.inputs import random_letters
from lodestar_bench.worker.floors import ALL

TARGETS = {"byte-level BPE": 1.5, "BPE": 1.5, "WordPiece": 2.0, "Unigram": 2.0}
# A screening starts cold, which can halve the speed of a peer that lives on its cache.
STEADY_REACH = 2.5


def _against_peers(kind: str, ours: BenchJob, target: float) -> Contest:
    return replace(speed(kind, ours, *peers(ours), target=target), screening_reach=SCREENING_REACH)


def first_pass(setup: Setup) -> Iterator[Contest]:
    """Every model on every text, and on random letters."""
    for model in setup.models:
        for ours in setup.jobs([model]):
            yield _against_peers("ids", ours, TARGETS.get(model.family, 1))
        yield _against_peers("ids", BenchJob("lodestar", model, random_letters()), 1)


def steady(setup: Setup) -> Iterator[Contest]:
    """The byte-level models on the large text."""
    for model in setup.models:
        if setup.steady and (setup.named or model.family == "byte-level BPE"):
            ours = BenchJob("lodestar", model, setup.steady, "steady")
            contest = _against_peers("steady", ours, TARGETS.get(model.family, 1))
            yield replace(contest, screening_reach=STEADY_REACH)


def phases(setup: Setup) -> Iterator[Contest]:
    """Where a first pass spends its time, on the first text and the last."""
    for model in setup.among(["qwen3"]) or setup.among(["gpt2"]):
        for text in setup.end_texts:
            ours = BenchJob("lodestar", model, text, "phases", checked=False)
            floor = ("its floor", replace(ours, task="floors"))
            for phase in (*PHASES, ALL):
                yield Contest("phases", phase, "ms", ours, (floor,), caption=f"{text.name}: {phase}")


def against_sentencepiece(setup: Setup) -> Iterator[Contest]:
    """The .model files."""
    for ours in setup.jobs([model for model in setup.models if model.family == ".model"]):
        yield speed("sentencepiece", ours, peer(ours.model.oracle, ours), target=2)


def against_reference(setup: Setup) -> Iterator[Contest]:
    """The other files, on the first text."""
    for model in setup.models:
        if model.family != ".model":
            ours = BenchJob("lodestar", model, setup.texts[0])
            yield speed("oracle", ours, peer(model.oracle, ours), target=10)
