"""Work that is shared out or cut short: threads, and truncation."""

from collections.abc import Iterator
from dataclasses import replace

from lodestar_bench.contests import ONE_OF_EACH_FAMILY, BenchJob, Contest, Setup, speed
from lodestar_bench.inputs import joined

WINDOW = 512
# Enough for the loop that shows what the machine's second core can give to take some tenths of a second.
LOOP_BYTES = 40_000_000
# With a chain of patterns, which is the hardest to cut.
_MODELS = (*ONE_OF_EACH_FAMILY, "deepseek-v3")


def _two_threads(one: BenchJob, target: float | None) -> Contest:
    return speed("threads", replace(one, options=(("threads", 2),)), ("one thread", one), target=target)


def threads(setup: Setup) -> Iterator[Contest]:
    """On a batch and on long texts, in a first pass and steadily, and then beside a plain loop."""
    for model in setup.among(_MODELS):
        for one in (*setup.jobs([model]), BenchJob("lodestar", model, joined(setup.texts[0]), "long")):
            yield _two_threads(one, 1.5)
        if setup.steady and (setup.named or model.family == "byte-level BPE"):
            for text, task in ((setup.steady, "steady"), (joined(setup.steady), "long")):
                yield _two_threads(BenchJob("lodestar", model, text, task), 1.8)
            loop = BenchJob("lodestar", model, setup.steady, "compute", limit=LOOP_BYTES, checked=False)
            yield replace(_two_threads(loop, None), caption="a plain compute loop")


def truncation(setup: Setup) -> Iterator[Contest]:
    """`encode_ids` on the first text, joined. The speed counts the bytes that it is given."""
    for model in setup.among(_MODELS):
        whole = BenchJob("lodestar", model, joined(setup.texts[0]), "long")
        yield speed(
            "truncation", replace(whole, options=(("truncation", WINDOW),)), ("whole", whole), target=20
        )
