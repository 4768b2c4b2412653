"""A fast tokenizer that equals its reference exactly. The names in `__all__` are the public interface."""

from lodestar.added_token import AddedToken
from lodestar.decoders import DecodeStream
from lodestar.encoding import Encoding, IdBatch
from lodestar.errors import InvalidTokenizerError, LodestarError, UnsupportedTokenizerError
from lodestar.sampler import Sampler
from lodestar.tokenizer import Tokenizer

__all__ = [
    "AddedToken",
    "DecodeStream",
    "Encoding",
    "IdBatch",
    "InvalidTokenizerError",
    "LodestarError",
    "Sampler",
    "Tokenizer",
    "UnsupportedTokenizerError",
]
