"""Continues a BPE's merges on new text, and gives tokens to the characters that it lacks.

The words are first encoded by the old model, so each new merge joins two tokens that really meet. The new
token's own text therefore encodes to it, which appending a fresh vocabulary does not ensure.
"""

from collections import Counter, deque
from collections.abc import Container, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from lodestar import spec
from lodestar.adaptation.retraining import BYTE_TOKENS, with_model
from lodestar.errors import CannotRunError
from lodestar.kernels.training.merger import CONTINUES, ENDS, Merger, count_characters
from lodestar.tokenizer import Tokenizer
from lodestar.trainers import WordCounts
from lodestar.trainers.bpe import NO_LENGTH_LIMIT


class Extension(NamedTuple):
    """The longer tokenizer, and for each new id the old ids that spell its token."""

    tokenizer: Tokenizer
    spellings: dict[int, list[int]]


class _Character(NamedTuple):
    """One that the model lacks, with its prefix or suffix."""

    token: str
    spelling: list[int]
    gain: int
    """What a token for it is worth, where a merge is worth its count. It is at least its own count."""


class _NewToken(NamedTuple):
    token: str
    spelling: list[int]
    merge: tuple[str, str] | None = None


def _id_count(tokenizer: Tokenizer) -> int:
    return max(tokenizer.get_vocab().values(), default=-1) + 1


def check_extensible(tokenizer: Tokenizer, size: int) -> spec.BPE:
    """The model, if `extend` can bring it to that size."""
    model = tokenizer.spec.model
    if not isinstance(model, spec.BPE):
        raise CannotRunError(
            f"--extend continues the merges of a BPE, and this is a {type(model).__name__} model. "
            "Leave it out to train a new vocabulary."
        )
    if size <= (count := _id_count(tokenizer)):
        raise CannotRunError(
            f"--vocab-size counts the old ids too, and the model has {count:,}. "
            f"To add {size:,} tokens, give {count + size}."
        )
    return model


def _missing_characters(model: spec.BPE, counts: WordCounts, known: Container[str]) -> list[_Character]:
    """Those that a token would help, the most useful first."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    occurrences: Counter[str] = Counter()
    for (character, form), count in count_characters(counts._table).items():
        token = (prefix if form & CONTINUES else "") + character + (suffix if form & ENDS else "")
        if token not in known:
            occurrences[token] += count
    unknown = [model.vocab[model.unk_token]] if model.unk_token and model.unk_token in model.vocab else []
    missing = []
    for token, count in occurrences.items():
        in_bytes = [BYTE_TOKENS[byte] for byte in token.encode()]
        if not (model.byte_fallback and all(each in model.vocab for each in in_bytes)):
            # The model loses every byte of it.
            missing.append(_Character(token, unknown, count * len(in_bytes)))
        # One of a single byte has an id to itself already, such as Llama-2's line feed.
        elif saved := len(in_bytes) - 1:
            missing.append(_Character(token, [model.vocab[each] for each in in_bytes], count * saved))
    return sorted(missing, key=lambda character: (-character.gain, character.token))


def _merger(model: spec.BPE, counts: WordCounts) -> Merger:
    # These stand for text that they do not spell, so no merge may take them in.
    stand_ins = [model.unk_token, *(BYTE_TOKENS if model.byte_fallback else ())]
    barriers = {model.vocab.get(token) for token in stand_ins if token is not None}
    words = counts._table.to_dict()
    encoded = Tokenizer.from_spec(spec.Pipeline(model)).encode_ids(list(words))
    merger = Merger(NO_LENGTH_LIMIT)
    for row, count in enumerate(words.values()):
        for is_barrier, ids in groupby(encoded[row].tolist(), barriers.__contains__):
            if not is_barrier:
                merger.add_tokens(list(ids), count)
    return merger


def _new_tokens(model: spec.BPE, counts: WordCounts, old: Mapping[str, int]) -> Iterator[_NewToken]:
    """Characters and merges, the most useful first. No pair outnumbers its parts, so they come before it."""
    waiting = deque(_missing_characters(model, counts, old))
    # The merger sees every missing character from the start, so it has numbers of its own for new tokens.
    first_number = max(old.values(), default=-1) + 1
    numbers = {character.token: number for number, character in enumerate(waiting, first_number)}
    spellings = {numbers[character.token]: character.spelling for character in waiting}
    vocab = {**model.vocab, **numbers}
    merger = _merger(model.replace(vocab=vocab) if waiting else model, counts)
    tokens, prefix = {number: token for token, number in vocab.items()}, model.continuing_subword_prefix or ""
    while best := merger.take_best():
        left, right, count = best
        while waiting and waiting[0].gain >= count:
            character = waiting.popleft()
            yield _NewToken(character.token, character.spelling)
        token = tokens[left] + tokens[right].removeprefix(prefix)
        if token in old or token in numbers:
            continue
        number = first_number + len(numbers)
        numbers[token], tokens[number] = number, token
        spellings[number] = spellings.get(left, [left]) + spellings.get(right, [right])
        yield _NewToken(token, spellings[number], (tokens[left], tokens[right]))
        merger.merge(number)
    yield from (_NewToken(character.token, character.spelling) for character in waiting)


def extend(tokenizer: Tokenizer, counts: WordCounts, size: int) -> Extension:
    """Appends tokens until there are `size` ids, or none is left to add. Every old id keeps its token."""
    model = check_extensible(tokenizer, size)
    # The added tokens enter the model, or they would be numbered after the new ones.
    old = tokenizer.get_vocab()
    new = dict(zip(range(_id_count(tokenizer), size), _new_tokens(model, counts, old), strict=False))
    merges = [tuple(merge.split(" ")) if isinstance(merge, str) else merge for merge in model.merges]
    longer = model.replace(
        vocab=old | {each.token: id for id, each in new.items()},
        merges=merges + [each.merge for each in new.values() if each.merge],
    )
    return Extension(with_model(tokenizer, longer), {id: each.spelling for id, each in new.items()})
