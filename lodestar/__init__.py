"""A fast tokenizer that equals its reference exactly."""

from lodestar.errors import InvalidTokenizerError, LodestarError, UnsupportedTokenizerError

__all__ = ["InvalidTokenizerError", "LodestarError", "UnsupportedTokenizerError"]
