"""One small change of a pipeline, and the words for it."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lodestar import spec
from lodestar_harness.protocol import DECODING, ENCODING

STAGES = {
    "normalizers": "normalizer",
    "pre_tokenizers": "pre-tokenizer",
    "post_processors": "post-processor",
    "decoders": "decoder",
}
_IN_FILES = {
    spec.ByteLevelNormalizer: "ByteLevel",
    spec.StripDecoder: "Strip",
    spec.WordPieceDecoder: "WordPiece",
}
_LONGEST_SHOWN = 40

# What completes "as if", and the components that then stand in the place of one.
Substitute = tuple[str, Iterable[spec.Component]]


class Edit(NamedTuple):
    as_if: str
    """Completes "behaves as if"."""
    stage: str
    changes: dict[str, Any]
    """The new value of each field of the pipeline that changes."""

    @property
    def operations(self) -> tuple[str, ...]:
        """Those whose answers it can change."""
        if "added_tokens" in self.changes:
            return ENCODING + DECODING
        return DECODING if "decoders" in self.changes else ENCODING


def components(pipeline: spec.Pipeline) -> Iterator[tuple[str, int, Any]]:
    """Each component but the model, with its field of the pipeline and its place there."""
    for key in STAGES:
        for index, component in enumerate(getattr(pipeline, key) or ()):
            yield key, index, component


def spliced(pipeline: spec.Pipeline, key: str, span: range, substitute: Substitute) -> Edit:
    """Puts other components in the place of those in `span`. A stage with none left is no stage."""
    as_if, others = substitute
    old = getattr(pipeline, key) or ()
    new = (*old[: span.start], *others, *old[span.stop :])
    return Edit(as_if, STAGES[key], {key: new or getattr(spec.Pipeline, key)})


def name_of(component: spec.Component) -> str:
    """As tokenizer.json calls it, with the pattern where there is a short one."""
    if isinstance(component, spec.NormalForm):
        return f"`{component.form}`"
    name = _IN_FILES.get(type(component), type(component).__name__)
    if isinstance(component, spec.Replace | spec.Split) and len(component.pattern.text) < _LONGEST_SHOWN:
        return f"`{name}` of '{component.pattern.text}'"
    return f"`{name}`"
