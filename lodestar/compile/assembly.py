"""Puts the stages together. Each layer is remade only when what it depends on changes."""

from lodestar import spec
from lodestar.compile import decoders
from lodestar.compile.added import AddedVocabulary
from lodestar.compile.cuts import build_cutter
from lodestar.compile.splitters import build_passes
from lodestar.compile.stages import Stages
from lodestar.compile.token_decoder import build_token_decoder
from lodestar.kernels.core.forks import lazy
from lodestar.kernels.decode.decoders import ChainDecoder, Decoder
from lodestar.kernels.models.model import Passthrough
from lodestar.kernels.postprocess.finishing import Finisher
from lodestar.kernels.runtime.engine import Engine
from lodestar.kernels.runtime.pipeline import Pipeline
from lodestar.kernels.runtime.pool import Pool
from lodestar.unicode.alphabet import spell


class Matchers:
    """The added tokens of one moment, with the kernels that depend on them."""

    def __init__(self, stages: Stages, added: AddedVocabulary, encode_special_tokens: bool) -> None:
        self.stages, self.added, self.encode_special_tokens = stages, added, encode_special_tokens
        self.model_size = stages.vocabulary.count
        self.raw_tokens, self.normalized_tokens = (
            added.matcher(
                normalized=normalized,
                ignore_special=encode_special_tokens,
                name=stages.spec.origin.name,
                order=stages.spec.search_order,
            )
            for normalized in (False, True)
        )
        self.cutter = build_cutter(stages, self.raw_tokens, self.normalized_tokens)
        splitters = tuple(each.step for each in stages.passes)
        self.pipeline = Pipeline(
            self.raw_tokens,
            stages.normalizers,
            self.normalized_tokens,
            splitters[:-1] if stages.takes_bytes else splitters,
            stages.model,
            always_tracked=stages.always_tracked,
            needs_anchor=stages.takes_bytes,
            cuts_pieces=stages.cuts_pieces,
            workspaces=stages.workspaces,
        )

    @lazy
    def vocab_size(self) -> int:
        """How many tokens there are, added ones included."""
        vocabulary = self.stages.vocabulary
        return self.model_size + sum(vocabulary.token_to_id(token) is None for token in self.added.ids)

    @lazy
    def decoder(self) -> Decoder:
        """Made at the first `decode`, since it goes over the whole vocabulary."""
        stages, added, model = self.stages, self.added, self.stages.spec.model
        for decoder in stages.spec.decoders or ():
            if isinstance(decoder, spec.PieceDecoder) and isinstance(model, spec.Pieces):
                return decoders.build_piece_decoder(decoder, model, stages.vocabulary, stages.denormalizers)
            if isinstance(decoder, spec.TokenDecoder):
                return self._token_decoder(decoder)
        names, special = {id: added.spelling(token) for id, token in added.tokens.items()}, added.special
        is_tiktoken = isinstance(model, spec.Ranks)
        if is_tiktoken:
            # Its special tokens are plain text, and must survive being read as the byte-level alphabet.
            names = {id: spell(text.encode()) for id, text in names.items()}
            special = {spell(text.encode()) for text in special}
        return ChainDecoder(stages.vocabulary, names, special, stages.decode_steps, strict=is_tiktoken)

    def engine(self, truncation: spec.Truncation | None, padding: spec.Padding | None) -> Engine:
        """An engine with these settings. It is cheap enough to make for one call."""
        return Engine(self.pipeline, Finisher(self.stages.post_processor, truncation, padding), self.cutter)

    @lazy
    def stream_decoder(self) -> Decoder:
        """llama.cpp's cleanup would take back text that is already out, so its streams go without it."""
        match self.stages.spec.decoders:
            case (spec.TokenDecoder(cleanup=True) as decoder,):
                return self._token_decoder(decoder.replace(cleanup=False))
        return self.decoder

    def _token_decoder(self, decoder: spec.TokenDecoder) -> Decoder:
        return build_token_decoder(decoder, self.stages.vocabulary, self.added)

    def bare(self) -> Engine:
        """An engine that stops after the model."""
        return Engine(self.pipeline, Finisher())

    def passthrough(self, normalizers: int | None = None, splitters: int | None = None) -> Engine:
        """An engine whose tokens are the pieces after that many components of each stage, or after all."""
        stages = self.stages
        normalized = normalizers is None or normalizers == len(stages.normalizer_steps)
        pipeline = Pipeline(
            self.raw_tokens,
            tuple(step for steps in stages.normalizer_steps[:normalizers] for step in steps),
            self.normalized_tokens
            if normalized
            else AddedVocabulary().matcher(normalized=True, ignore_special=False, name=""),
            tuple(each.step for each in build_passes(stages.spec.pre_tokenizers[:splitters])),
            Passthrough(),
            always_tracked=True,
            needs_anchor=False,
            cuts_pieces=False,
            workspaces=Pool(),
        )
        return Engine(pipeline, Finisher())


class Assembly:
    """A spec, and all that one call needs of it. It is swapped whole, so threads never see half a change."""

    def __init__(self, pipeline: spec.Pipeline, matchers: Matchers) -> None:
        self.spec, self.matchers = pipeline, matchers
        self.engine = matchers.engine(pipeline.truncation, pipeline.padding)


def assemble(
    pipeline: spec.Pipeline,
    encode_special_tokens: bool = False,
    *,
    older_clusters: bool = False,
    automata: bool = True,
) -> Assembly:
    """Compiles a spec. A model that was compiled before is not compiled again."""
    stages = Stages(pipeline, older_clusters=older_clusters, automata=automata)
    added = AddedVocabulary.of(pipeline, stages.vocabulary, stages.normalizers)
    return Assembly(pipeline, Matchers(stages, added, encode_special_tokens))
