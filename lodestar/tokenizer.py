"""The tokenizer: the inference interface of tokenizers 0.23, and a bulk path for ids."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lodestar import spec
from lodestar.added_token import AddedToken, as_spec
from lodestar.arguments import DIRECTIONS, MAX_PADDED_LENGTH, one_of, whole_number
from lodestar.arrays import ArrayEncoder
from lodestar.asynchronous import Asynchronous
from lodestar.compile.assembly import Assembly, Matchers
from lodestar.composing import Composed
from lodestar.encoding import Encoding
from lodestar.errors import InputTypeError, InputValueError, UnsupportedTokenizerError
from lodestar.field_types import STRATEGIES
from lodestar.forking import no_fork
from lodestar.kernels.models.unigram import Unigram
from lodestar.nbest import best_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_NBEST = 512

# One text, or with is_pretokenized its words.
Text = str | Sequence[str]
Input = Text | tuple[Text, Text] | list[Text]


class Tokenizer(Composed, ArrayEncoder, Asynchronous):
    """Turns text into ids and back, exactly as the reference of its file does.

    Get one from `from_file`, `from_pretrained`, `from_str`, `from_buffer`, `from_tiktoken` or `from_spec`.
    Threads may share it, also while one of them changes its settings.

    Args:
        model: One of `lodestar.models`, for a tokenizer that is put together from components.

    >>> tokenizer = Tokenizer.from_file("tokenizer.json")
    >>> tokenizer.decode(tokenizer.encode("The North Star").ids)
    'the north star'
    """

    __module__ = "lodestar"

    def encode(
        self,
        sequence: Text,
        pair: Text | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        """Encodes a text or a pair, with offsets.

        Args:
            sequence: The text.
            pair: A second text, such as the passage of a question.
            is_pretokenized: Whether each text is given as a list of words.
            add_special_tokens: Whether the post-processor adds its tokens.

        >>> tokenizer.encode("north star").tokens
        ['[CLS]', 'north', 'star', '[SEP]']
        """
        return self._assembly.engine.encode(sequence, pair, is_pretokenized, add_special_tokens, None)

    def encode_batch(
        self, input: Iterable[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        """Encodes many inputs on all cores, and pads them together.

        Args:
            input: Texts and pairs of texts.
            is_pretokenized, add_special_tokens: As for `encode`.

        >>> [encoding.ids for encoding in tokenizer.encode_batch(["star", ("north", "star")])]
        [[1, 5, 2], [1, 4, 2, 5, 2]]
        """
        return self._assembly.engine.encode_batch(input, is_pretokenized, add_special_tokens, None)

    # In tokenizers this leaves offsets and tokens blank. Here `encode_ids` is the way to skip that work.
    encode_batch_fast = encode_batch

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Truncates, adds special tokens and pads, into a new encoding.

        Args:
            encoding, pair: Encodings that have no special tokens yet.
            add_special_tokens: As for `encode`.

        >>> tokenizer.post_process(tokenizer.encode("star", add_special_tokens=False)).ids
        [1, 5, 2]
        """
        return self._assembly.engine.finisher.finish_copies(encoding, pair, add_special_tokens)

    def decode(self, ids: Iterable[int], skip_special_tokens: bool = True) -> str:
        """The text of some ids.

        Args:
            ids: A list or an array.
            skip_special_tokens: Whether to leave those out.

        >>> tokenizer.decode([1, 4, 5, 2])
        'north star'
        """
        return self._assembly.matchers.decoder.decode(ids, skip_special_tokens)

    def decode_bytes(self, ids: Iterable[int], skip_special_tokens: bool = True) -> bytes:
        """As `decode` in UTF-8, but the bytes of a split character stay, where that gives U+FFFD.

        Args:
            ids, skip_special_tokens: As for `decode`.

        >>> tokenizer.decode_bytes([4, 5])
        b'north star'
        """
        return self._assembly.matchers.decoder.decode(ids, skip_special_tokens, True)

    def decode_batch(self, sequences: Iterable[Iterable[int]], skip_special_tokens: bool = True) -> list[str]:
        """The text of each list of ids.

        Args:
            sequences: The lists.
            skip_special_tokens: As for `decode`.

        >>> tokenizer.decode_batch([[4], [5]])
        ['north', 'star']
        """
        decode = self._assembly.matchers.decoder.decode
        return [decode(ids, skip_special_tokens) for ids in sequences]

    def score(self, id: int) -> float:
        """The score of a token in a Unigram or SentencePiece model, as its reference holds it.

        Args:
            id: The token's.

        >>> unigram.score(1)
        -1.0
        """
        model = self.spec.model
        if not isinstance(model, spec.Unigram | spec.Pieces):
            raise self._not_unigram("score")
        return model.scores[whole_number("id", id, len(model.scores) - 1)]

    def nbest(self, text: str, n: int) -> list[tuple[list[int], float]]:
        """The ids and scores of the best segmentations under a Unigram model, the best first.

        Args:
            text: The text.
            n: The most that are wanted, up to 512.

        >>> unigram.nbest("aa", 2)
        [([2], -1.5), ([1, 1], -2.0)]
        """
        matchers = self._assembly.matchers
        model = matchers.stages.model
        if not isinstance(model, Unigram):
            raise self._not_unigram("nbest")
        if whole_number("n", n, MAX_NBEST, least=1) == 1 and isinstance(self.spec.model, spec.Pieces):
            # Asked for one path, sentencepiece encodes as usual and reports no score.
            return [(matchers.bare().encode(text, None, False, False, None).ids, 0.0)]
        return best_paths(matchers, model, text, n)

    def _not_unigram(self, method: str) -> UnsupportedTokenizerError:
        return UnsupportedTokenizerError(
            f"{method} needs a Unigram model, which {self.spec.origin.name} is not."
        )

    def token_to_id(self, token: str) -> int | None:
        """The id of a token, or None.

        Args:
            token: As the vocabulary spells it.

        >>> tokenizer.token_to_id("star")
        5
        """
        matchers = self._assembly.matchers
        return matchers.added.ids.get(token, matchers.stages.vocabulary.token_to_id(token))

    def id_to_token(self, id: int) -> str | None:
        """The token of an id, or None.

        Args:
            id: The id.

        >>> tokenizer.id_to_token(5)
        'star'
        """
        matchers, id = self._assembly.matchers, whole_number("id", id)
        added = matchers.added.tokens.get(id)
        return matchers.added.spelling(added) if added else matchers.stages.vocabulary.id_to_token(id)

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        """Every token with its id, in a new `dict`.

        Args:
            with_added_tokens: Whether those count.

        >>> tokenizer.get_vocab()["north"]
        4
        """
        matchers = self._assembly.matchers
        return matchers.stages.vocabulary.to_dict() | (matchers.added.ids if with_added_tokens else {})

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        """How many entries `get_vocab` has.

        Args:
            with_added_tokens: Whether those count.

        >>> tokenizer.get_vocab_size()
        6
        """
        if with_added_tokens:
            return self._assembly.matchers.vocab_size
        return self._assembly.matchers.model_size

    def get_added_tokens_decoder(self) -> dict[int, AddedToken]:
        """The added tokens by their ids, as new objects.

        >>> tokenizer.get_added_tokens_decoder()[1].content
        '[CLS]'
        """
        tokens = self._assembly.matchers.added.tokens
        return {id: AddedToken(**tokens[id].fields()) for id in sorted(tokens)}

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        """How many tokens the post-processor adds.

        Args:
            is_pair: Whether to a pair, or to one text.

        >>> tokenizer.num_special_tokens_to_add(is_pair=True)
        3
        """
        return self._assembly.matchers.stages.added_counts[bool(is_pair)]

    def add_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Adds tokens to the vocabulary, and returns how many were new or changed.

        Args:
            tokens: Strings, or `AddedToken`s for other flags than the default.

        >>> tokenizer.add_tokens(["lodestar"]), tokenizer.token_to_id("lodestar")
        (1, 6)
        """
        return self._add(tokens, special=False)

    def add_special_tokens(self, tokens: Iterable[str | AddedToken]) -> int:
        """Adds tokens that `decode` skips, and returns how many were new or changed.

        Args:
            tokens: As for `add_tokens`.

        >>> tokenizer.add_special_tokens(["<end>"]), tokenizer.decode([5, 6])
        (1, 'star')
        """
        return self._add(tokens, special=True)

    def _add(self, tokens: Iterable[str | AddedToken], *, special: bool) -> int:
        if isinstance(self.spec.model, spec.Pieces):
            raise UnsupportedTokenizerError(
                f"{self.spec.origin.name} is held to a reference that cannot add tokens. "
                "Load the model's tokenizer.json to add some."
            )
        if isinstance(tokens, str):
            raise InputTypeError("Tokens to add come in a list, even when there is one.")
        additions = [(as_spec(token, special=special), None) for token in tokens]
        with no_fork:
            now, stages = self._assembly, self._assembly.matchers.stages
            added, changed = now.matchers.added.extended(additions, stages.vocabulary, stages.normalizers)
            if changed:
                pipeline = now.spec.replace(added_tokens=(*now.spec.added_tokens, *changed))
                self._assembly = Assembly(pipeline, Matchers(stages, added, self.encode_special_tokens))
        return len(changed)

    def _set(self, **settings: spec.Truncation | spec.Padding | None) -> None:
        with no_fork:
            self._assembly = Assembly(self.spec.replace(**settings), self._assembly.matchers)

    @property
    def encode_special_tokens(self) -> bool:
        """Whether special tokens in a text are encoded as ordinary text. Set it for text from strangers.

        >>> tokenizer.encode_special_tokens = True
        >>> tokenizer.encode("[SEP]", add_special_tokens=False).tokens
        ['[UNK]']
        """
        return self._assembly.matchers.encode_special_tokens

    @encode_special_tokens.setter
    def encode_special_tokens(self, value: bool) -> None:
        with no_fork:
            matchers = self._assembly.matchers
            if bool(value) != matchers.encode_special_tokens:
                self._assembly = Assembly(self.spec, Matchers(matchers.stages, matchers.added, bool(value)))

    @property
    def truncation(self) -> dict[str, Any] | None:
        """The arguments of `enable_truncation` that are in force, or None.

        >>> tokenizer.enable_truncation(8)
        >>> tokenizer.truncation["max_length"]
        8
        """
        truncation = self.spec.truncation
        return None if truncation is None else truncation.fields()

    def enable_truncation(
        self, max_length: int, stride: int = 0, strategy: str = "longest_first", direction: str = "right"
    ) -> None:
        """From now on, moves the tokens that do not fit into an encoding's `overflowing`.

        Args:
            max_length: The most tokens, special ones included.
            stride: How many tokens each overflowing window repeats from the one before.
            strategy: Which text of a pair is cut: "longest_first", "only_first" or "only_second".
            direction: Which end is cut off: "right" or "left".

        >>> tokenizer.enable_truncation(3)
        >>> tokenizer.encode("north star").tokens
        ['[CLS]', 'north', '[SEP]']
        """
        truncation = spec.Truncation(
            whole_number("max_length", max_length),
            whole_number("stride", stride),
            one_of("strategy", strategy, STRATEGIES),
            one_of("direction", direction, DIRECTIONS),
        )
        room = max_length - self.num_special_tokens_to_add(False)
        if 0 <= room < stride:
            raise InputValueError(
                f"The stride of {stride} exceeds the {room} tokens that max_length leaves beside the special "
                "tokens. Lower the stride or raise max_length."
            )
        self._set(truncation=truncation)

    def no_truncation(self) -> None:
        """Turns truncation off, also where the file had it on.

        >>> tokenizer.no_truncation()
        """
        self._set(truncation=None)

    @property
    def padding(self) -> dict[str, Any] | None:
        """The arguments of `enable_padding` that are in force, or None.

        >>> tokenizer.enable_padding(length=8)
        >>> tokenizer.padding["length"]
        8
        """
        padding = self.spec.padding
        return None if padding is None else padding.fields()

    def enable_padding(
        self,
        direction: str = "right",
        pad_id: int = 0,
        pad_type_id: int = 0,
        pad_token: str = "[PAD]",
        length: int | None = None,
        pad_to_multiple_of: int | None = None,
        *,
        max_length: int | None = None,
    ) -> None:
        """From now on, fills short encodings up.

        Args:
            direction: Which end is filled: "right" or "left".
            pad_id, pad_type_id, pad_token: What it is filled with.
            length: The length to reach. By default, that of the batch's longest.
            pad_to_multiple_of: Rounds that length up.
            max_length: An older name for `length`.

        >>> tokenizer.enable_padding(length=5)
        >>> tokenizer.encode("star").attention_mask
        [1, 1, 1, 0, 0]
        """

        def size(name: str, value: int | None) -> int | None:
            return None if value is None else whole_number(name, value, MAX_PADDED_LENGTH)

        if length is not None and max_length not in (None, length):
            raise InputValueError("max_length is an older name for length. Give only one of them.")
        padding = spec.Padding(
            size("max_length", max_length) if length is None else size("length", length),
            size("pad_to_multiple_of", pad_to_multiple_of),
            whole_number("pad_id", pad_id, 2**32 - 1),
            as_spec(pad_token, special=False).content,
            whole_number("pad_type_id", pad_type_id, 2**32 - 1),
            one_of("direction", direction, DIRECTIONS),
        )
        self._set(padding=padding)

    def no_padding(self) -> None:
        """Turns padding off, also where the file had it on.

        >>> tokenizer.no_padding()
        """
        self._set(padding=None)
