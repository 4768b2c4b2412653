"""Counts the words of a corpus, on threads or on Dask."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from lodestar import spec
from lodestar.compile.assembly import assemble
from lodestar.compile.splitters import leaves_text_whole
from lodestar.corpus import Advance, Block, Part, Reading, Source, cut, is_url, on_cluster, on_threads
from lodestar.errors import CannotRunError, InputValueError
from lodestar.formats.writing import METASPACE
from lodestar.trainers import WordCounts
from lodestar.trainers.counting import Tally
from lodestar.trainers.counts import splitting_of

SHARD_BYTES = 64 << 20
_AT_SPACES = spec.Split(spec.Pattern(f"{METASPACE}*[^{METASPACE}]+", "oniguruma"), "Isolated", False)


def marks_spaces(pipeline: spec.Pipeline) -> bool:
    """Whether the model gets each space as SentencePiece's mark."""
    return any(
        (isinstance(step, spec.Metaspace) and step.replacement == METASPACE)
        or (isinstance(step, spec.Replace) and step.content == METASPACE)
        for step in (*pipeline.normalizers, *pipeline.pre_tokenizers)
    )


def _splitting(pipeline: spec.Pipeline) -> spec.Pipeline:
    """All that counting needs, which is little to send to a worker."""
    splitters = pipeline.pre_tokenizers
    if marks_spaces(pipeline) and leaves_text_whole(splitters):
        # SentencePiece splits like this while it trains, so that no token spans two words.
        splitters = (*splitters, _AT_SPACES)
    added = tuple((token, None) for token, _ in pipeline.added_tokens)
    return spec.Pipeline(spec.BPE({}, []), pipeline.normalizers, splitters, added_tokens=added)


def _count_block(tally: Tally, item: tuple[Part, Block]) -> int:
    part, block = item
    rows = block.parse()
    if rows.bad:
        raise CannotRunError(part.describe(rows.bad[0]))
    tally.add(rows.texts)
    return block.stored_bytes


def _count_parts(
    pipeline: spec.Pipeline,
    reading: Reading,
    parts: Sequence[Part],
    threads: int = 1,
    advance: Advance = lambda _: None,
) -> WordCounts:
    tally = Tally(assemble(pipeline), with_added=False)
    blocks = ((part, block) for part in parts for block in part.blocks(reading))
    with on_threads(threads) as workers:
        for size in workers.map(partial(_count_block, tally), blocks):
            advance(size)
    return tally.result()


def _shards(sources: Sequence[Source], reading: Reading) -> Iterator[list[Part]]:
    """Large files are cut, and small ones share a shard."""
    shard: list[Part] = []
    size = 0
    for source in sources:
        if not is_url(source.name):
            if source.size is None:
                raise CannotRunError(f"Dask's workers cannot read {source.label}. Save it as a file.")
            source = replace(source, name=str(Path(source.name).absolute()))
        for part in cut(source, SHARD_BYTES, reading):
            if shard and size + part.size > SHARD_BYTES:
                yield shard
                shard, size = [], 0
            shard.append(part)
            size += part.size
    if shard:
        yield shard


def load_counts(pipeline: spec.Pipeline, paths: Sequence[Path]) -> WordCounts:
    """The sum of saved counts, which must be of the words that `count_corpus` would count."""
    splitting, total = _splitting(pipeline), WordCounts()
    total._splitting = splitting_of(splitting)
    for number, path in enumerate(paths):
        # As with text, a file that is named twice is read once.
        if any(map(path.samefile, paths[:number])):
            continue
        counts = WordCounts.load(path)
        if splitting.pre_tokenizers != pipeline.pre_tokenizers and counts._splitting == splitting_of(
            pipeline
        ):
            raise CannotRunError(
                f"{path} holds whole texts, as this model does not split them, but `lodestar train` learns "
                "from words. Count the text again, with --text and --save-counts."
            )
        try:
            total._include(counts)
        except InputValueError:
            raise CannotRunError(
                f"{path} was counted with a different normalizer or pre-tokenizer than this model's, so it "
                "holds different words. Give the model that counted it, or count the text again with --text."
            ) from None
    return total


def count_corpus(
    pipeline: spec.Pipeline,
    sources: Sequence[Source],
    reading: Reading,
    *,
    threads: int,
    scheduler: str | None,
    advance: Advance,
) -> WordCounts:
    """The words between the added tokens. `advance` is told of each stretch of stored bytes that is done."""
    splitting = _splitting(pipeline)
    if scheduler is None:
        return _count_parts(splitting, reading, [Part(source) for source in sources], threads, advance)
    shards, total = list(_shards(sources, reading)), WordCounts()
    with on_cluster(scheduler) as workers:
        # A shard's counts arrive whole or not at all, so one that Dask runs again is still added once.
        results = workers.map(partial(_count_parts, splitting, reading), shards, ahead=2)
        for shard, counts in zip(shards, results, strict=True):
            total._include(counts)
            advance(sum(part.size for part in shard))
    return total
