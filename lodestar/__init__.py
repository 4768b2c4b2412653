"""A fast tokenizer that equals its reference exactly. The names in `__all__` are the public interface."""

from lodestar import released_pickles as released_pickles
from lodestar import spec
from lodestar.added_token import AddedToken
from lodestar.decoders import DecodeStream
from lodestar.encoding import Encoding, IdBatch
from lodestar.errors import (
    InputRangeError,
    InputTypeError,
    InputValueError,
    InvalidTokenizerError,
    LodestarError,
    MissingDependencyError,
    UnsupportedTokenizerError,
)
from lodestar.sampler import Sampler
from lodestar.tokenizer import Tokenizer

__all__ = [
    "AddedToken",
    "DecodeStream",
    "Encoding",
    "IdBatch",
    "InputRangeError",
    "InputTypeError",
    "InputValueError",
    "InvalidTokenizerError",
    "LodestarError",
    "MissingDependencyError",
    "Sampler",
    "Tokenizer",
    "UnsupportedTokenizerError",
    "spec",
]
