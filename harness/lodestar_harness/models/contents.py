"""What the harness reads from a model's file, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lodestar_harness.models.formats.base import Format


@dataclass(frozen=True)
class Lexicon:
    """What a model holds that is worth feeding back to it."""

    format: "Format"
    entries: list[str]
    """The text of each vocabulary entry, by id as far as ids are dense."""
    size: int
    added: list[str] = field(default_factory=list)
    scored: bool = False
    has_paths: bool = False
    """Whether the reference gives n-best paths."""
    byte_ids: dict[int, int] = field(default_factory=dict)
    """The id of each byte that has a token of its own, where the reference can stream."""

    @cached_property
    def words(self) -> list[str]:
        """Common entries that are whole words in lower-case ASCII."""
        bare = (entry.strip() for entry in self.entries[:40_000])
        return [
            word
            for word in bare
            if 3 < len(word) < 17 and word.isascii() and word.isalpha() and word.islower()
        ]

    @property
    def tied(self) -> list[str]:
        """Entries that repeat one character: they cut a run in several orders, at one score."""
        bare = (entry.removeprefix(" ") for entry in self.entries)
        return [entry for entry in bare if len(entry) > 1 and len(set(entry)) == 1]

    @property
    def merged(self) -> list[str]:
        """The last tenth of the vocabulary, where the rare merges are."""
        return self.entries[-max(1, len(self.entries) // 10) :]


class Outline(NamedTuple):
    """What is needed to describe a difference."""

    tokens: dict[int, str]
    parts: frozenset[str]
    """The stages and settings that the model has, named as in tokenizer.json: "normalizer", "padding"."""


class Listing(NamedTuple):
    """The tables of a file, with its tokens spelt as a tokenizer.json would."""

    ids: Mapping[str, int]
    texts: Mapping[int, str]
    """What each id stands for."""
    merges: Sequence[Sequence[str]] | None
    scores: Mapping[str, float]


class MergeList(NamedTuple):
    """BPE that merges in the order of a list."""

    ids: dict[str, int]
    pairs: list[Sequence[str]]
    added: Sequence[str] = ()
    prefix: str = ""
    suffix: str = ""
    unknown: str | None = None
    ignore_merges: bool = False
    declares_dropout: bool = False


class ScoreList(NamedTuple):
    """Unigram: each token with its score, by id."""

    entries: list[tuple[str, float]]
    unknown: int | None
    byte_fallback: bool
    added: Sequence[str]


class Entry(NamedTuple):
    """A token whose `type` is normal, unknown, control, user-defined, unused or byte."""

    text: str
    score: float
    type: str


class EntryList(NamedTuple):
    """Scored and typed tokens, by id, for the `algorithm` unigram, bpe, word or char."""

    algorithm: str
    entries: list[Entry]


# How a model chooses among the ways to cut a text.
Rules = MergeList | ScoreList | EntryList
