"""Models as kernels. A model is compiled once, for all the pipelines that hold it."""

from collections.abc import Mapping

from lodestar import spec
from lodestar.compile.pieces import build_pieces
from lodestar.errors import InvalidTokenizerError
from lodestar.kernels.core.trie import Trie
from lodestar.kernels.core.vocabulary import Vocabulary, index_of
from lodestar.kernels.models.bpe import BPE, ByteBPE
from lodestar.kernels.models.lookup import WordLevel, WordPiece
from lodestar.kernels.models.merges import BadMerge, Merges
from lodestar.kernels.models.model import Model
from lodestar.kernels.models.unigram import Unigram
from lodestar.kernels.runtime.pipeline import Workspace
from lodestar.kernels.runtime.pool import Pool
from lodestar.spec.records import invalid
from lodestar.unicode.alphabet import spell

# Finding a token's merges takes time that is quadratic in its length.
MAX_RANKED_BYTES = 8000


class CompiledModel:
    """A model's tables, and the threads' workspaces, which depend on nothing else."""

    def __init__(self, model: spec.Model, takes_bytes: bool) -> None:
        # A SentencePiece model's user-defined pieces, which its normalizer leaves alone.
        self.protected: Trie | None = None
        if isinstance(model, spec.Pieces):
            self.kernel, self.protected = build_pieces(model)
        else:
            self.kernel = _build_model(model, takes_bytes)
        self.workspaces: Pool[Workspace] = Pool()


def compile_model(model: spec.Model, takes_bytes: bool) -> CompiledModel:
    """The tables are kept with the model's spec, and go when it does."""
    compiled: dict[bool, CompiledModel] = model._derived()
    return compiled.get(takes_bytes) or compiled.setdefault(takes_bytes, CompiledModel(model, takes_bytes))


def vocabulary_of(model: spec.Model) -> Vocabulary:
    """Its tokens and ids, once its tables are found to be sound."""
    if isinstance(model, spec.Unigram | spec.Pieces):
        return compile_model(model, False).kernel.vocabulary
    vocabulary = index_of(_packed(model.vocab))
    if isinstance(model, spec.BPE):
        _merges(model, vocabulary)
    return vocabulary


def takes_bytes(model: spec.Model, splitters: tuple[spec.PreTokenizer, ...]) -> bool:
    """Whether the model can be given bytes in place of their spelling in the byte-level alphabet."""
    if not splitters or not isinstance(splitters[-1], spec.ByteLevel):
        return False
    if isinstance(model, spec.BPE):
        return not model.continuing_subword_prefix and not model.byte_fallback
    return isinstance(model, spec.Ranks)


def _build_model(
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
    vocabulary = index_of(_packed(model.vocab))
    if isinstance(model, spec.Ranks):
        _check_ranks(vocabulary, model.place)
        ids = vocabulary.id_limit
        merges = Merges.ranked(vocabulary, None, made=b"\1" * ids, frozen=bytes(ids))
        return (ByteBPE if raw else BPE)(vocabulary, merges, ignore_merges=True)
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
        _merges(model, vocabulary).shared(),
        unknown=model.unk_token,
        no_unknown=no_unknown,
        prefix=model.continuing_subword_prefix or "",
        suffix=model.end_of_word_suffix or "",
        fuse_unknown=bool(model.fuse_unk),
        byte_fallback=bool(model.byte_fallback),
        ignore_merges=bool(model.ignore_merges),
    )


def _packed(vocab: Mapping[str, int]) -> spec.Vocab:
    return vocab if isinstance(vocab, spec.Vocab) else spec.Vocab(vocab)


def _check_ranks(vocabulary: Vocabulary, place: str) -> None:
    if vocabulary.shares_ids:
        raise invalid(place, "it gives two tokens the same rank")
    # A letter of the byte-level alphabet takes up to two bytes.
    if vocabulary.longest > MAX_RANKED_BYTES and max(map(len, vocabulary.to_dict())) > MAX_RANKED_BYTES:
        raise invalid(place, f"it has a token of over {MAX_RANKED_BYTES:,} bytes")
    for byte in range(256):
        if vocabulary.token_to_id(spell(bytes([byte]))) is None:
            raise invalid(place, f"it has no token for the byte {byte:#04x}, so some texts cannot be encoded")


def _merges(model: spec.BPE, vocabulary: Vocabulary) -> Merges:
    """They stay with the vocabulary, so no change of a setting or of the pre-tokenizer reads them again."""
    vocab = _packed(model.vocab)
    source = model.merges, len((model.continuing_subword_prefix or "").encode())
    try:
        kept = vocab._merges
        if kept is None or kept[0] != source:
            kept = vocab._merges = source, Merges.listed(vocabulary, *source)
        return kept[1]  # type: ignore[no-any-return]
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
