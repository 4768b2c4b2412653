"""A spec as bytes that depend on nothing but what it does and how it is saved. Caches are keyed on them."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

from lodestar import spec
from lodestar.formats.json_components import STAGES
from lodestar.formats.json_writer import Unwritable, model_spelling, spelling_of, stage_document

_PROTOCOL = 4


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, spec.Component):
            return NotImplemented
        # A component's place holds the path of its file.
        reduced: Any = value.__reduce_ex__(_PROTOCOL)
        make, arguments, state, *_ = reduced
        return make, arguments, state | {"place": type(value).__name__}


def pack(pipeline: spec.Pipeline, added_ids: Mapping[str, int]) -> bytes:
    """`added_ids` has the ids that the pipeline's added tokens got."""
    added = pipeline.added_tokens
    if all(id is None for _, id in added):
        # New ids rise in the order of adding, so this order gives the same ones.
        added = tuple(sorted(added, key=lambda addition: added_ids.get(addition[0].content, -1)))
    origin = spec.Origin("the pickled tokenizer", _spelling(pipeline))
    packed = io.BytesIO()
    pickler = _Pickler(packed, _PROTOCOL)
    # Without its memo, a pickle does not tell which of its equal values are one object.
    pickler.fast = True
    pickler.dump(pipeline.replace(added_tokens=added, origin=origin))
    return packed.getvalue()


def unpack(packed: bytes) -> spec.Pipeline:
    """The inverse of `pack`."""
    pipeline: spec.Pipeline = pickle.loads(packed)
    return pipeline


def _spelling(pipeline: spec.Pipeline) -> dict[str, Any] | None:
    """That of the file which saving would write."""
    try:
        model = model_spelling(pipeline.model, spelling_of(pipeline).get("model"))
        return {key: stage_document(pipeline, field) for field, (key, _) in STAGES.items()} | {"model": model}
    except Unwritable:
        return None
