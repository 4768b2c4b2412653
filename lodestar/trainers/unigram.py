"""The trainer that starts from many substrings, and drops those that the text misses least."""

from collections.abc import Iterable, Mapping
from numbers import Real

import numpy as np

from lodestar import spec
from lodestar.components.added_token import AddedToken
from lodestar.errors import CannotRunError, InputValueError, SettingError
from lodestar.kernels.training.unigram import Candidates
from lodestar.spec.arguments import whole_number
from lodestar.trainers.base import Option, Trainer, first_characters, optional_text
from lodestar.trainers.counts import WordCounts

# The places of candidate pieces within one word. They take 6 GB.
MAX_PLACES = 250_000_000
_LEAST_EXPECTED = 0.5
_SCORE_STEP = 0.0001
_STAGE = "Drop pieces"


def _share(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < 1:
        raise SettingError(
            f"{name} must be at least 0 and below 1, or training may never end. It is {value!r}."
        )
    return float(value)


class UnigramTrainer(Trainer):
    """Trains a `Unigram` model.

    Args:
        vocab_size: The most tokens, special ones included. There must be room for every character.
        show_progress: Whether to show progress on a terminal.
        special_tokens: They take the first ids, and are added to the tokenizer.
        initial_alphabet: Characters that get a token even if the text lacks them.
        shrinking_factor: The share of the pieces that each round keeps.
        unk_token: The token for unknown characters. It takes id 0, unless it is a special token.
        max_piece_length: The most characters in a token.
        n_sub_iterations: How often each round estimates the scores.
        seed_size: The number of pieces to start from.

    >>> UnigramTrainer(unk_token="<unk>").vocab_size
    8000
    """

    _model = spec.Unigram
    _saved = (
        "show_progress",
        "vocab_size",
        "n_sub_iterations",
        "shrinking_factor",
        "special_tokens",
        "initial_alphabet",
        "unk_token",
        "max_piece_length",
        "seed_size",
    )

    initial_alphabet = Option(first_characters)
    shrinking_factor = Option(_share)
    unk_token = Option(optional_text)
    max_piece_length = Option(whole_number)
    n_sub_iterations = Option(whole_number)
    seed_size = Option(whole_number)

    def __init__(
        self,
        *,
        vocab_size: int = 8000,
        show_progress: bool = True,
        special_tokens: Iterable[str | AddedToken] = (),
        initial_alphabet: Iterable[str] = (),
        shrinking_factor: float = 0.75,
        unk_token: str | None = None,
        max_piece_length: int = 16,
        n_sub_iterations: int = 2,
        seed_size: int = 1_000_000,
        **unknown: object,
    ) -> None:
        super().__init__(**unknown)
        self.vocab_size, self.show_progress = vocab_size, show_progress
        self.special_tokens, self.unk_token = special_tokens, unk_token
        self.initial_alphabet, self.max_piece_length = initial_alphabet, max_piece_length
        self.shrinking_factor, self.n_sub_iterations = shrinking_factor, n_sub_iterations
        self.seed_size = seed_size

    def _train(self, counts: WordCounts, model: spec.Unigram) -> spec.Unigram:
        specials = [token.content for token in self.special_tokens]
        if self.unk_token is not None and self.unk_token not in specials:
            specials.insert(0, self.unk_token)
        # Sorted, since the order of the words changes how sums are rounded.
        words = dict(sorted(counts._table.to_dict().items()))
        alphabet = set("".join(words)).union(self.initial_alphabet)
        if (needed := len(alphabet) + len(specials)) > self.vocab_size:
            raise InputValueError(
                f"The vocabulary is not large enough to contain all chars: {len(alphabet):,} characters and "
                f"{len(specials):,} special tokens need a vocabulary size of at least {needed:,}."
            )
        learnt = _vocabulary(self._learn(words) if words else {}, alphabet, self.vocab_size - len(specials))
        return spec.Unigram(
            (*specials, *(token for token, _ in learnt)),
            (*[0.0] * len(specials), *(score for _, score in learnt)),
            None if self.unk_token is None else specials.index(self.unk_token),
        )

    def _learn(self, words: Mapping[str, int]) -> dict[str, float]:
        """The score of each piece, the most useful first. They are up to a tenth more than are wanted."""
        text = "\0".join(words) + "\0"
        candidates = _seeds(words, text, min(self.max_piece_length, len(text)), self.seed_size)
        _check_fits(candidates, max(map(len, words)))
        progress, first, target = self._progress(), len(candidates.pieces), self.vocab_size * 11 // 10
        while True:
            for _ in range(self.n_sub_iterations):
                progress.show(_STAGE, first - len(candidates.pieces), max(0, first - target))
                _estimate(candidates)
            size = len(candidates.pieces)
            if size <= target or not _prune(candidates, max(target, int(size * self.shrinking_factor))):
                break
        progress.finish(_STAGE, first - size)
        rows = candidates.pieces[["start", "length", "score"]][1:].tolist()
        return {text[start : start + length]: score for start, length, score in rows}


def _seeds(words: Mapping[str, int], text: str, max_length: int, size: int) -> Candidates:
    """All characters by their counts, then the substrings that cover most of the distinct words."""
    counts = np.fromiter(words.values(), np.float64, len(words))
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint32, copy=False)
    spans = np.fromiter(map(len, words), np.intp, len(words)) + 1
    character_counts = np.bincount(codes, np.repeat(counts, spans))
    candidates = Candidates(codes, (np.cumsum(spans) - 1).astype(np.uint32), counts, max_length)
    pieces = candidates.pieces[1:]
    is_character = pieces["length"] == 1
    weights = pieces["occurrences"].astype(np.float64) * pieces["length"]
    weights[is_character] = character_counts[codes[pieces["start"][is_character]]]
    # Of equal weights, the later text comes first.
    order = np.lexsort((weights, is_character))[::-1][: max(size, int(is_character.sum()) + 1)]
    candidates.keep(order + 1)
    candidates.score(weights[order], sparse=False)
    return candidates


def _check_fits(candidates: Candidates, longest_word: int) -> None:
    """Refuses a word before its lattice has taken the memory."""
    pieces = candidates.pieces
    places = min(int(pieces["occurrences"].sum()), longest_word * int(pieces["length"].max()))
    if places > MAX_PLACES:
        raise CannotRunError(
            f"A word of {longest_word:,} characters is too long for Unigram: pieces may fit it in over "
            f"{MAX_PLACES:,} places. Use a pre-tokenizer that cuts the text into words, or lower "
            "max_piece_length."
        )


def _estimate(candidates: Candidates) -> None:
    """One round of expectation and maximization."""
    expected = candidates.expected_counts()[1:]
    kept = np.flatnonzero(expected >= _LEAST_EXPECTED)
    candidates.keep(kept + 1)
    candidates.score(expected[kept], sparse=True)


def _prune(candidates: Candidates, size: int) -> bool:
    """Keeps those that must stay, and the most useful others up to `size`. Returns whether any went."""
    losses = candidates.losses()
    needed, used = np.count_nonzero(losses == np.inf), np.count_nonzero(losses > -np.inf)
    kept = np.argsort(-losses, kind="stable")[: max(needed, min(used, size - 1))]
    candidates.keep(kept)
    return len(kept) + 1 < len(losses)


def _vocabulary(scores: dict[str, float], alphabet: set[str], size: int) -> list[tuple[str, float]]:
    """The whole alphabet, and other pieces in their order up to `size`, sorted by score."""
    lowest = min(scores.values(), default=0.0)
    dropped = sorted(alphabet - scores.keys())
    chosen = [(character, scores[character]) for character in sorted(alphabet & scores.keys())]
    chosen += [(character, lowest + step * _SCORE_STEP) for step, character in enumerate(dropped)]
    chosen += [entry for entry in scores.items() if entry[0] not in alphabet][: size - len(alphabet)]
    return sorted(chosen, key=lambda entry: -entry[1])
