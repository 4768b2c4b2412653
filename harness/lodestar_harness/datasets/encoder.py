"""Documents to ids, with what a corpus needs: an end for each, and an eye on special tokens in the text."""

from collections import Counter
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from lodestar import LodestarError, Tokenizer
from lodestar.tooling import encode_utf8, id_limit, pack_rows
from lodestar_harness.errors import CannotRunError
from lodestar_harness.inputs.blocks import BadRow, PackedTexts, Rows, Texts
from lodestar_harness.terminal import quote


class Encoding(msgspec.Struct, frozen=True):
    """How documents are encoded."""

    special_tokens: bool = True
    """Whether the model's template is added."""
    specials_as_text: bool = False
    eod: str | None = None


class Encoded(NamedTuple):
    """Document i is `ids[starts[i]:starts[i + 1]]`."""

    ids: NDArray[Any]
    starts: NDArray[np.int64]

    def only(self, wanted: NDArray[np.bool_]) -> "Encoded":
        """The documents that are wanted."""
        lengths = np.diff(self.starts)
        return Encoded(self.ids[np.repeat(wanted, lengths)], _starts(lengths[wanted]))


def _starts(lengths: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


class Encoder:
    """It takes the tokenizer over. Several threads may call it at once."""

    def __init__(self, tokenizer: Tokenizer, encoding: Encoding) -> None:
        self.tokenizer, self._adds_template = tokenizer, encoding.special_tokens
        tokenizer.encode_special_tokens = encoding.specials_as_text
        self._watched = {id: t.content for id, t in tokenizer.get_added_tokens_decoder().items() if t.special}
        self.eod = None
        if encoding.eod is not None:
            self.eod = self._id_of(encoding.eod)
            self._watched[self.eod] = tokenizer.id_to_token(self.eod) or encoding.eod
        empty = tokenizer.encode("", add_special_tokens=self._adds_template)
        self._template = Counter(compress(empty.ids, empty.attention_mask))
        # The widest run of ids that has no special one: all the rest is looked at more closely.
        edges = [-1, *sorted(self._watched), tokenizer.get_vocab_size()]
        below, above = max(pairwise(edges), key=lambda pair: pair[1] - pair[0])
        self._ordinary = range(below + 1, above)
        self._suspects_in_template = sum(id not in self._ordinary for id in self._template.elements())

    def _id_of(self, token: str) -> int:
        id = self.tokenizer.token_to_id(token)
        if id is None:
            some = " ".join(map(quote, list(self._watched.values())[:8]))
            hint = f", such as one of its special tokens: {some}" if some else ""
            raise CannotRunError(f"--eod {quote(token)} is no token of the model. Give a token's text{hint}.")
        return id

    @property
    def id_count(self) -> int:
        """One more than the largest id that can come."""
        return max([id_limit(self.tokenizer) - 1, *self._template, *self._watched]) + 1

    def encodable(self, rows: Rows) -> Rows:
        """The same rows, with those on which the tokenizer fails among the bad ones."""
        texts, numbers, bad = [], [], list(rows.bad)
        for number, text in zip(rows.numbers, rows.texts, strict=True):
            try:
                self.tokenizer.encode_ids([text], threads=1)
            except LodestarError as error:
                bad.append(BadRow(number, f": {error}"))
            else:
                texts.append(text)
                numbers.append(number)
        return Rows(texts, numbers, sorted(bad))

    def encode(self, rows: Rows, dtype: str) -> tuple[Rows, Encoded, int]:
        """The rows that could be encoded, their ids, and the number of special tokens in their text."""
        try:
            ids, starts = self._flat(rows.texts)
        except LodestarError:
            rows = self.encodable(rows)
            ids, starts = self._flat(rows.texts)
        ends = starts if self.eod is None else starts + np.arange(len(starts))
        packed = np.empty(ends[-1], dtype)
        suspects = pack_rows(ids, starts, packed.view(f"u{packed.itemsize}"), self.eod, self._ordinary)
        is_clean = not self._watched or suspects <= self._suspects_in_template * len(rows.texts)
        return (
            rows,
            Encoded(packed, ends),
            0 if is_clean else self._specials_in(rows.texts, Encoded(ids, starts)),
        )

    def _flat(self, texts: Texts) -> Encoded:
        if self.tokenizer.padding:
            # One by one, or the padding would depend on which texts happen to share a batch.
            each = [self.tokenizer.encode(text, add_special_tokens=self._adds_template).ids for text in texts]
            return Encoded(np.fromiter(chain.from_iterable(each), np.uint32), _starts(list(map(len, each))))
        if isinstance(texts, PackedTexts):
            batch = encode_utf8(self.tokenizer, texts.offsets, texts.data, self._adds_template)
        else:
            batch = self.tokenizer.encode_ids(texts, self._adds_template, threads=1)
        return Encoded(batch.ids, batch.starts)

    def _specials_in(self, texts: Texts, encoded: Encoded) -> int:
        ids, total = encoded.ids, 0
        places = np.flatnonzero((ids < self._ordinary.start) | (ids >= self._ordinary.stop))
        rows = np.searchsorted(encoded.starts, places, "right") - 1
        for (row, id), count in Counter(zip(rows.tolist(), ids[places].tolist(), strict=True)).items():
            if id in self._watched and (unexplained := count - self._template[id]) > 0:
                # Padding and the unknown token come without being spelt. A normalizer may lower the case.
                total += min(unexplained, texts[row].lower().count(self._watched[id].lower()))
        return total


def specials_warning(count: int, encoding: Encoding) -> str:
    """For the end of a run that met some."""
    cure = (
        "The model reads it so even as text: clean the text, or choose another --eod."
        if encoding.specials_as_text
        else "Give --specials-as-text to encode it as ordinary text."
    )
    times = "once" if count == 1 else f"{count:,} times"
    return f"warning: the text spells a special token {times}, and got its id there. {cure}"
