"""Cuts a data set's inputs into shards, by their sizes alone, so that where they run changes nothing."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from lodestar_harness.datasets.jobs import encoder_for
from lodestar_harness.datasets.layouts import LAYOUTS
from lodestar_harness.datasets.manifest import Manifest, Names, Shard
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.sources import Source, find_sources, is_url
from lodestar_harness.inputs.texts import Part, cut
from lodestar_harness.models.finding import model_digest
from lodestar_harness.protocol import Model

MOST_SHARDS = 100_000


def parse_size(size: str) -> int:
    """Bytes, from `500MB`, `1.5G` or `64 MiB`."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])(i?))?b?", size.strip().lower())
    if match:
        unit = (1024 if match[3] else 1000) ** (" kmgt".index(match[2] or " "))
        if count := round(float(match[1]) * unit):
            return int(count)
    raise CannotRunError(f"--shard-size {size!r} is no size. Give bytes of input, as in 500MB or 2GiB.")


def _sources(texts: Sequence[str], names: Names) -> list[Source]:
    sources = []
    for source in (source for text in texts for source in find_sources(text)):
        if is_url(source.name):
            sources.append(source)
        elif source.size is None:
            raise CannotRunError(
                f"{source.label} can be read only once, so no run could resume from it or verify it. "
                "With --format, give files to --text."
            )
        elif not names.owns(Path(source.name)):
            sources.append(msgspec.structs.replace(source, name=str(Path(source.name).absolute())))
        elif not names.manifest.exists():
            raise CannotRunError(f"The input {source.name} would be overwritten. Choose another --out.")
    return sources


def _shards(sources: list[Source], most: int | None) -> list[Shard]:
    if most is None:
        return [Shard(list(map(Part, sources)))]
    if sum(source.size or 0 for source in sources) > most * MOST_SHARDS:
        raise CannotRunError(f"That would be over {MOST_SHARDS:,} shards. Raise --shard-size.")
    shards: list[Shard] = []
    size = 0
    for part in (part for source in sources for part in cut(source, most)):
        if not shards or size + part.size > most:
            shards.append(Shard([]))
            size = 0
        shards[-1].inputs.append(part)
        size += part.size
    return shards


def plan(model: Model, texts: Sequence[str], names: Names) -> Manifest:
    """The manifest of a run that has not begun."""
    settings, layout = names.settings, LAYOUTS[names.settings.format]
    layout.check_installed()
    shards = _shards(_sources(texts, names), settings.shard_size)
    digest = model_digest(model)
    encoder = encoder_for(model, digest, settings.encoding)
    return Manifest(
        lodestar=version("lodestar-tokenizers"),
        tokenizer=model["path"],
        tokenizer_sha256=digest,
        settings=settings,
        dtype=layout.dtype_for(encoder.id_count),
        eod_id=encoder.eod,
        shards=shards,
    )
