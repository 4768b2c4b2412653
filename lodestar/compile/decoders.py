"""Decoders as kernel steps."""

from lodestar import spec
from lodestar.compile.normalizers import build_normalizer
from lodestar.compile.patterns import build_pattern
from lodestar.compile.pieces import marks
from lodestar.kernels.core.patterns import Literal
from lodestar.kernels.core.vocabulary import Vocabulary
from lodestar.kernels.decode import steps
from lodestar.kernels.decode.decoders import BYTE, CONTROL, TEXT, UNKNOWN, PieceDecoder
from lodestar.kernels.normalize.normalizers import Normalizer
from lodestar.spec import PieceKind

# In the order in which they are applied.
_CLEANUP = {
    **{f" {mark}": mark for mark in ".?!,"},
    " ' ": "'",
    " n't": "n't",
    " 'm": "'m",
    " do not": " don't",
    **{f" {ending}": ending for ending in ("'s", "'ve", "'re")},
}
_ROLES: dict[int, int] = {
    PieceKind.CONTROL: CONTROL,
    PieceKind.UNKNOWN: UNKNOWN,
    PieceKind.BYTE: BYTE,
}


def _replace(old: str, new: str, deletes_last: bool = False) -> steps.Step:
    return steps.Rewrite(Literal(old), new, deletes_last=deletes_last, fills_empty=not old)


def _cleanup(wanted: bool) -> list[steps.Step]:
    return [_replace(old, new) for old, new in _CLEANUP.items() if wanted]


def _steps(decoder: spec.Decoder) -> list[steps.Step]:
    match decoder:
        case spec.ByteLevel():
            return [steps.AlphabetToBytes(), steps.LossyUtf8()]
        case spec.Metaspace():
            deletes_first = decoder.prepend_scheme != "never"
            return [steps.Rewrite(Literal(decoder.replacement), " ", deletes_first=deletes_first)]
        case spec.Replace():
            return [steps.Rewrite(build_pattern(decoder.pattern, decoder.place), decoder.content)]
        case spec.WordPieceDecoder():
            return [steps.Space(decoder.prefix), *_cleanup(decoder.cleanup)]
        case spec.BPEDecoder():
            return [_replace(decoder.suffix, " ", deletes_last=True)]
        case spec.CTC():
            spaces = [_replace(decoder.word_delimiter_token, " ")] if decoder.cleanup else []
            unpadded = [steps.DropRepeats(), _replace(decoder.pad_token, "")]
            return [*unpadded, *_cleanup(decoder.cleanup), *spaces, steps.DropEmpty()]
        case spec.ByteFallback():
            return [steps.ByteRuns()]
        case spec.Fuse():
            return [steps.Fuse()]
        case spec.StripDecoder():
            return [steps.Trim(decoder.content, decoder.start, decoder.stop)]
        case spec.PieceDecoder() | spec.TokenDecoder():
            return []


def build_steps(decoders: tuple[spec.Decoder, ...] | None) -> tuple[steps.Step, ...]:
    if decoders is None:
        return (steps.Space(None),)
    chain = [step for decoder in decoders for step in _steps(decoder)]
    # The chain's own last act is to fuse, and to replace what is not UTF-8.
    return tuple(chain[:-1] if chain and isinstance(chain[-1], steps.Fuse) else chain)


def build_denormalizers(decoders: tuple[spec.Decoder, ...] | None) -> tuple[Normalizer, ...]:
    """What a SentencePiece model does to the text that it has decoded."""
    match decoders:
        case (spec.PieceDecoder(denormalizer=spec.PieceNormalizer() as denormalizer),):
            return tuple(build_normalizer(denormalizer))
    return ()


def build_piece_decoder(
    decoder: spec.PieceDecoder,
    model: spec.Pieces,
    vocabulary: Vocabulary,
    denormalizers: tuple[Normalizer, ...],
) -> PieceDecoder:
    """The decoder of a SentencePiece model."""
    return PieceDecoder(
        vocabulary,
        marks(model.kinds, _ROLES, TEXT),
        unknown_surface=decoder.unk_surface,
        drops_prefix=decoder.add_dummy_prefix,
        drops_all=decoder.remove_extra_whitespaces,
        denormalizers=denormalizers,
    )
