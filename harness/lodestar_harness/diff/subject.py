"""What the search knows of a model. It is read from the file, so that it does not depend on either side."""

from dataclasses import dataclass

from lodestar_harness.models.contents import Lexicon
from lodestar_harness.models.formats import format_for
from lodestar_harness.models.reading import read_lexicon
from lodestar_harness.protocol import Model


@dataclass(frozen=True)
class Subject:
    model: Model
    lexicon: Lexicon
    tokens: dict[int, str]
    parts: frozenset[str]
    """The keys that a tokenizer.json sets, such as "normalizer" and "padding"."""


def read_subject(model: Model) -> Subject:
    lexicon = read_lexicon(model)
    return Subject(model, lexicon, *format_for(model).outline(model, lexicon))
