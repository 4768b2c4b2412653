"""Puts the stages together."""

from array import array
from dataclasses import dataclass
from functools import cached_property

from lodestar import spec
from lodestar.alphabet import spell
from lodestar.compile import decoders
from lodestar.compile.added import AddedVocabulary
from lodestar.compile.models import build_model, takes_bytes
from lodestar.compile.normalizers import build_normalizer
from lodestar.compile.pieces import build_pieces
from lodestar.compile.processors import build_processor, count_added
from lodestar.compile.splitters import build_splitter, leaves_text_whole, needs_spans
from lodestar.kernels.decode.decoders import ChainDecoder, Decoder
from lodestar.kernels.models.bpe import BPE
from lodestar.kernels.models.model import Passthrough
from lodestar.kernels.postprocess.finishing import Finisher
from lodestar.kernels.pretokenize.added import AddedTokens
from lodestar.kernels.runtime.engine import Engine
from lodestar.kernels.runtime.pipeline import Pipeline, Workspace


class Stages:
    """The kernels that never change after loading. It lets go of the spec's vocabulary and merges."""

    def __init__(self, pipeline: spec.Pipeline, name: str) -> None:
        model, self.name = pipeline.model, name
        self.is_tiktoken = isinstance(model, spec.Ranks)
        self.takes_bytes = takes_bytes(model, pipeline.pre_tokenizers)
        self.piece_decoder: Decoder | None = None
        # Every SentencePiece model has scores, but only a Unigram kernel has a use for them.
        self.spare_scores = array("d", model.scores) if isinstance(model, spec.Pieces) else None
        protected = None
        if isinstance(model, spec.Pieces):
            self.model, protected = build_pieces(model)
            for decoder in pipeline.decoders or ():
                if isinstance(decoder, spec.PieceDecoder):
                    self.piece_decoder = decoders.build_piece_decoder(decoder, model, self.model.vocabulary)
        else:
            self.model = build_model(model, self.takes_bytes)
        if isinstance(self.model, BPE) and leaves_text_whole(pipeline.pre_tokenizers):
            self.model.allow_cuts()
        self.vocabulary = self.model.vocabulary

        # One list of steps for each component, so that a trace can stop after any of them.
        self.normalizer_steps = [build_normalizer(each, protected) for each in pipeline.normalizers]
        self.splitter_steps = [build_splitter(each) for each in pipeline.pre_tokenizers]
        self.normalizers = tuple(step for steps in self.normalizer_steps for step in steps)
        self.always_tracked = needs_spans(pipeline.normalizers, pipeline.pre_tokenizers)
        processors = pipeline.post_processors
        steps = tuple(step for each in processors or () for step in build_processor(each))
        self.processors = None if processors is None else steps
        self.added_counts = [
            sum(count_added(each, is_pair) for each in processors or ()) for is_pair in (False, True)
        ]
        self.decode_steps = decoders.build_steps(pipeline.decoders)
        self.workspaces: list[Workspace] = []


@dataclass(frozen=True)
class Matchers:
    """The added tokens of one moment, with the kernels that depend on them."""

    stages: Stages
    added: AddedVocabulary
    encode_special_tokens: bool = False

    @cached_property
    def _tokens(self) -> list[AddedTokens]:
        return [
            self.added.matcher(
                normalized=normalized, ignore_special=self.encode_special_tokens, name=self.stages.name
            )
            for normalized in (False, True)
        ]

    @cached_property
    def pipeline(self) -> Pipeline:
        stages = self.stages
        splitters = tuple(step for steps in stages.splitter_steps for step in steps)
        return Pipeline(
            self._tokens[0],
            stages.normalizers,
            self._tokens[1],
            splitters[:-1] if stages.takes_bytes else splitters,
            stages.model,
            always_tracked=stages.always_tracked,
            needs_anchor=stages.takes_bytes,
            workspaces=stages.workspaces,
        )

    @cached_property
    def decoder(self) -> Decoder:
        stages, added = self.stages, self.added
        if stages.piece_decoder:
            return stages.piece_decoder
        names, special = {id: added.spelling(id) for id in added.tokens}, added.special
        if stages.is_tiktoken:
            # Its special tokens are plain text, and must survive being read as the byte-level alphabet.
            names = {id: spell(text.encode()) for id, text in names.items()}
            special = frozenset(spell(text.encode()) for text in special)
        return ChainDecoder(stages.vocabulary, names, special, stages.decode_steps, strict=stages.is_tiktoken)

    def bare(self) -> Engine:
        """An engine that stops after the model."""
        return Engine(self.pipeline, Finisher(None, (0, 0), None, None))

    def passthrough(self, normalizers: int | None = None, splitters: int | None = None) -> Engine:
        """An engine whose tokens are the pieces after that many components of each stage, or after all."""
        stages = self.stages
        normalized = normalizers is None or normalizers == len(stages.normalizer_steps)
        pipeline = Pipeline(
            self._tokens[0],
            tuple(step for steps in stages.normalizer_steps[:normalizers] for step in steps),
            self._tokens[1]
            if normalized
            else AddedVocabulary().matcher(normalized=True, ignore_special=False, name=""),
            tuple(step for steps in stages.splitter_steps[:splitters] for step in steps),
            Passthrough(),
            always_tracked=True,
            needs_anchor=False,
            workspaces=[],
        )
        return Engine(pipeline, Finisher(None, (0, 0), None, None))


class Assembly:
    """Everything that one call needs. It is swapped whole, so threads never see half a change."""

    def __init__(
        self, matchers: Matchers, truncation: spec.Truncation | None, padding: spec.Padding | None
    ) -> None:
        self.matchers, self.truncation, self.padding = matchers, truncation, padding
        stages = matchers.stages
        self.finisher = Finisher(stages.processors, tuple(stages.added_counts), truncation, padding)
        self.engine = Engine(matchers.pipeline, self.finisher)


def assemble(pipeline: spec.Pipeline, name: str) -> Assembly:
    stages = Stages(pipeline, name)
    added, _ = AddedVocabulary().extended(pipeline.added_tokens, stages.vocabulary, stages.normalizers)
    return Assembly(Matchers(stages, added), pipeline.truncation, pipeline.padding)
