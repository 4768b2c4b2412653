"""Looking inside a tokenizer: what each stage does to a text, and which engine runs each pattern."""

from collections.abc import Iterator
from typing import NamedTuple

from lodestar import spec
from lodestar.compile import patterns
from lodestar.encoding import Encoding, IdBatch
from lodestar.kernels.core.work import PHASES
from lodestar.tokenizer import Tokenizer

__all__ = ["PHASES", "TraceStep", "pattern_engines", "time_phases", "trace"]


def time_phases(tokenizer: Tokenizer, texts: list[str]) -> tuple[IdBatch, dict[str, tuple[float, int]]]:
    """`encode_ids` on one thread, and for each of `PHASES` its seconds and how much it did.

    That is bytes for reading, normalizing and tokenizing, ids for writing, nothing for gathering, and pieces
    for the rest. No other thread may be using the model.
    """
    tokenizer.encode_ids([""])
    pool = tokenizer._assembly.matchers.stages.workspaces
    workspace = pool.take()
    assert workspace is not None
    pool.put(workspace)
    workspace.start_timing()
    try:
        batch = tokenizer.encode_ids(texts, threads=1)
    finally:
        phases = workspace.stop_timing()
    return batch, phases


def pattern_engines(tokenizer: Tokenizer) -> Iterator[tuple[list[str], str]]:
    """The patterns that each engine runs, with its name. Several in a list make one pass over the text."""
    pipeline = tokenizer.spec
    for component in (*pipeline.normalizers, *(pipeline.decoders or ())):
        if isinstance(component, spec.Replace) and component.pattern.syntax != "literal":
            yield [component.pattern.text], patterns.engine_of(component.pattern)
    for each in tokenizer._assembly.matchers.stages.passes:
        if each.engine:
            names = [part.pattern.text if isinstance(part, spec.Split) else repr(part) for part in each.chain]
            yield names, each.engine


class TraceStep(NamedTuple):
    """What one component leaves. Before the model, the encoding's tokens are the pieces."""

    component: spec.Component | None
    """None for the added tokens."""
    encoding: Encoding


def trace(tokenizer: Tokenizer, text: str) -> Iterator[TraceStep]:
    """A text after the added tokens, each normalizer, each pre-tokenizer and the model."""
    pipeline, matchers = tokenizer.spec, tokenizer._assembly.matchers

    def after(normalizers: int, splitters: int) -> Encoding:
        return matchers.passthrough(normalizers, splitters).encode(text, None, False, False, None)

    if pipeline.added_tokens:
        yield TraceStep(None, after(0, 0))
    for count, normalizer in enumerate(pipeline.normalizers, 1):
        yield TraceStep(normalizer, after(count, 0))
    for count, splitter in enumerate(pipeline.pre_tokenizers, 1):
        yield TraceStep(splitter, after(len(pipeline.normalizers), count))
    yield TraceStep(pipeline.model, matchers.bare().encode(text, None, False, False, None))
