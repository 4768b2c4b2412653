"""The models of tokenizer.json and tiktoken as kernels."""

from lodestar import spec
from lodestar.errors import InvalidTokenizerError
from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.models.bpe import BPE, ByteBPE
from lodestar.kernels.models.lookup import WordLevel, WordPiece
from lodestar.kernels.models.merges import BadMerge, Merges
from lodestar.kernels.models.model import Model
from lodestar.kernels.models.unigram import Unigram


def takes_bytes(model: spec.Model, splitters: tuple[spec.PreTokenizer, ...]) -> bool:
    """Whether the model can be given bytes in place of their spelling in the byte-level alphabet."""
    if not splitters or not isinstance(splitters[-1], spec.ByteLevel):
        return False
    if isinstance(model, spec.BPE):
        return not model.continuing_subword_prefix and not model.byte_fallback
    return isinstance(model, spec.Ranks)


def build_model(
    model: spec.BPE | spec.WordPiece | spec.WordLevel | spec.Unigram | spec.Ranks, raw: bool
) -> Model:
    if isinstance(model, spec.Unigram):
        vocabulary = Vocabulary(model.tokens)
        return Unigram(
            vocabulary,
            Trie(vocabulary),
            model.scores,
            unknown_id=model.unk_id,
            byte_fallback=model.byte_fallback,
            no_unknown=f"{model.place}.unk_id is null, and a character has no token. Set unk_id.",
        )
    vocabulary = Vocabulary(list(model.vocab), list(model.vocab.values()))
    if isinstance(model, spec.Ranks):
        ranks = [id if vocabulary.id_to_token(id) else None for id in range(vocabulary.id_limit)]
        return ByteBPE(vocabulary, Merges.ranked(vocabulary, ranks, bytes(len(ranks))), ignore_merges=True)
    no_unknown = (
        f"{model.place}.unk_token is {model.unk_token!r}, which this text needs but the vocabulary lacks. "
        "Add it to the vocabulary, or name a token that is there."
    )
    if isinstance(model, spec.WordLevel):
        return WordLevel(vocabulary, model.unk_token, no_unknown)
    if isinstance(model, spec.WordPiece):
        prefix = model.continuing_subword_prefix
        return WordPiece(vocabulary, model.unk_token, no_unknown, prefix, model.max_input_chars_per_word)
    return (ByteBPE if raw else BPE)(
        vocabulary,
        _merges(model, vocabulary),
        unknown=model.unk_token,
        no_unknown=no_unknown,
        prefix=model.continuing_subword_prefix or "",
        suffix=model.end_of_word_suffix or "",
        fuse_unknown=bool(model.fuse_unk),
        byte_fallback=bool(model.byte_fallback),
        ignore_merges=bool(model.ignore_merges),
    )


def _merges(model: spec.BPE, vocabulary: Vocabulary) -> Merges:
    try:
        return Merges.listed(vocabulary, model.merges, len((model.continuing_subword_prefix or "").encode()))
    except BadMerge as error:
        index, missing = error.args
    problem = (
        "is not two tokens, of which the second has the continuing prefix if there is one"
        if missing is None
        else f"needs the token {missing!r}, which is not in the vocabulary"
    )
    raise InvalidTokenizerError(
        f"{model.place}.merges[{index}], {model.merges[index]!r}, {problem}. "
        "Check that the vocabulary and the merges come from the same model, and are whole."
    )
